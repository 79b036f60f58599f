import { expect, test } from "vitest";
import { startUpstream } from "../support/upstream.ts";
import { failureOf, startRig } from "./rig.ts";

const user = { role: "user", content: "Hi" };
const result = { role: "tool", tool_call_id: "a", content: "ok" };
const calling = (args: string): object => ({
  role: "assistant",
  tool_calls: [{ id: "a", type: "function", function: { name: "bash", arguments: args } }],
});

test.each([
  ["a call without a result", [user, calling("{}")]],
  ["a message between a call and its result", [user, calling("{}"), user, result]],
  ["a result without a call", [user, result]],
  ["two results for a call", [user, calling("{}"), result, result]],
  ["a call id used twice", [user, calling("{}"), result, calling("{}"), result]],
  ["a late system message", [user, { role: "system", content: "Be brief" }]],
  ["an empty assistant turn", [user, { role: "assistant", content: "" }]],
  ["arguments that are not JSON", [user, calling("{"), result]],
])("the test upstream refuses and records %s", async (_, messages) => {
  const upstream = await startUpstream();

  const response = await fetch(`${upstream.url}/chat/completions`, {
    method: "POST",
    body: JSON.stringify({ model: "big", messages }),
  });

  expect([response.status, upstream.invalid.length]).toEqual([400, 1]);
});

test("an agent's queue comes before the general one, and a step with nothing scripted says so", async () => {
  const { upstream, ask } = await startRig();
  upstream.willSay("general").for("coder").willSay("own");

  expect((await ask({ agent: "coder" })).text).toBe("own");
  expect((await ask({ agent: "coder" })).text).toBe("general");
  expect((await failureOf(ask({ agent: "coder" }))).message).toContain("Nothing is scripted for this step of coder");
});

test("a request over the context window is refused and uses up no reply", async () => {
  const { upstream, ask } = await startRig();
  upstream.willSay("Hi").contextWindow = 200;

  const failure = await failureOf(ask({ messages: [{ role: "user", content: "x".repeat(1000) }] }));

  expect(failure).toMatchObject({ code: "context_overflow", details: { context_window: 200 } });
  expect((await ask()).text).toBe("Hi");
});
