import { readFileSync } from "node:fs";
import { closest, distance } from "fastest-levenshtein";
import { isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../failure.ts";
import { decode } from "../text.ts";

const MAX_BYTES = 1024 * 1024;

type Path = PropertyKey[];
type Report = (level: "error" | "warning", path: Path, message: string) => void;

/**
 * Reads a YAML or JSON file that a person wrote. Letter case in keys and choices, quoted numbers and empty values make
 * no difference. An unknown key is a warning, unless it looks like a slip for a known one: then it is an error, since
 * ignoring `permisions` would silently drop the rules under it.
 */
export function readDocument<T>(file: string, schema: z.ZodType<T>): { value: T; warnings: string[] } {
  const lineCounter = new LineCounter();
  const document = parseDocument(readText(file), { lineCounter, merge: true, prettyErrors: false });
  const found = { error: [] as string[], warning: [] as string[] };
  const report: Report = (level, path, message) => {
    const nodes = path.map((_, depth) => document.getIn(path.slice(0, depth + 1), true));
    const { line } = lineCounter.linePos(nodes.filter(isNode).at(-1)?.range?.[0] ?? 0);
    found[level].push(`${file}:${line}: ${path.length > 0 ? `\`${path.join(".")}\`: ` : ""}${message}`);
  };

  const [syntax] = document.errors;
  if (syntax) throw new Failure("bad_config", `${file}:${lineCounter.linePos(syntax.pos[0]).line}: ${syntax.message}`);
  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    throw new Failure("bad_config", `${file}: ${messageOf(error)}`);
  }
  const parsed = schema.safeParse(tidy(schema, data, [], report));
  for (const issue of parsed.error?.issues ?? []) report("error", issue.path, issue.message);
  if (!parsed.success || found.error.length > 0) throw new Failure("bad_config", found.error.join("\n"));
  return { value: parsed.data, warnings: found.warning };
}

function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new Failure("bad_config", `Cannot read ${file}: ${messageOf(error)}`);
  }
  if (bytes.length > MAX_BYTES) throw new Failure("bad_config", `${file} is over the limit of ${MAX_BYTES} bytes.`);
  const text = decode(bytes);
  if (/[\0\ufffd]/.test(text)) throw new Failure("bad_config", `${file} is not UTF-8. Save it again as UTF-8.`);
  return text;
}

/** Rewrites `value` into the spelling that `schema` expects, wherever only one reading is possible. */
function tidy(schema: z.core.$ZodType, value: unknown, path: Path, report: Report): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return tidy(schema.unwrap(), value, path, report);
  }
  if (schema instanceof z.ZodPipe) return tidy(schema.in, value, path, report);
  if (schema instanceof z.ZodArray) {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    return items.map((item, index) => tidy(schema.element, item, [...path, index], report));
  }
  if (schema instanceof z.ZodRecord && isMap(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, tidy(schema.valueType, item, [...path, key], report)]),
    );
  }
  if (schema instanceof z.ZodObject && isMap(value)) return tidyObject(schema, value, path, report);
  return tidyScalar(schema, value);
}

function tidyObject(schema: z.ZodObject, value: Record<string, unknown>, path: Path, report: Report): unknown {
  const known = Object.keys(schema.shape);
  const tidied: Record<string, unknown> = {};
  for (const [written, item] of Object.entries(value)) {
    const key = known.find((name) => fold(name) === fold(written));
    const here = [...path, written];
    if (key === undefined) {
      const meant = closest(written.toLowerCase(), known);
      const slip = !(meant in value) && distance(written.toLowerCase(), meant) <= (meant.length > 6 ? 2 : 1);
      if (slip) report("error", here, `unknown key; did you mean \`${meant}\`?`);
      else report("warning", here, "unknown key, ignored");
    } else if (key in tidied) report("error", here, `\`${key}\` is given twice`);
    else if (item !== null) tidied[key] = tidy(schema.shape[key], item, here, report);
  }
  return tidied;
}

function tidyScalar(schema: z.core.$ZodType, value: unknown): unknown {
  if (typeof value === "object") return value;
  const text = String(value).trim();
  if (schema instanceof z.ZodEnum) return schema.options.find((it) => fold(String(it)) === fold(text)) ?? value;
  if (schema instanceof z.ZodBoolean) return z.stringbool().safeParse(text).data ?? value;
  if (schema instanceof z.ZodNumber) return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : value;
  return schema instanceof z.ZodString ? String(value) : value;
}

function fold(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
