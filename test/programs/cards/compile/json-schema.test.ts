import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { shipped } from "../../../../src/lib/runtime/package.ts";
import { cardJsonSchema } from "../../../../src/programs/cards/compile/reading/json-schema.ts";
import { act, card, SAMPLES, sample } from "./rig.ts";

const check = new AjvJsonSchemaValidator().getValidator(cardJsonSchema());

test("card.schema.json is current (`npm run card-schema` rewrites it)", async () => {
  await expect(`${JSON.stringify(cardJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(shipped("card.schema.json"));
});

test.each(SAMPLES)("the schema accepts the %s sample", (name) => {
  expect(check(parse(sample(name))).errorMessage).toBeUndefined();
});

test("the schema finds a bad value inside a subprocess", () => {
  expect(check(card([{ id: "a", subprocess: { steps: [act("b", { merge_strategy: "zip" })] } }])).valid).toBe(false);
});
