import { execa } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { surroundings } from "../support/baton.ts";
import { set, startCards, v2, withCards } from "../support/cards.ts";
import { ofType } from "../support/client.ts";
import { runBaton, spawnBaton } from "../support/process.ts";
import { joinBus, passport, startRabbit } from "../support/rabbit.ts";

let rabbit: Awaited<ReturnType<typeof startRabbit>>;
beforeAll(async () => {
  rabbit = await startRabbit();
  await rabbit.ready;
});
afterAll(() => rabbit.stop());

const shout = (more = {}) => v2([{ id: "loud", action: "shout", params: { text: "hello" }, ...more }]);
const success = (output) => ({ status: "SUCCESS", output, execution_time_ms: 1 });
const remoteNodes = async (baton) => (await baton.get("/nodes")).data.filter(({ remote }) => remote);
const statusOf = (baton, session) => expect.poll(async () => (await baton.session(session)).status);

/** Announces until Baton has heard, since its queues may not be bound yet. */
async function register(bus, baton, document) {
  const known = async () => {
    await bus.announce("registered", { passport: document });
    return (await remoteNodes(baton)).map(({ id }) => id);
  };
  await expect.poll(known, { interval: 200 }).toContain(`remote:${document.metadata.uid}`);
}

/** A server, and a node whose part the test plays. */
async function startWithNode(capabilities = ["shout"], labels = {}, options = {}) {
  const bus = await joinBus(rabbit.url);
  const world = await startCards({}, { ...options, env: bus.env });
  await register(bus, world.baton, passport("n1", capabilities, labels));
  return { ...world, bus };
}

async function commands(bus, count: number) {
  await expect.poll(() => bus.under("cmd.").length).toBe(count);
  return bus.under("cmd.");
}

test("the example worker registers, takes a card's steps in the background, and leaves", async () => {
  const bus = await joinBus(rabbit.url);
  const { baton, upstream } = await startCards({}, { env: bus.env });
  const worker = execa(process.execPath, [shipped("examples/mindbus-worker.mjs")], { env: bus.env, reject: false });
  onTestFinished(async () => {
    worker.kill("SIGKILL");
    await worker;
  });
  await expect
    .poll(() => remoteNodes(baton))
    .toMatchObject([{ id: "remote:shouter-1", ready: true, capabilities: ["shout", "count_words"] }]);

  const card = v2([
    { id: "loud", action: "shout", params: { text: "hello there" }, output: "loud" },
    { id: "count", action: "count_words", params: { text: "{{ variables.loud }}" }, output: "count" },
  ]);
  const { session } = (await baton.complete({ model: "card", card, messages: [], background: true })).body;
  await statusOf(baton, session).toBe("completed");
  expect((await baton.session(session)).result).toEqual({ loud: "HELLO THERE", count: { words: 2 } });
  expect(upstream.steps).toEqual([]);

  worker.kill("SIGTERM");
  expect((await worker).exitCode).toBe(0);
  await expect.poll(() => remoteNodes(baton)).toEqual([]);
});

test("a stepping client waits for a 1.0 node, and a duplicate result changes nothing", async () => {
  const { baton, bus, run } = await startWithNode(["shout"], { payload_version: "1.0" });
  const card = shout();
  const session = await run({ ...card, spec: { ...card.spec, root_context: { tone: "warm" } } });
  expect(session.status).toBe("waiting");

  const [command] = await commands(bus, 1);
  expect(command).toMatchObject({ routingKey: "cmd.helper.n1", priority: 20, durable: true });
  expect(command.body.traceparent).toMatch(/^00-\w{32}-\w{16}-01$/);
  expect(command.body.data).toMatchObject({
    command_type: "shout",
    params: { text: "hello" },
    context: { root_context: { tone: "warm" } },
  });
  expect(await remoteNodes(baton)).toMatchObject([{ current_tasks: 1 }]);

  await bus.reply(command, { status: "SUCCESS", result: "first" });
  await bus.reply(command, { status: "SUCCESS", result: "second" });
  // Replies are read in order, so both have been dealt with once this one has.
  await bus.reply(command, { status: "PERHAPS" });
  await expect.poll(bus.deadLetter).toMatchObject({ headers: { "x-reason": expect.stringContaining("status") } });
  expect(await baton.resume(session)).toMatchObject({ status: "completed", result: "first" });
});

test("after kill -9 the node is still known, and its command is sent again with the same key", async () => {
  const bus = await joinBus(rabbit.url);
  const place = await surroundings(await withCards({}, { env: bus.env }));
  const first = await spawnBaton(place);
  await register(bus, first.baton, passport("n1", ["shout"]));
  const { session } = await first.baton.stream({ model: "card", card: shout(), max_steps: 10 });
  await commands(bus, 1);
  await bus.announce("heartbeat", { node_id: "n1" });
  const { all: log } = await first.stop();

  const { baton } = await spawnBaton(place);
  const [sent, resent] = await commands(bus, 2);
  expect(resent.body).toEqual(sent.body);
  expect(resent.body.data.idempotency_key).toBe(resent.correlationId);
  expect(await remoteNodes(baton)).toHaveLength(1);

  await bus.reply(resent, success({ text: "HELLO" }));
  await statusOf(baton, session).toBe("ready");
  expect(await baton.resume(session)).toMatchObject({ status: "completed", result: "HELLO" });
  expect(log).not.toContain(rabbit.password);
});

test("a silent node times out, each try has its own key, and the card's own timeout is not held against it", async () => {
  const { baton, bus } = await startWithNode();
  const card = shout({ timeout_seconds: 2, retry: { max_attempts: 2, delay_seconds: 0, on_failure: "abort" } });
  const { session } = (await baton.complete({ model: "card", card, messages: [], background: true })).body;

  await statusOf(baton, session).toBe("failed");
  expect((await baton.session(session)).last_error.code).toBe("timeout");
  const ids = ofType(await baton.events(session), "mindbus.command").map((event) => event.command_id);
  expect(new Set(ids).size).toBe(2);
  expect(ids).toEqual(expect.arrayContaining(bus.under("cmd.").map(({ body }) => body.data.idempotency_key)));
  expect(await remoteNodes(baton)).toMatchObject([{ failures: 0 }]);
});

test("a fork of a waiting session sends a command of its own", async () => {
  const { baton, bus, run } = await startWithNode();
  const session = await run(shout());
  const fork = (await baton.post(`/sessions/${session.id}/fork`, { step: session.step })).body;
  expect((await baton.resume(fork)).status).toBe("waiting");

  const [original, forked] = await commands(bus, 2);
  expect(forked.body.data.idempotency_key).not.toBe(original.body.data.idempotency_key);
  await bus.reply(forked, success("for the fork"));
  await statusOf(baton, fork).toBe("ready");
  expect((await baton.resume(fork)).result).toBe("for the fork");
  expect((await baton.session(session)).status).toBe("waiting");
});

test("a subprocess's start and end are published", async () => {
  const bus = await joinBus(rabbit.url);
  const { run } = await startCards({}, { env: bus.env });
  const session = await run(v2([{ id: "sub", type: "subprocess", subprocess: { steps: [set("a", { x: 1 })] } }]));

  await expect
    .poll(() => bus.under("evt.process.").map(({ routingKey, body }) => [routingKey, body.type, body.subject]))
    .toEqual([
      ["evt.process.subprocess_spawned", "ai.team.event.subprocess.spawned", session.id],
      ["evt.process.subprocess_completed", "ai.team.event.subprocess.completed", session.id],
    ]);
});

test("a node that supports meetings is invited, and its proposal is heard and published", async () => {
  const meeting = { participants: ["remote:n1"], quorum: { minimum_participants: { absolute: 1 } } };
  const config = { team: { meeting: { ...meeting, decision_mode: "voting", timeouts: { invitation_seconds: 60 } } } };
  const { baton, bus } = await startWithNode(["supports_meetings"], {}, { config });
  const answers = {
    invitation: { accept: true },
    proposal: { proposals: [{ action: "generate_text", description: "Write the guide" }] },
    vote: { approve: ["p1"] },
  };
  bus.onCommand((command) => bus.reply(command, success(answers[command.body.data.action])));
  const card = v2([{ id: "meet", type: "meeting", params: { task: "Write a guide to tea" } }]);
  await baton.complete({ model: "card", card, messages: [], background: true });

  await expect
    .poll(() => bus.under("evt.meeting.").map(({ routingKey }) => routingKey))
    .toEqual(["evt.meeting.started", "evt.meeting.proposal", "evt.meeting.concluded"]);
  expect(bus.under("cmd.")[0].body.data).toMatchObject({
    action: "invitation",
    params: { prompt: expect.stringContaining("guide to tea") },
    context: { answer_schema: { type: "object" } },
  });
  expect(JSON.stringify(bus.under("evt.meeting.proposal")[0].body)).toContain("Write the guide");
});

test("a node that falls silent is gone, and one heartbeat brings it back", async () => {
  const { baton, bus, sql } = await startWithNode();
  // Announcements are read in order, so no repeated registration is still on its way after this one.
  await bus.publish("evt.node.registered", "not JSON");
  await expect.poll(bus.deadLetter).toMatchObject({ body: "not JSON" });

  await sql("update baton.nodes set seen_at = now() - interval '31 seconds'");
  expect(await remoteNodes(baton)).toEqual([]);
  await bus.announce("heartbeat", { nodeId: "n1", status: { phase: "Terminating" } });
  await expect.poll(() => remoteNodes(baton)).toMatchObject([{ id: "remote:n1", ready: false }]);
});

test("doctor tells a working broker from a wrong password, and shows neither password", async () => {
  const bus = await joinBus(rabbit.url);
  const { cwd, env } = await surroundings({ env: bus.env });
  const wrong = { ...env, BATON_AMQP_URL: rabbit.url.replace(rabbit.password, "mistaken") };
  const good = (await runBaton(["doctor"], { cwd, env })).all;
  const bad = (await runBaton(["doctor"], { cwd, env: wrong })).all;

  expect(good).toMatch(/✓ mindbus/);
  expect(bad).toMatch(/✗ mindbus.*ACCESS_REFUSED/);
  expect(good + bad).not.toMatch(new RegExp(`${rabbit.password}|mistaken`));
});
