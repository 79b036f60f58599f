import { expect, test } from "vitest";
import { estimateTokens } from "../../src/models/tokens.ts";
import type { Content } from "../../src/models/types.ts";
import { finish, QUESTION, say, startRig, stream } from "./rig.ts";

const price = { input: 2, output: 10, cached_input: 0.5 };

test("a plain reply has no empty optional fields, and no cost without a price", async () => {
  const { upstream, ask } = await startRig();
  upstream.will({ text: "Hi", usage: { prompt_tokens: 9, completion_tokens: 1 } });

  expect(await ask()).toStrictEqual({
    model: "big",
    reasoning: "",
    text: "Hi",
    textKind: "content",
    calls: [],
    usage: { prompt_tokens: 9, completion_tokens: 1, cached_tokens: 0, cost_usd: null },
  });
});

test.each([
  { completion_tokens: 100, prompt_tokens_details: { cached_tokens: 800 } },
  { completion_tokens: 100, prompt_cache_hit_tokens: 800 },
  { completion_tokens: 10, total_tokens: 1100, prompt_tokens_details: { cached_tokens: 800 } },
])("cost counts cached input at its own price, and thinking as output: %j", async (usage) => {
  const { upstream, ask } = await startRig({ price });
  upstream.will({ text: "Hi", usage: { prompt_tokens: 1000, ...usage } });

  expect((await ask()).usage).toEqual({
    prompt_tokens: 1000,
    completion_tokens: 100,
    cached_tokens: 800,
    cost_usd: 0.0018,
  });
});

test.each([null, { prompt_tokens: 0, completion_tokens: 0 }])(
  "usage of %j is estimated, and marked so",
  async (usage) => {
    const { upstream, ask } = await startRig({ price });
    upstream.will({ text: "x".repeat(40), usage });

    expect((await ask({ tools: [] })).usage).toMatchObject({
      prompt_tokens: estimateTokens([QUESTION]),
      completion_tokens: 10,
      estimated: true,
    });
  },
);

test("a reply's usage includes the attempts that failed after producing tokens", async () => {
  const { upstream, ask } = await startRig();
  upstream
    .will({ chunks: [say("x".repeat(40))] })
    .will({ text: "Hi", usage: { prompt_tokens: 9, completion_tokens: 1 } });

  expect((await ask()).usage).toMatchObject({ completion_tokens: 11, estimated: true });
});

test("a reservation is the estimated prompt and a modest completion, priced", async () => {
  const { gateway } = await startRig({ price });
  const request = { model: "main", purpose: "step", messages: [QUESTION] };

  expect(gateway.estimate(request)).toMatchObject({ prompt_tokens: 7, completion_tokens: 500, cost_usd: 0.005014 });
  expect(gateway.estimate({ ...request, maxTokens: 20 }).completion_tokens).toBe(20);
});

test("a prompt that the server truncated silently earns a notice, and a whole one does not", async () => {
  const { upstream, ask } = await startRig();
  const messages = [{ role: "user", content: "some words ".repeat(5000) }] as const;
  upstream.will({ text: "Hi", usage: { prompt_tokens: 4096, completion_tokens: 1 } }).willSay("Hi");

  expect((await ask({ messages })).notices).toEqual([expect.stringMatching(/4096.*truncated.*OLLAMA_CONTEXT_LENGTH/)]);
  expect((await ask({ messages })).notices).toBeUndefined();
});

test("an answer that hits the output limit is kept, with a notice", async () => {
  const { upstream, ask } = await startRig();
  upstream.will(stream(say("It was a dark"), finish("length")));

  expect(await ask()).toMatchObject({ text: "It was a dark", notices: [expect.stringContaining("cut off")] });
});

test("estimates grow with the weight of a script, and not with the size of an image", () => {
  const tokens = (content: Content): number => estimateTokens([{ role: "user", content }]);

  expect(["a", "я", "語"].map((letter) => tokens(letter.repeat(400)))).toEqual([104, 204, 304]);
  expect(tokens([{ type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(1e6)}` } }])).toBe(1004);
});
