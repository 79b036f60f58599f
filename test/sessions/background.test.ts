import { expect, test } from "vitest";
import { startBaton } from "../support/baton.ts";
import { create, gate, ofType, user } from "../support/client.ts";

const inBackground = (baton, fields = {}) =>
  baton.complete({ session_id: "s", messages: [user("Go")], background: true, ...fields });
const stored = (sql) => async () => (await sql("select state from baton.sessions"))[0].state;
const S = { id: "s" };

test("a background request answers at once, steps until a human is needed, and wakes on their answer", async () => {
  const { baton, upstream } = await startBaton();
  const held = gate({ calls: [{ name: "ask_user", args: { question: "Name?" } }] });
  upstream.will(held.answer).willCall("file_editor", create("a")).willSay("Done.");

  expect((await inBackground(baton)).body.session).toMatchObject({ status: "ready", step: 0, background: true });
  held.open();
  await expect.poll(() => baton.session(S)).toMatchObject({ status: "needs_clarification" });
  await baton.answer(await baton.session(S), { text: "a" });

  await expect.poll(() => baton.session(S)).toMatchObject({ status: "needs_review", step: 3 });
  upstream.willSay("Nothing to do, then.");
  await baton.reject(S);
  await expect.poll(() => baton.session(S)).toMatchObject({ status: "completed", step: 4 });
  upstream.willCall("search", {});
  expect((await baton.step(S, "One more step")).session).toMatchObject({ status: "ready", background: false });
});

test("max_steps bounds a background run", async () => {
  const { baton, upstream } = await startBaton();
  upstream.on("step", () => ({ calls: [{ name: "read_output", args: { id: `n${upstream.steps.length}` } }] }));

  await inBackground(baton, { max_steps: 3 });

  await expect.poll(() => baton.session(S)).toMatchObject({ status: "ready", step: 3, background: false });
});

test("a background step that fails is tried again, and a run that a restart cuts short goes on", async () => {
  const { baton, upstream, restart } = await startBaton();
  upstream.will({ status: 400, body: "not now" }).willSay("Done.");

  await inBackground(baton);
  await expect.poll(() => baton.session(S)).toMatchObject({ status: "ready", last_error: { code: "upstream_error" } });
  await restart();

  await expect.poll(() => baton.session(S)).toMatchObject({ status: "completed", last_error: null });
});

test("no more sessions run in the background at once than `workers`", async () => {
  const { baton, upstream } = await startBaton({ config: { workers: 2 } });
  const held = gate({ text: "Done." });
  upstream.on("step", held.answer);

  for (const id of ["a", "b", "c"]) await inBackground(baton, { session_id: id });
  await expect.poll(() => upstream.steps.length).toBe(2);
  expect(await (await fetch(`${baton.origin}/metrics`)).text()).toContain("baton_queue_depth 1");
  held.open();

  await expect
    .poll(async () => (await baton.get("/sessions")).data.map(({ status }) => status))
    .toEqual(Array(3).fill("completed"));
});

const napper = {
  models: [],
  step: async (step) => (step.slept("nap", 1_000) ? { kind: "done", result: "rested" } : { kind: "wait" }),
};

test("a timer outlives a restart, and wakes its session in the background", async () => {
  const { baton, restart } = await startBaton({ programs: { napper } });

  expect((await baton.start("Nap", { model: "napper", session_id: "s" })).session.status).toBe("waiting");
  await inBackground(baton, { messages: [] });
  await restart();

  await expect.poll(() => baton.session(S)).toMatchObject({ status: "completed", result: "rested" });
});

test("a request that nobody answers is rejected at its deadline, but a review never is", async () => {
  const config = { request_timeout_seconds: 0.3, permissions: [{ tool: "bash", action: "ask" }] };
  const { baton, upstream, sql } = await startBaton({ config });
  upstream.willCall("bash", { command: "touch risky" }).willCall("file_editor", create("a")).willSay("Done.");

  const asking = await baton.runUntilPaused("Go");
  await expect.poll(stored(sql)).toMatchObject({ requests: [] });

  expect((await baton.answer(asking, { decision: "approve" })).body.error.code).toBe("request_not_open");
  expect(ofType(await baton.events(asking), "input_resolved")).toMatchObject([{ decision: "reject", expired: true }]);
  const reviewing = await baton.resume(asking);
  expect(reviewing.pending).not.toHaveProperty("expires_at");
  expect((await baton.review(reviewing)).files).toMatchObject([{ path: "a" }]);
});
