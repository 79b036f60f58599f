import { expect, test } from "vitest";
import { startBaton } from "../support/baton.ts";

const models = { main: { name: "scripted", price: { input: 10, output: 10 } } };

async function busyAgent() {
  const world = await startBaton({ config: { models }, env: { BATON_SUMMARIES: "off" } });
  const usage = { prompt_tokens: 100_000, completion_tokens: 0 };
  world.upstream.on("step", () => ({
    calls: [{ name: "read_output", args: { id: `n${world.upstream.steps.length}` } }],
    usage,
  }));
  return world;
}

test.each([
  ["max_steps", 2, 2],
  ["max_llm_calls", 2, 2],
  ["max_tokens", 200_000, 2],
  ["max_cost_usd", 2, 2],
  ["max_time_minutes", 1e-6, 1],
])("a spent %s pauses the session until a human raises it", async (limit, amount, steps) => {
  const { baton, upstream } = await busyAgent();

  const paused = await baton.runUntilPaused("Go on for ever", { budget: { [limit]: amount } });
  expect(paused).toMatchObject({ status: "needs_approval", step: steps, pending: { kind: "budget" } });
  expect((await baton.step(paused)).session).toEqual(paused);
  expect(upstream.steps).toHaveLength(steps);

  const { body } = await baton.answer(paused, { decision: "approve" });
  expect(body.budget[limit]).toBe(paused.pending.extension[limit]);
  expect((await baton.step(paused)).session.step).toBe(steps + 1);
});

test("the human may name the new limit, or refuse and so cancel", async () => {
  const { baton } = await busyAgent();
  const paused = await baton.runUntilPaused("Go", { budget: { max_steps: 1 } });

  await baton.answer(paused, { decision: "approve", budget: { max_steps: 4 } });
  const again = await baton.resume(paused);

  expect(again.step).toBe(4);
  expect((await baton.answer(again, { decision: "reject" })).body.status).toBe("cancelled");
});

test("a cost cap is refused when a fallback has no price", async () => {
  const config = { models: { main: { ...models.main, fallback: "spare" }, spare: { name: "free" } } };
  const { baton } = await startBaton({ config });

  await expect(baton.start("Go", { budget: { max_cost_usd: 1 } })).rejects.toThrow("models.spare.price");
});
