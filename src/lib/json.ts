import { excessOf } from "./reading/json-gauge.ts";

const MAX_FENCES = 200;
const SURROGATE_ESCAPE = /\\u[dD][89a-fA-F]/;

/** The value that `text` spells, or undefined when it is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The same for text from outside, which counts as no JSON if it is too much to parse. */
export function parseForeignJson(text: string): unknown {
  return excessOf(text) ? undefined : parseJson(text);
}

/** `JSON.parse`, with U+FFFD for each half of a character, such as `\ud800`, which other parsers refuse. */
export function parseWellFormed(text: string): unknown {
  return SURROGATE_ESCAPE.test(text) ? wellFormed(JSON.parse(text)) : JSON.parse(text);
}

/** The same JSON, with U+FFFD for each half of a character. */
export function wellFormedJson(text: string): string {
  return SURROGATE_ESCAPE.test(text) ? JSON.stringify(parseWellFormed(text)) : text;
}

function wellFormed(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (Array.isArray(value)) return value.map(wellFormed);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name.toWellFormed(), wellFormed(field)]));
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The JSON in a model's answer: all of it, a fenced block, or an object with prose around it. */
export function jsonIn(answer: string): unknown {
  const fenced = answer.split(/^[ \t]*```\w*/m, MAX_FENCES).filter((_, position) => position % 2 === 1);
  const between = (open: string, close: string): string =>
    answer.slice(answer.indexOf(open), answer.lastIndexOf(close) + 1);
  return [answer, ...fenced, between("{", "}"), between("[", "]")]
    .map(parseForeignJson)
    .find((json) => json !== undefined);
}
