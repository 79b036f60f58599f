import { isObject } from "../../json.ts";

type Schema = Record<string, unknown>;

const HOLDS_SCHEMAS = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not"];
const HOLDS_NAMED_SCHEMAS = ["properties", "patternProperties", "$defs", "definitions"];
const ONLY_FOR_VALIDATORS = ["$schema", "$id", "$comment"];

/**
 * A tool's input schema in the form that model providers insist on: one plain object at the top, and `items` in every
 * array. They refuse a whole request over one schema. What is loosened here, the server still checks.
 */
export function parametersOf(input: unknown): Schema {
  const { anyOf, oneOf, allOf, not: _not, enum: _enum, ...top } = tidy(isObject(input) ? input : {});
  const always = [top, ...schemasIn(allOf)];
  const parts = [...schemasIn(anyOf), ...schemasIn(oneOf), ...always];
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(propertiesOf(part))));
  const required = Object.keys(properties).filter((name) => always.some((part) => requires(part, name)));
  return { ...top, type: "object", properties, required };
}

/** Models that are trained on strict schemas send null for what they mean to leave out. */
export function withoutStrayNulls(args: Record<string, unknown>, parameters: Schema): Record<string, unknown> {
  const takesNull = (name: string): boolean =>
    requires(parameters, name) || JSON.stringify(propertiesOf(parameters)[name] ?? {}).includes('"null"');
  return Object.fromEntries(Object.entries(args).filter(([name, value]) => value !== null || takesNull(name)));
}

function tidy(schema: Schema): Schema {
  const kept = Object.entries(schema).filter(([keyword]) => !ONLY_FOR_VALIDATORS.includes(keyword));
  const tidied = Object.fromEntries(kept.map(([keyword, value]) => [keyword, tidyValue(keyword, value)]));
  return [schema.type].flat().includes("array") ? { items: {}, ...tidied } : tidied;
}

function tidyValue(keyword: string, value: unknown): unknown {
  if (HOLDS_NAMED_SCHEMAS.includes(keyword) && isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, isObject(each) ? tidy(each) : {}]));
  }
  if (!HOLDS_SCHEMAS.includes(keyword)) return value;
  if (!Array.isArray(value)) return isObject(value) ? tidy(value) : value;
  const schemas = schemasIn(value).map(tidy);
  // A list under `items` is the old way to write a tuple.
  return keyword === "items" ? { anyOf: schemas } : schemas;
}

function schemasIn(list: unknown): Schema[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

function propertiesOf({ properties }: Schema): Record<string, unknown> {
  return isObject(properties) ? properties : {};
}

function requires({ required }: Schema, name: string): boolean {
  return Array.isArray(required) && required.includes(name);
}
