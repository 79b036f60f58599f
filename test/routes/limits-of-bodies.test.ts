import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { parseBody } from "../../routes/http/body.ts";
import { Failure } from "../../src/lib/failure.ts";
import { JsonGauge } from "../../src/lib/reading/json-gauge.ts";
import { validated } from "../../src/lib/reading/validation.ts";
import { startBaton } from "../support/baton.ts";
import { gate } from "../support/client.ts";

const SEEDED = { seed: 1, numRuns: 300 };
const saying = (content: unknown) => ({ messages: [{ role: "user", content }] });
const image = (megabytes: number) =>
  saying([
    { type: "text", text: "See this" },
    { type: "image_url", image_url: { url: `data:image/png;base64,${"A".repeat(megabytes * 2 ** 20)}` } },
  ]);

function valuesIn(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const inner = Object.values(value);
  return inner.reduce((sum: number, each) => sum + valuesIn(each), Math.max(inner.length, 1));
}

test("any JSON is read as it was written, and its values are counted wherever it is cut", async () => {
  const awkward = fc.array(fc.string({ unit: fc.constantFrom(...'"\\[]{},a') }));
  const property = fc.asyncProperty(fc.oneof(fc.jsonValue(), awkward), fc.nat(), async (value, position) => {
    const text = JSON.stringify(value);
    const cut = position % text.length;
    const gauge = new JsonGauge().add(text.slice(0, cut)).add(text.slice(cut));
    expect([gauge.values, gauge.isBalanced]).toEqual([valuesIn(value), true]);
    expect(await parseBody(Buffer.from(text))).toEqual(JSON.parse(text));
  });
  await fc.assert(property, SEEDED);
});

test("a fragment repeated to any length is refused, or leaves few values to parse", async () => {
  const fragment = fc.string({
    unit: fc.constantFrom("{},", "[", "]", "[],", '"a":', '"\\"",', "1,", "{"),
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.asyncProperty(fragment, fc.constantFrom(1, 200, 300_000), async (piece, times) => {
    const outcome = await parseBody(Buffer.from(`[${piece.repeat(times)}0]`)).catch((error) => error);
    if (outcome instanceof Error) expect(outcome).toBeInstanceOf(Failure);
    else expect(valuesIn(outcome)).toBeLessThanOrEqual(250_000);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 40 });
});

test("a body of too many values is refused unparsed", async () => {
  const body = Buffer.from(`{"messages":[${"{},".repeat(4_000_000)}{}]}`);
  const parse = vi.spyOn(JSON, "parse");

  const refusal = await parseBody(body).catch((error) => error);

  const parsed = parse.mock.calls.filter(([text]) => text.length === body.length).length;
  parse.mockRestore();
  expect([refusal.message, parsed]).toEqual([expect.stringContaining("more than 250000 values"), 0]);
});

test("validation finds every problem of a small value, and stops at the first of a large one", () => {
  const problems = (length: number) => validated(z.array(z.string()), Array(length).fill(0)).error?.issues.length;
  expect([problems(10), problems(100_000)]).toEqual([10, 1]);
});

test("each route refuses what is past a limit, and names it", async () => {
  const { baton, upstream } = await startBaton();
  const fields = Object.fromEntries(Array.from({ length: 25_001 }, (_, n) => [`f${n}`, 0]));
  const long = "word ".repeat(3 * 2 ** 20);
  const cases: [string, object, number, string][] = [
    ["/chat/completions", { messages: Array(1_000_000).fill({}) }, 400, "250000 values"],
    ["/chat/completions", { messages: Array(10_001).fill({ role: "user" }) }, 400, "10000 messages"],
    ["/chat/completions", { input: fields }, 400, "25000 fields"],
    ["/chat/completions", saying(long), 413, "8000000 characters"],
    ["/chat/completions", saying(`data:${long}`), 413, "8000000 characters"],
    ["/sessions/a/messages", { content: long }, 413, "8000000 characters"],
  ];

  for (const [path, body, status, words] of cases) {
    const error = { message: expect.stringContaining(words) };
    expect(await baton.post(path, { model: "coder", ...body })).toMatchObject({ status, body: { error } });
  }
  expect(upstream.requests).toEqual([]);
});

test("a large image reaches the model", async () => {
  const { baton, upstream } = await startBaton();
  upstream.willSay("A picture.");

  expect((await baton.complete(image(9))).status).toBe(200);
  expect(JSON.stringify(upstream.steps[0].raw).length).toBeGreaterThan(9 * 2 ** 20);
});

test("a key's open requests share a size, which small ones pass and an answer gives back", async () => {
  const { baton, upstream } = await startBaton();
  const held = gate({ text: "Done." });
  upstream.on("step", { text: "Done." }).will(held.answer).will(held.answer);
  const heavy = { ...saying("Go"), padding: Array(240_000).fill(0) };
  const open = [baton.complete(heavy), baton.complete(heavy)];
  await expect.poll(() => upstream.steps.length, { timeout: 30_000 }).toBe(2);

  expect(await baton.complete(heavy)).toMatchObject({ status: 429, body: { error: { code: "rate_limited" } } });
  expect((await baton.complete(saying("Go"))).status).toBe(200);

  held.open();
  await Promise.all(open);
  expect((await baton.complete(heavy)).status).toBe(200);
});
