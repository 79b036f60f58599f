import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "../src/parse.js";

test("words side by side must all match", () => {
  assert.deepEqual(parse("big cat"), { and: [{ text: "big" }, { text: "cat" }] });
});
