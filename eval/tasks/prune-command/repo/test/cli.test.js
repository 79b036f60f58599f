import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";

test("an unknown command is a usage error", () => {
  assert.equal(spawnSync(process.execPath, ["cli.js", "frob"]).status, 2);
});
