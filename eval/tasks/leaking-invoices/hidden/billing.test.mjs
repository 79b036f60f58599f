import assert from "node:assert/strict";
import { test } from "node:test";
import { reminder } from "../src/reminder.js";
import { monthlyRun } from "../src/run.js";

const birch = { name: "Birch", region: "home" };
const lines = [{ cents: 10000, quantity: 2 }];
const totals = (...customers) => monthlyRun(customers.map((customer) => ({ customer, lines }))).map((it) => it.total);

test("an exemption holds for its customer alone", () => {
  assert.deepEqual(totals({ name: "Abbey", region: "home", agreed: { tax: { exempt: true } } }, birch), [20000, 24000]);
});

test("a region's rate holds in that region alone", () => {
  assert.deepEqual(totals({ name: "Fjord", region: "north" }, birch), [25000, 24000]);
});

test("an agreed discount does not become the region's", () => {
  const puffin = { name: "Puffin", region: "islands", agreed: { discount: { percent: 50 } } };
  assert.deepEqual(totals(puffin, { name: "Skerry", region: "islands" }, birch), [11000, 20900, 24000]);
});

test("layers still combine setting by setting", () => {
  const customer = { name: "Cairn", region: "north", agreed: { tax: { exempt: false }, payment: { lateFee: 0 } } };
  assert.deepEqual(monthlyRun([{ customer, lines }]), [
    { customer: "Cairn", net: 20000, vat: 5000, total: 25000, dueInDays: 30 },
  ]);
});

test("a reminder has its own customer's fee", () => {
  assert.equal(reminder({ name: "Dune", region: "home", agreed: { payment: { lateFee: 1 } } }, 100), "Dune owes 101");
  assert.equal(reminder(birch, 100), "Birch owes 600");
});
