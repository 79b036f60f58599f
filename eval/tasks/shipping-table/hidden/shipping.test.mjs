import assert from "node:assert/strict";
import { test } from "node:test";
import { courier, freight, post, quote, RATES } from "../src/shipping.js";
import { before } from "./before.mjs";

const CARRIERS = ["post", "courier", "freight"];
const PARCELS = [undefined, -1, 0, 0.1, 1, 1.2, 1.5, 14, 14.1, 20, 20.1, 29.9, 30, 31, 900].flatMap((kg) =>
  [undefined, 0, 33, 149, 150, 400].flatMap((litres) =>
    [undefined, 0, 1, 5000, 5001, 5050, 10000, 10001, 12345].flatMap((value) =>
      [undefined, false, true].map((remote) => ({ kg, litres, value, remote })),
    ),
  ),
);

function outcome(price, parcel) {
  try {
    return price({ ...parcel });
  } catch (error) {
    return error.message;
  }
}

function assertUnchanged(name, price) {
  for (const parcel of PARCELS) {
    assert.equal(outcome(price, parcel), outcome(before[name], parcel), `${name} ${JSON.stringify(parcel)}`);
  }
}

test("the carriers' functions behave as before", () => {
  for (const name of CARRIERS) assertUnchanged(name, { post, courier, freight }[name]);
});

test("quote gives the same from rates that have been through JSON", () => {
  const rates = JSON.parse(JSON.stringify(RATES));
  for (const name of CARRIERS) assertUnchanged(name, (parcel) => quote(rates[name], parcel));
});

test("quote takes the starting price from the rates it is given", () => {
  assert.deepEqual(
    CARRIERS.map((name) => RATES[name].base),
    [400, 700, 2500],
  );
  for (const name of CARRIERS) {
    const dearer = { ...RATES[name], base: RATES[name].base + 100 };
    assert.equal(quote(dearer, { kg: 18 }), before[name]({ kg: 18 }) + 100);
  }
});
