import { readFileSync } from "node:fs";
import { printParseErrorCode, visit } from "jsonc-parser";
import { isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { Failure, messageOf } from "../failure.ts";
import { isObject } from "../json.ts";
import { inert } from "../showing/inert.ts";
import { decode } from "../text.ts";
import { oddCharacterIn } from "./pasted.ts";
import { fold, type Path, type Report, tidy } from "./spelling.ts";

export const SETTINGS_FILE = "baton.yaml";
const MAX_BYTES = 1024 * 1024;
/** The longest delay that a timer can hold. */
export const MAX_SECONDS = 2_000_000;

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "expected the name of an environment variable, not its value");

/** A length of time in a setting. */
export const seconds = z.number().positive().max(MAX_SECONDS);

/** Folded keys under which people write limits. */
const LIMIT =
  /.tools?$|^tools?.*(allow|block|den|exclu)|^(allowed|block|blacklist|whitelist|deny|denied|disallow|forbid|permission|readonly|restrict|extends)/;
const REMARK = /^(\W|x-|(comment|description|name|note|reason)s?$)/i;

/**
 * Reads a YAML or JSON file that a person wrote. Letter case in keys and choices, quoted numbers and empty values make
 * no difference. An unknown key is a warning, unless it looks like a limit or a slip for a known one: then it is an
 * error, since ignoring `permisions` would silently drop the rules under it. `text` is for a file of which only a part
 * is YAML. `written` is what the file itself says, in the schema's spelling and without its defaults.
 */
export function readDocument<T>(
  file: string,
  schema: z.ZodType<T>,
  text: string = readText(file),
): { value: T; written: unknown; warnings: string[] } {
  const lineCounter = new LineCounter();
  const { source, fault } = /\.jsonc?$/i.test(file) ? withoutComments(file, text) : { source: text };
  const document = parseDocument(source, { lineCounter, merge: true, prettyErrors: false });
  const found = { error: [] as string[], warning: [] as string[] };
  const report: Report = (level, path, message, ignored) => {
    const nodes = path.map((_, depth) => document.getIn(path.slice(0, depth + 1), true));
    const { line } = lineCounter.linePos(nodes.filter(isNode).at(-1)?.range?.[0] ?? 0);
    const danger = level === "warning" ? dangerOfIgnoring(path, ignored) : undefined;
    const said = (danger ? message.replace("ignored", danger) : message) + retypeAdvice(String(path.at(-1)));
    found[danger ? "error" : level].push(
      inert(`${file}:${line}: ${path.length > 0 ? `\`${path.join(".")}\`: ` : ""}${said}`),
    );
  };

  const [syntax] = document.errors;
  if (syntax) throw fault ?? malformed(file, text, syntax.pos[0], syntax.message);
  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    throw new Failure("bad_config", inert(`${file}: ${messageOf(error)}`));
  }
  const written = tidy(schema, data, [], report);
  const parsed = schema.safeParse(written, { reportInput: true });
  for (const { path, message, input } of parsed.error?.issues ?? [])
    report("error", path, message + (typeof input === "string" ? retypeAdvice(input) : ""));
  if (!parsed.success || found.error.length > 0) throw new Failure("bad_config", found.error.join("\n"));
  return { value: parsed.data, written, warnings: found.warning };
}

function dangerOfIgnoring(path: Path, value: unknown): string | undefined {
  const key = String(path.at(-1));
  if (oddCharacterIn(key)) return "which may be a known one";
  if (REMARK.test(key)) return undefined;
  const section = fold(String(path[0]));
  const isLimit = LIMIT.test(fold(key)) || (fold(key) === "tools" && section !== "metadata");
  const inner = isObject(value) ? Object.keys(value) : [];
  return isLimit || [section, ...inner].some((it) => LIMIT.test(fold(it)))
    ? "and ignoring it might lift a limit. Correct or remove it"
    : undefined;
}

/** JSON is read as YAML, which forgives more, but would take a comment for a part of the key after it. */
function withoutComments(file: string, text: string): { source: string; fault?: Failure } {
  const pieces: string[] = [];
  let position = 0;
  let fault: Failure | undefined;
  visit(
    text,
    {
      onComment(offset, length) {
        // The slashes of an address in single quotes.
        if (/\w:$/.test(text.slice(Math.max(0, offset - 2), offset))) return;
        pieces.push(text.slice(position, offset), text.slice(offset, offset + length).replace(/[^\n]/g, " "));
        position = offset + length;
      },
      onError(code, offset) {
        fault ??= malformed(file, text, offset, `this is not JSON (${printParseErrorCode(code)}).`);
      },
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  if (fault && pieces.length > 0) throw fault;
  return { source: pieces.join("") + text.slice(position), fault };
}

function malformed(file: string, text: string, offset: number, message: string): Failure {
  const line = text.slice(0, offset).split("\n").length;
  // A parser may notice only on the next line.
  const near = text.split("\n").slice(Math.max(0, line - 2), line + 1);
  const advice = retypeAdvice(near.join("\n"));
  return new Failure("bad_config", inert(`${file}:${line}: ${message}${advice}`));
}

function retypeAdvice(text: string): string {
  const odd = oddCharacterIn(text);
  return odd ? ` (there is ${odd} here; type it again)` : "";
}

export function readText(file: string): string {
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
