import type { z } from "zod";
import { isObject } from "../../../../lib/json.ts";
import { fold, type Path, tidy } from "../../../../lib/reading/spelling.ts";
import { listed, meant, type Report } from "./problems.ts";
import { type InputsText, SCHEMAS, type Spec } from "./schema.ts";

export const INPUT_KEYS = ["inputs", "input", "parameters"] as const;

/** A card as it was written, with the differences of layout between the dialects taken away. */
export interface Sheet {
  dialect: "1.0" | "flat" | "2.0";
  name: string | undefined;
  description: string | undefined;
  spec: Spec;
  /** Where `spec` is. */
  at: Path;
  inputs: { declared: InputsText; at: Path }[];
  /** Keeps quiet about a missing key where a bad one has been reported. */
  report: Report;
  hasUnknownKeys(at: Path): boolean;
}

export function readSheet(data: unknown, report: Report): Sheet | undefined {
  const keys = isObject(data) ? Object.keys(data).map(fold) : [];
  const reader = new Reader(report);
  const sheet = (dialect: Sheet["dialect"], about: About | undefined, spec: Spec = {}, at: Path = []): Sheet => ({
    dialect,
    name: about?.name ?? about?.id,
    description: about?.description,
    spec,
    at,
    inputs: INPUT_KEYS.map((key) => ({ declared: spec[key] ?? {}, at: [...at, key] })),
    report: reader.report,
    hasUnknownKeys: (path) => reader.withUnknownKeys.has(keyOf(path)),
  });

  if (keys.includes("steps")) {
    const card = reader.parse(SCHEMAS.flat, data);
    return card && sheet("flat", { ...card.metadata, ...card }, card);
  }
  if (keys.includes("template")) {
    const card = reader.parse(SCHEMAS.template, data);
    if (!card) return undefined;
    const read = sheet("2.0", { ...card.metadata, ...card.template }, card.template?.spec, ["template", "spec"]);
    read.inputs.push({ declared: card.template?.parameters ?? {}, at: ["template", "parameters"] });
    return read;
  }
  if (keys.includes("spec")) {
    const card = reader.parse(SCHEMAS.nested, data);
    return card && sheet(versionOf(card.metadata?.spec_version, report), card.metadata, card.spec, ["spec"]);
  }
  report("missing_field", [], "This is not a card: it needs `spec.steps`, `steps` or `template` at the top.");
  return undefined;
}

interface About {
  id?: string;
  name?: string;
  description?: string;
}

function versionOf(written: string | undefined, report: Report): "1.0" | "2.0" {
  if (written === undefined || /^v?1(\.0)*$/i.test(written)) return "1.0";
  if (!/^v?2(\.0)*$/i.test(written)) {
    report("bad_value", ["metadata", "spec_version"], `There is no \`spec_version\` ${written}. Write "1.0" or "2.0".`);
  }
  return "2.0";
}

/** Parses leniently, and goes on without the values that it has reported as bad. */
class Reader {
  readonly withUnknownKeys = new Set<string>();
  readonly #withBadKeys = new Set<string>();
  readonly #report: Report;

  constructor(report: Report) {
    this.#report = report;
  }

  readonly report: Report = (code, at, message, quote) => {
    if (code !== "missing_field" || !this.#withBadKeys.has(keyOf(at))) this.#report(code, at, message, quote);
  };

  parse<T>(schema: z.ZodType<T>, data: unknown): T | undefined {
    const tidied = tidy(schema, data, [], (level, at, message) => {
      (level === "error" ? this.#withBadKeys : this.withUnknownKeys).add(keyOf(at.slice(0, -1)));
      this.#report(level === "error" ? "bad_key" : "unknown_key", at, `\`${at.join(".")}\`: ${message}`);
    });
    const parsed = schema.safeParse(tidied, { reportInput: true });
    if (parsed.success) return parsed.data;
    for (const issue of parsed.error.issues.flatMap(innermost)) {
      this.#report("bad_value", issue.path, `\`${issue.path.join(".")}\`: ${explain(issue)}`);
      this.#withBadKeys.add(keyOf(issue.path)).add(keyOf(issue.path.slice(0, -1)));
      setAside(tidied, issue);
    }
    return schema.safeParse(tidied).data;
  }
}

/** Of a union's complaints, those of the choice that came closest. */
function innermost(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union") return [issue];
  const closest =
    issue.errors.find((issues) => issues.some(({ path }) => path.length > 0)) ??
    issue.errors.find((issues) => issues.some(({ code }) => code === "invalid_value")) ??
    issue.errors[0];
  return closest?.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function explain(issue: z.core.$ZodIssue): string {
  if (issue.code !== "invalid_value") return `${issue.message.replace(/^Invalid input: /, "")}.`;
  const choices = issue.values.map(String);
  const guess = typeof issue.input === "string" ? meant(issue.input, choices) : undefined;
  return guess ? `did you mean \`${guess}\`?` : `expected one of ${listed(choices)}.`;
}

function setAside(data: unknown, issue: z.core.$ZodIssue): void {
  const inside = (value: unknown, key: PropertyKey): unknown =>
    typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;
  const holder = issue.path.slice(0, -1).reduce(inside, data);
  const key = issue.path.at(-1) ?? "";
  // An item is blanked and not removed, so that those after it keep their lines.
  const wantsText = issue.code === "invalid_type" && issue.expected === "string";
  if (Array.isArray(holder)) holder[Number(key)] = wantsText ? "" : {};
  else if (isObject(holder)) {
    // An input with a bad type is still declared.
    if (INPUT_KEYS.some((it) => it === issue.path.at(-2))) Reflect.set(holder, key, null);
    else Reflect.deleteProperty(holder, key);
  }
}

function keyOf(path: Path): string {
  return path.map((key) => fold(String(key))).join("/");
}
