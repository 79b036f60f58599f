import { readdir } from "node:fs/promises";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.ts";
import { create, user } from "../support/client.ts";

test("retention drops old sessions, checkouts and keys, and never an unanswered review", async () => {
  const { baton, upstream, sql, env, restart } = await startBaton({
    config: { retention: { session_days: 30, checkout_days: 7 } },
  });
  for (const id of ["old", "idle", "recent", "review"]) {
    upstream.willCall("file_editor", create(`${id}.kept`));
    await baton.complete({ session_id: id, messages: [user("Write")] }, { "idempotency-key": id });
  }
  upstream.on("step", { text: "Done." });
  const reviewing = await baton.resume({ id: "review" });
  await sql("update baton.sessions set updated_at = now() - interval '31 days' where id in ('old', 'review')");
  await sql("update baton.sessions set updated_at = now() - interval '8 days' where id = 'idle'");
  await sql("update baton.replies set created_at = now() - interval '25 hours' where idempotency_key <> 'recent'");

  await restart();

  const onDisk = async () =>
    (await readdir(env.BATON_DATA_DIR, { recursive: true })).filter((path) => path.endsWith(".kept"));
  await expect
    .poll(async () => (await onDisk()).map((path) => basename(path)).sort())
    .toEqual(["recent.kept", "review.kept"]);
  await expect
    .poll(async () => (await baton.get("/sessions")).data)
    .toMatchObject([{ id: "review" }, { id: "recent" }, { id: "idle", status: "ready" }]);
  expect(await sql("select idempotency_key from baton.replies")).toEqual([{ idempotency_key: "recent" }]);
  expect((await baton.approve(reviewing)).status).toBe(200);
  upstream.willCall("bash", { command: "ls idle.kept" });
  expect((await baton.step({ id: "idle" })).events.at(-1).ok).toBe(true);
});
