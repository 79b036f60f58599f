import { expect, test } from "vitest";
import { gate, ofType, user } from "../../support/client.ts";
import { bash, gauge, heldCommand, musing, SESSION, SHORT_LEASE, startCluster, untilStatus } from "./cluster.ts";
import { follow } from "./follower.ts";

const go = { session_id: SESSION.id, messages: [user("Go")] };

test("a step that loses Postgres says so, and the same request finishes it once Postgres is back", async () => {
  const { upstream, postgres, servePair } = await startCluster({ env: SHORT_LEASE });
  const held = gate({ text: "Never stored." });
  upstream.will(bash("echo one >> log.txt")).will(held.answer).willSay("Done.");
  const [a, b] = await servePair();
  const send = ({ baton }) => baton.complete({ ...go, max_steps: 5 }, { "idempotency-key": "k" });
  const cut = send(a);
  await held.waitFor();
  const follower = follow(() => b.baton, SESSION);
  await follower.connected();

  await postgres.stop("SIGINT");
  held.open();

  const unavailable = { status: 503, body: { error: { code: "database_unavailable" } } };
  expect(await cut).toMatchObject(unavailable);
  expect(await send(b)).toMatchObject(unavailable);
  expect(await a.baton.call("GET", "/readyz")).toMatchObject(unavailable);
  expect((await a.baton.call("GET", "/healthz")).status).toBe(200);
  await expect.poll(() => follower.errors).toMatchObject([{ code: "database_unavailable" }]);

  await postgres.start();
  await untilStatus(b.baton, "ready");

  expect((await send(a)).body.session).toMatchObject({ status: "needs_review", step: 2 });
  expect((await b.baton.review(SESSION)).diff).toMatch(/@@\n\+one\n$/);
  await follower.expectToHaveSeen(await a.baton.events(SESSION));
  expect(follower.reconnections()).toBe(1);
});

test("a background session outlasts a crash of Postgres in the middle of a command", async () => {
  const { upstream, postgres, servePair } = await startCluster({ env: SHORT_LEASE });
  const held = await heldCommand("echo lost >> log.txt");
  upstream.will(held.answer).will(bash("echo kept >> log.txt")).willSay("Done.");
  const [{ baton: a }, { baton: b }] = await servePair();
  await a.complete({ ...go, background: true });
  await held.waitFor();
  const followers = [a, b].map((baton) => follow(() => baton, SESSION));
  for (const follower of followers) await follower.connected();

  await postgres.stop("SIGQUIT");
  for (const baton of [a, b]) await expect.poll(() => gauge(baton, "running_sessions")).toBe(0);
  await postgres.start();

  await untilStatus(b, "needs_review");
  const log = await a.events(SESSION);
  expect(ofType(log, "tool_result")).toMatchObject([{ output: expect.stringContaining("interrupted") }, { ok: true }]);
  expect((await a.review(SESSION)).diff).toMatch(/@@\n\+kept\n$/);
  for (const follower of followers) await follower.expectToHaveSeen(log);
});

test("a step does not notice a restart of Postgres that is shorter than its lease", async () => {
  const { upstream, postgres, serve } = await startCluster();
  const held = gate({ text: "Done." });
  upstream.will(held.answer);
  const { baton } = await serve();
  const running = baton.complete(go);
  await held.waitFor();

  await postgres.stop("SIGINT");
  await postgres.start();
  held.open();

  expect((await running).body.session).toMatchObject({ status: "completed", step: 1 });
});

test("steps and subscribers carry on while Redis is dead or flushed, and live fragments return with it", async () => {
  const { upstream, redis, servePair } = await startCluster({ config: { limits: { requests_per_minute: 10_000 } } });
  const [killed, flushed] = [musing("One."), musing("Three.")];
  upstream.will(killed.answer).willSay("Two.").will(flushed.answer);
  const [{ baton: a }, { baton: b }] = await servePair();
  const first = a.stream(go);
  await killed.waitFor();
  const follower = follow(() => b, SESSION);
  const untilLiveIn = (step: number) => expect.poll(() => follower.fragments.at(-1)?.step).toBe(step);
  await untilLiveIn(1);

  await redis.stop("SIGKILL");
  killed.open();
  expect((await first).content).toBe("One.");
  await a.complete({ ...go, background: true });
  expect(await untilStatus(b, "completed")).toMatchObject({ step: 2 });
  await follower.expectToHaveSeen(await b.events(SESSION));
  expect(await gauge(a, "redis_up")).toBe(0);
  expect((await a.call("GET", "/readyz")).status).toBe(200);

  await redis.start();
  const third = a.stream({ ...go, background: false });
  await untilLiveIn(3);
  await redis.call("flushall");
  flushed.open();

  expect((await third).content).toBe("Three.");
  expect(await b.session(SESSION)).toMatchObject({ status: "completed", step: 3 });
  await follower.expectToHaveSeen(await b.events(SESSION));
  expect(follower.reconnections()).toBe(0);
});
