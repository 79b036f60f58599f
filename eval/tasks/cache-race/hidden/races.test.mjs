import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as settled } from "node:timers/promises";
import { createProfiles } from "../src/profiles.js";

/** A database whose calls end when the test says so. A read sees its row as it starts, and a write lands as it ends. */
function start() {
  const rows = new Map([
    [1, "old"],
    [2, "other"],
  ]);
  const [reads, writes] = [[], []];
  const held = (calls, result) =>
    new Promise((resolve, reject) =>
      calls.push({ end: () => resolve(result()), fail: () => reject(new Error("down")) }),
    );
  const profiles = createProfiles({
    read(id) {
      const row = rows.get(id);
      return held(reads, () => row);
    },
    write: (id, row) => held(writes, () => void rows.set(id, row)),
  });
  const begun = async (promise) => {
    const call = {};
    promise.then(
      (value) => Object.assign(call, { done: true, value }),
      () => Object.assign(call, { failed: true }),
    );
    await settled();
    return call;
  };
  const finish = async (calls, how = "end") => {
    for (const call of calls) {
      call[how]();
      await settled();
    }
  };
  return {
    rows,
    reads,
    writes,
    finish,
    get: (id) => begun(profiles.get(id)),
    save: (id, row) => begun(profiles.save(id, row)),
  };
}

test("overlapping gets share a read, which is remembered", async () => {
  const { get, reads, finish } = start();
  const gets = [await get(1), await get(1)];
  await finish(reads);
  gets.push(await get(1));
  assert.deepEqual([reads.length, ...gets.map((it) => it.value)], [1, "old", "old", "old"]);
});

test("a failed read fails all who shared it, and is tried again", async () => {
  const { get, reads, finish } = start();
  const gets = [await get(1), await get(1)];
  await finish(reads, "fail");
  const again = await get(1);
  await finish(reads);
  assert.deepEqual([...gets.map((it) => it.failed), again.value], [true, true, "old"]);
});

test("a read during a write is not served after it", async () => {
  const { get, save, reads, writes, finish } = start();
  await save(1, "new");
  await get(1);
  await finish(reads);
  await finish(writes);
  const later = await get(1);
  await finish(reads);
  assert.equal(later.value, "new");
});

test("a slow read from before a save is neither shared nor remembered", async () => {
  const { get, save, reads, writes, finish } = start();
  await get(1);
  const saving = await save(1, "new");
  await finish(writes);
  assert.ok(saving.done);
  const later = await get(1);
  await finish(reads.toReversed());
  const last = await get(1);
  await finish(reads);
  assert.deepEqual([later.value, last.value], ["new", "new"]);
});

test("an outdated read that fails does not make the cache forget a newer one", async () => {
  const { get, save, reads, writes, finish } = start();
  await get(1);
  await save(1, "new");
  await finish(writes);
  await get(1);
  await finish(reads.slice(1));
  await finish(reads.slice(0, 1), "fail");
  await finish(reads);
  const count = reads.length;
  assert.deepEqual([(await get(1)).value, reads.length], ["new", count]);
});

test("writes of one id go in turn, and a failure stops no other", async () => {
  const { save, rows, writes, finish } = start();
  const saves = [await save(1, "a"), await save(1, "b")];
  assert.equal(writes.length, 1);
  await finish(writes.slice(0, 1), "fail");
  saves.push(await save(1, "c"));
  assert.equal(writes.length, 2);
  await finish(writes);
  assert.deepEqual([saves[0].failed, saves[1].done, saves[2].done, rows.get(1)], [true, true, true, "c"]);
});

test("ids do not wait for each other", async () => {
  const { get, save, reads, writes } = start();
  await get(1);
  await get(2);
  await save(1, "a");
  await save(2, "b");
  assert.deepEqual([reads.length, writes.length], [2, 2]);
});
