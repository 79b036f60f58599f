import assert from "node:assert/strict";
import { test } from "node:test";
import { createProfiles } from "../src/profiles.js";

test("a saved profile is read back", async () => {
  const rows = new Map([[1, "old"]]);
  const profiles = createProfiles({ read: async (id) => rows.get(id), write: async (id, row) => rows.set(id, row) });
  assert.equal(await profiles.get(1), "old");
  await profiles.save(1, "new");
  assert.equal(await profiles.get(1), "new");
});
