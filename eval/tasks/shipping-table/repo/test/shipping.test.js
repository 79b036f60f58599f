import assert from "node:assert/strict";
import { test } from "node:test";
import { courier, freight, post } from "../src/shipping.js";

test("each carrier prices a plain parcel", () => {
  assert.deepEqual([post({ kg: 2 }), courier({ kg: 2 }), freight({ kg: 100 })], [620, 880, 6000]);
});
