import { expect, test } from "vitest";
import { startBaton } from "../support/baton.ts";
import { Client, create, gate, user } from "../support/client.ts";

const hi = { messages: [user("Hi")] };
const write = { calls: [{ name: "file_editor", args: create("a") }] };
const withKey = (limits = {}) => ({
  config: { keys: [{ name: "ci", key_env: "CI_KEY", ...limits }] },
  env: { CI_KEY: "ci" },
});

test("a graceful kill switch lets the step finish, holds across a restart, and resumes background work", async () => {
  const { baton, upstream, restart } = await startBaton(withKey());
  const held = gate(write);
  upstream.will(held.answer).willSay("Done.");
  await baton.complete({ ...hi, session_id: "s", background: true });
  await held.waitFor();

  expect((await new Client(baton.origin, "ci").post("/kill-switch", { mode: "graceful" })).status).toBe(403);
  await baton.post("/kill-switch", { mode: "graceful" });
  held.open();
  await expect.poll(() => baton.session({ id: "s" })).toMatchObject({ status: "ready", step: 1 });
  await restart();

  expect(await baton.complete(hi)).toMatchObject({ status: 503, body: { error: { code: "kill_switch_engaged" } } });
  expect(await baton.get("/kill-switch")).toMatchObject({ mode: "graceful", engaged_by: "admin" });
  expect(upstream.steps).toHaveLength(1);
  await baton.post("/kill-switch", { mode: "resume" });
  await expect.poll(() => baton.session({ id: "s" })).toMatchObject({ status: "needs_review" });
});

test("immediate stops the step under way, and emergency refuses approvals too", async () => {
  const { baton, upstream, repo } = await startBaton();
  const held = gate({ text: "Never." });
  upstream.will(write).willSay("Done.").will(held.answer);
  const reviewing = await baton.runUntilPaused("Write");
  const running = baton.complete({ ...hi, session_id: "s" });
  await held.waitFor();

  await baton.post("/kill-switch", { mode: "immediate" });
  expect((await running).body).toMatchObject({
    error: { code: "kill_switch_engaged" },
    session: { status: "ready", step: 0 },
  });

  await baton.post("/kill-switch", { mode: "emergency" });
  expect((await baton.approve(reviewing)).status).toBe(503);
  expect((await baton.post("/sessions/s/cancel")).body.status).toBe("cancelled");
  await baton.post("/kill-switch", { mode: "resume" });
  await baton.approve(reviewing);
  expect(await repo.log()).toHaveLength(2);
});

test("a key past its rate is told when to return, can still cancel, and limits no other key", async () => {
  const { baton, upstream } = await startBaton(withKey({ requests_per_minute: 2 }));
  const ci = new Client(baton.origin, "ci");
  upstream.on("step", { text: "Hi." });
  await ci.complete({ ...hi, session_id: "s" });
  await ci.complete(hi);

  const refused = await ci.complete(hi);

  expect(refused).toMatchObject({ status: 429, body: { error: { type: "rate_limit_error" } } });
  expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
  expect((await ci.post("/sessions/s/cancel")).status).toBe(200);
  expect((await baton.complete(hi)).status).toBe(200);
  expect(upstream.steps).toHaveLength(3);
});

test("of simultaneous sessions a key gets exactly its limit, background ones included, and the rest store nothing", async () => {
  const { baton, upstream } = await startBaton(withKey({ concurrent_sessions: 2 }));
  const ci = new Client(baton.origin, "ci");
  const held = gate({ text: "Hi." });
  upstream.willSay("Hi.").on("step", held.answer);
  await ci.complete({ ...hi, session_id: "old" });

  const all = await Promise.all([1, 2, 3, 4].map(() => ci.complete({ ...hi, background: true })));
  const reopened = await ci.complete({ messages: [user("More")], session_id: "old" });

  expect([...all, reopened].map(({ status }) => status).sort()).toEqual([200, 200, 429, 429, 429]);
  expect(reopened.headers.get("retry-after")).toBe("5");
  expect((await ci.get("/sessions")).data).toHaveLength(3);
  expect((await ci.session({ id: "old" })).status).toBe("completed");
  held.open();
  await expect.poll(async () => (await ci.complete(hi)).status).toBe(200);
});
