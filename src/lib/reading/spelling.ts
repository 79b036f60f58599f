import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { isObject } from "../json.ts";
import { retypedName } from "./pasted.ts";

const MAX_KEYS_LISTED = 12;

export type Path = PropertyKey[];
/** `ignored` is the value of an unknown key. */
export type Report = (level: "error" | "warning", path: Path, message: string, ignored?: unknown) => void;

/** Fields that allow more when they are left out, so that an empty value cannot be read as that. */
export const neverEmpty = z.registry<{ cure: string }>();

/** Rewrites `value` into the spelling that `schema` expects, wherever only one reading is possible. */
export function tidy(schema: z.core.$ZodType, value: unknown, path: Path, report: Report): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return tidy(schema.unwrap(), value, path, report);
  }
  if (schema instanceof z.ZodPipe) return tidy(schema.in, value, path, report);
  if (schema instanceof z.ZodUnion) return tidyUnion(schema, value, path, report);
  if (schema instanceof z.ZodArray) {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    return items.map((item, index) => tidy(schema.element, item, [...path, index], report));
  }
  if (schema instanceof z.ZodRecord && isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, tidy(schema.valueType, item, [...path, key], report)]),
    );
  }
  if (schema instanceof z.ZodObject && isObject(value)) return tidyObject(schema, value, path, report);
  return tidyScalar(schema, value);
}

function tidyUnion({ options }: z.ZodUnion, value: unknown, path: Path, report: Report): unknown {
  if (isObject(value)) {
    const map = options.find((option) => option instanceof z.ZodObject || option instanceof z.ZodRecord);
    return map ? tidy(map, value, path, report) : value;
  }
  const fits = (reading: unknown): boolean => options.some((option) => z.safeParse(option, reading).success);
  return [value, ...options.map((option) => tidyScalar(option, value))].find(fits) ?? value;
}

function tidyObject(schema: z.ZodObject, value: Record<string, unknown>, path: Path, report: Report): unknown {
  const known = Object.keys(schema.shape);
  const tidied: Record<string, unknown> = {};
  for (const [written, item] of Object.entries(value)) {
    const key = Object.hasOwn(schema.shape, written) ? written : known.find((name) => fold(name) === fold(written));
    const here = [...path, written];
    if (key === undefined) {
      const meant = closest(written.toLowerCase(), known);
      const slip = !(meant in value) && distance(written.toLowerCase(), meant) <= (meant.length > 6 ? 2 : 1);
      if (slip) report("error", here, `unknown key; did you mean \`${meant}\`?`);
      else
        report(
          "warning",
          here,
          `unknown key, ignored${known.length <= MAX_KEYS_LISTED ? `; the keys here are ${known.join(", ")}` : ""}`,
          item,
        );
    } else if (key in tidied) report("error", here, `\`${key}\` is given twice`);
    else if (item !== null) tidied[key] = tidy(schema.shape[key], item, here, report);
    else {
      const { cure } = neverEmpty.get(schema.shape[key]) ?? {};
      if (cure) report("error", here, `has no value; ${cure}`);
    }
  }
  return tidied;
}

function tidyScalar(schema: z.core.$ZodType, value: unknown): unknown {
  if (typeof value === "object") return value;
  if (schema instanceof z.ZodString) return String(value);
  const text = retypedName(String(value));
  if (schema instanceof z.ZodEnum) return schema.options.find((it) => fold(String(it)) === fold(text)) ?? value;
  if (schema instanceof z.ZodBoolean) return z.stringbool().safeParse(text).data ?? value;
  if (schema instanceof z.ZodNumber) return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : value;
  return value;
}

/** What is left of a word without its letter case and separators. */
export function fold(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}
