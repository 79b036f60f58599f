import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./cart.js";

test("an empty cart costs nothing", () => {
  assert.equal(total([]), 0);
});

test("every unit is paid for", () => {
  assert.equal(total([{ cents: 250, quantity: 3 }]), 750);
});
