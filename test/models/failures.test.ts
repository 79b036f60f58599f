import { once } from "node:events";
import { expect, test } from "vitest";
import { startScriptedUpstream } from "../../src/cli/demo/upstream.ts";
import type { Answer } from "../support/upstream.ts";
import { API_KEY, call, delta, failureOf, finish, refuse, say, startRig, stream } from "./rig.ts";

const LONG = "x".repeat(300);

function thenSilence(...chunks: (object | string)[]): Answer {
  return ({ signal }) => ({
    chunks: (async function* () {
      yield* chunks;
      await once(signal, "abort");
    })(),
  });
}

function* thenCut(...chunks: object[]): Generator<object> {
  yield* chunks;
  throw new Error("The line goes dead.");
}

test.each<[string, Answer]>([
  ["a 500", refuse(500, { message: "Oops" })],
  ["a 429 with a short Retry-After", refuse(429, { message: "Slow down" }, { "Retry-After": "0.02" })],
  ["an error frame", stream(say("Hel"), { choices: [], error: { code: 502 } })],
  ["the finish reason error", stream(say("Hel"), call({ id: "a" }, "bash", "{"), finish("error"))],
  ["a stream that just ends", { chunks: [say("Hel")] }],
  ["a cut connection", { chunks: thenCut(say("Hel")) }],
  ["a frame that is not JSON", stream(say("Hel"), '{"choices":[{"del')],
  ["an empty reply", stream(say(" \n"), finish("stop"))],
  ["only reasoning", stream(delta({ reasoning: "Hm" }), finish("stop"))],
])("%s is retried with fresh buffers", async (_, bad) => {
  const { upstream, ask, shown } = await startRig();
  upstream.will(bad).willSay("Hello");

  expect(await ask()).toMatchObject({ text: "Hello", reasoning: "", calls: [] });
  expect(shown("content")).toBe("Hello");
  expect(upstream.steps).toHaveLength(2);
});

test.each<[string, () => Answer, string]>([
  ["a cut connection", () => ({ chunks: thenCut(say("Hel")) }), "other side closed"],
  ["half an event", () => ({ chunks: [say("Hel"), '{"choi'] }), "its JSON is incomplete"],
])("%s is reported as a reply that broke off, and not as a wrong address", async (_, answer, cause) => {
  const { upstream, ask } = await startRig();
  upstream.will(answer());

  const { message } = await failureOf(ask({ attempts: 1 }));

  expect(message).toBe(`Model big (provider lab) broke off its reply: ${cause}.`);
});

test.each<[string, Answer]>([
  ["half an event after its finish reason", { chunks: [say("Hello"), finish("stop"), '{"usa'] }],
  ["[DONE] and no finish reason", stream(say("Hello"))],
  ["a finish reason and no [DONE]", { chunks: [say("Hello"), finish("stop")] }],
  ["[DONE] on a connection that stays open", thenSilence(say("Hello"), "[DONE]")],
  ["comments and empty chunks", stream(": ping\n\n", { choices: [] }, { choices: [{ index: 0 }] }, say("Hello"))],
  ["content in parts", stream(delta({ content: [{ type: "text", text: "Hello" }], tool_calls: null }))],
  ["no streaming", { status: 200, body: { choices: [{ message: { content: "Hello" }, finish_reason: "stop" }] } }],
])("a reply with %s is complete", async (_, answer) => {
  const { upstream, ask } = await startRig();
  upstream.will(answer);

  expect((await ask()).text).toBe("Hello");
});

test.each([
  ["firstChunkTimeoutMs", [": ping\n\n"], "first_chunk_timeout_seconds"],
  ["idleTimeoutMs", [say("Hel")], "idle_timeout_seconds"],
])("silence past %s is reported with the setting to raise", async (timer, chunks, setting) => {
  const { upstream, ask } = await startRig({}, { [timer]: 50 });
  upstream.on("step", thenSilence(...chunks));

  expect(await failureOf(ask())).toMatchObject({ code: "upstream_timeout", message: expect.stringContaining(setting) });
});

test("a stream that goes silent is made again", async () => {
  const { upstream, ask } = await startRig({}, { idleTimeoutMs: 200, attempts: 20 });
  upstream.will(thenSilence(say("Hel"))).on("step", { text: "Hello" });

  expect((await ask()).text).toBe("Hello");
});

test.each([
  ["repeats them", "Read it. Then fix it.", "Read it. Then fix it."],
  ["goes another way", "Read it. Then test.", "Read it. Then fi\n\nThen test."],
])("thoughts are not doubled by a retry that %s", async (_, reasoning, expected) => {
  const { upstream, ask, shown } = await startRig();
  upstream.will({ chunks: [delta({ reasoning: "Read it. Then fi" })] }).will({ reasoning, text: "Done." });

  expect((await ask()).reasoning).toBe(reasoning);
  expect(shown("thought")).toBe(expected);
});

test("once content has been shown there is no retry and no fallback", async () => {
  const { upstream, ask, shown } = await startRig({ fallback: "spare" });
  upstream.will({ chunks: [say(LONG)] }).willSay("Never asked for");

  const failure = await failureOf(ask());

  expect(failure).toMatchObject({ code: "upstream_error", details: { usage: { completion_tokens: 75 } } });
  expect(shown("content")).toBe(LONG);
});

test("content that nobody was shown does not prevent a retry", async () => {
  const { upstream, gateway } = await startRig();
  upstream.will({ chunks: [say(LONG)] }).willSay("Hello");

  expect((await gateway.complete({ model: "main", purpose: "step", messages: [] })).text).toBe("Hello");
});

test.each<[string, Answer, string, RegExp]>([
  [
    "two weeks' Retry-After",
    refuse(429, "Busy", { "Retry-After": "1209600" }),
    "upstream_rate_limited",
    /Busy.*1209600/,
  ],
  [
    "a distant Retry-After date",
    refuse(429, "Busy", { "Retry-After": new Date(Date.now() + 86_400_000).toUTCString() }),
    "upstream_rate_limited",
    /Try again in/,
  ],
  ["no quota", refuse(429, { code: "insufficient_quota", message: "Pay up" }), "upstream_rate_limited", /Pay up/],
  ["a bad key", refuse(401, { message: `Bad key ${API_KEY}` }), "upstream_auth", /Bad key \[API key\]/],
  ["an unknown model", refuse(404, "No such model"), "upstream_error", /No such model.*base URL/],
  ["an error in plain text", { status: 400, body: "Not like that" }, "upstream_error", /: Not like that/],
  [
    "an error page",
    { status: 400, body: "<html><style>p { color: red }</style><script>go()</script><p>Not like that</p></html>" },
    "upstream_error",
    /\(400\): Not like that\.$/,
  ],
  ["a redirect to nowhere", { status: 302, body: "" }, "upstream_error", /a redirect.*302.*base URL/],
  ["an error in detail", { status: 422, body: { detail: "Bad role" } }, "upstream_error", /: Bad role/],
  [
    "an error in a list",
    { status: 400, body: [{ error: { message: "Bad schema" } }] },
    "upstream_error",
    /: Bad schema/,
  ],
  [
    "an error behind a router",
    refuse(400, { message: "Provider error", metadata: { raw: '{"error":{"message":"Bad image"}}' } }),
    "upstream_error",
    /Provider error: Bad image/,
  ],
  [
    "only reasoning up to the limit",
    stream(delta({ reasoning: "Hm" }), finish("length")),
    "upstream_error",
    /max_tokens/,
  ],
  ["a filtered reply", stream(finish("content_filter")), "upstream_error", /content filter/],
])("%s fails at once, and says why", async (_, answer, code, message) => {
  const { upstream, ask } = await startRig();
  upstream.on("step", answer);

  expect(await failureOf(ask())).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(upstream.steps).toHaveLength(1);
});

test.each<[Answer, number | undefined]>([
  [refuse(400, { code: "context_length_exceeded", message: "Too much" }), undefined],
  [refuse(400, { type: "exceed_context_size_error", message: "Too much", n_ctx: 4096 }), 4096],
  [refuse(500, { type: "exceed_context_size_error", message: "Over the available context size (8192 tokens)" }), 8192],
  [{ status: 400, body: "prompt is too long: 210000 tokens > 200000 maximum" }, 200_000],
  [{ status: 400, body: { object: "error", message: "The maximum context length is 32,768 tokens." } }, 32_768],
  [stream({ error: "The input token count (9) exceeds the maximum number of tokens allowed (8)" }), 8],
])("an overflow is thrown at once, with the window if it is stated (%#)", async (answer, window) => {
  const { upstream, ask } = await startRig({ fallback: "spare" });
  upstream.on("step", answer);

  const { code, details } = await failureOf(ask());

  expect([code, details.context_window, upstream.steps.length]).toEqual(["context_overflow", window, 1]);
});

test("attempts are bounded by the settings, or by the request", async () => {
  const { upstream, ask } = await startRig();
  upstream.on("step", refuse(503, { message: "Down" }));

  expect((await failureOf(ask())).message).toBe("Model big (provider lab) failed (503): Down.");
  expect(upstream.steps).toHaveLength(3);
  await failureOf(ask({ attempts: 1 }));
  expect(upstream.steps).toHaveLength(4);
});

test("a server that is not running is named", async () => {
  const gone = await startScriptedUpstream(() => ({}));
  const { ask } = await startRig({ provider: { name: "gone", baseUrl: gone.url } });
  await gone.close();

  expect((await failureOf(ask())).message).toMatch(/127\.0\.0\.1:\d+.*ECONNREFUSED.*running/);
});

test("a fallback takes over when the attempts are spent, and the user is told", async () => {
  const { upstream, ask } = await startRig({ fallback: "spare" });
  upstream.on("step", ({ body }) => (body.model === "big" ? refuse(503, "Down") : { text: "Hello" }));

  expect(await ask()).toMatchObject({ model: "other", notices: [expect.stringMatching(/big.*Down.*fallback other/)] });
  expect(upstream.steps.map((step) => step.body.model)).toEqual(["big", "big", "big", "other"]);
});

test("models that fall back on each other are tried once each", async () => {
  const { upstream, ask } = await startRig({ fallback: "spare" });
  upstream.on("step", refuse(400, "No"));

  expect((await failureOf(ask())).message).toMatch(/Model big.*Model other/);
  expect(upstream.steps).toHaveLength(2);
});

test("an abort in mid-stream throws its reason and hangs up", async () => {
  const { upstream, ask } = await startRig({ fallback: "spare" });
  const stop = new AbortController();
  upstream.will(thenSilence(say(LONG)));

  await expect(ask({ signal: stop.signal, onFragment: () => stop.abort("cancelled") })).rejects.toBe("cancelled");
  await expect.poll(() => upstream.steps[0]?.signal.aborted, { timeout: 30_000 }).toBe(true);
});

test("a Retry-After is waited for, and an abort ends the wait", async () => {
  const { upstream, ask } = await startRig();
  const stop = new AbortController();
  const reason = new Error("cancelled");
  upstream.will(() => {
    setTimeout(() => stop.abort(reason), 150);
    return refuse(429, "Busy", { "Retry-After": "60" });
  });

  await expect(ask({ signal: stop.signal })).rejects.toBe(reason);
  expect(upstream.steps).toHaveLength(1);
});

test("a model that never stops writing is cut off", async () => {
  const { upstream, ask } = await startRig();
  function* endless(): Generator<object> {
    for (;;) yield delta({ reasoning: "again ".repeat(10_000) });
  }
  upstream.will({ chunks: endless() });

  expect((await failureOf(ask())).message).toContain("size limit");
});
