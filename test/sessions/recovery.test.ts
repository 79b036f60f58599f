import { expect, test } from "vitest";
import { startBaton, surroundings } from "../support/baton.ts";
import { create, gate, ofType, user } from "../support/client.ts";
import { subscribe } from "../support/events.ts";
import { spawnBaton } from "../support/process.ts";

const append = (line, then = "") => ({ name: "bash", args: { command: `echo ${line} >> log.txt${then}` } });

test("after kill -9 in the middle of a batch, the same request resumes and nothing runs twice", async () => {
  const world = await surroundings({ env: { BATON_LEASE_SECONDS: "2", BATON_FAST_MODEL: "quick" } });
  const { upstream } = world;
  upstream
    .will({ calls: [append("one"), append("two", "; echo started; sleep 600"), append("three")] })
    .willSay("Done.");
  const send = (baton) =>
    baton.complete({ session_id: "s", messages: [user("Go")], max_steps: 5 }, { "idempotency-key": "k" });
  const held = gate({ status: 500, body: "" });
  upstream.on("summary", held.answer);

  const first = await spawnBaton(world);
  const lost = send(first.baton).catch(() => {});
  await held.waitFor();
  const feed = await subscribe(first.baton, { id: "s" });
  await expect.poll(() => ofType(feed.events, "tool_output")).not.toEqual([]);
  await first.stop("SIGKILL");
  await lost;
  held.open();

  const { baton } = await spawnBaton(world);
  await expect.poll(async () => (await baton.session({ id: "s" })).status).toBe("ready");
  const { body } = await send(baton);

  expect(ofType(body.events, "tool_result").map(({ ok }) => ok)).toEqual([true, false, true]);
  expect(ofType(body.events, "tool_result")[1].output).toContain("interrupted");
  expect((await baton.review(body.session)).diff).toMatch(/\+one\n\+three\n$/);
  expect(body.session.usage.estimated).toBe(true);
  expect(upstream.steps).toHaveLength(2);
  expect(upstream.invalid).toEqual([]);
});

test("SIGTERM lets the step under way finish, and starts no other", async () => {
  const world = await surroundings();
  const held = gate({ calls: [{ name: "file_editor", args: create("a") }] });
  world.upstream.will(held.answer);
  const server = await spawnBaton(world);
  const running = server.baton.runUntilPaused("Write");
  await held.waitFor();

  const stopped = server.stop("SIGTERM");
  await expect.poll(async () => (await server.baton.call("GET", "/readyz")).status).toBe(503);
  expect((await server.baton.complete({ messages: [user("Late")] })).body.error.code).toBe("shutting_down");
  held.open();

  expect(await running).toMatchObject({ status: "ready", step: 1 });
  expect(await stopped).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("have 25 s to finish") });
});

test("a holder whose lease was taken writes nothing more", async () => {
  const { baton, upstream, sql } = await startBaton();
  const held = gate({ text: "From the past." });
  upstream.will(held.answer).willSay("From the present.");
  const stale = baton.complete({ session_id: "s", messages: [user("Hi")] });
  await held.waitFor();

  await sql("update baton.sessions set fence = fence + 1, lease_until = now()");
  await baton.step({ id: "s" });
  held.open();

  expect((await stale).body.error.code).toBe("lease_lost");
  expect(ofType(await baton.events({ id: "s" }), "message").map(({ content }) => content)).toEqual([
    "Hi",
    "From the present.",
  ]);
});

test("a session that was running at three crashes in a row is set aside until a human says to go on", async () => {
  const world = await surroundings({ env: { BATON_LEASE_SECONDS: "1" } });
  const { upstream } = world;
  upstream.on("step", () => new Promise(() => {}));
  let server = await spawnBaton(world);
  await server.baton.complete({ session_id: "s", messages: [user("Go")], background: true });

  for (const calls of [1, 2, 3]) {
    await expect.poll(() => upstream.steps.length).toBe(calls);
    await server.stop("SIGKILL");
    server = await spawnBaton(world);
  }

  const { baton } = server;
  const pending = { kind: "escalation", prompt: expect.stringContaining("3 crashes") };
  await expect.poll(() => baton.session({ id: "s" })).toMatchObject({ status: "needs_approval", pending });
  expect(upstream.steps).toHaveLength(3);
  upstream.willSay("Done.");
  await baton.answer(await baton.session({ id: "s" }), { decision: "approve" });
  await expect.poll(() => baton.session({ id: "s" })).toMatchObject({ status: "completed" });
});
