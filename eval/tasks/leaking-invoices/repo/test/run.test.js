import assert from "node:assert/strict";
import { test } from "node:test";
import { monthlyRun } from "../src/run.js";

test("an invoice adds VAT", () => {
  const orders = [{ customer: { name: "Birch", region: "home" }, lines: [{ cents: 500, quantity: 2 }] }];
  assert.deepEqual(monthlyRun(orders), [{ customer: "Birch", net: 1000, vat: 200, total: 1200, dueInDays: 30 }]);
});
