import { expect, test } from "vitest";
import { gate } from "../support/client.ts";
import { startUpstream } from "../support/upstream.ts";
import { failureOf, startRig } from "./rig.ts";

test("a redirect is followed with the request's body, and the key stays with its own host", async () => {
  const [{ upstream, ask }, moved] = [await startRig(), await startUpstream()];
  upstream.will({ status: 307, body: "", headers: { location: `${moved.url}/chat/completions` } });
  moved.willSay("Here.");

  expect((await ask()).text).toBe("Here.");
  expect(moved.steps[0].body).toEqual(upstream.steps[0].body);
  expect(moved.steps[0].headers.authorization).toBeUndefined();
});

test("a provider is asked not to compress its answer", async () => {
  const { upstream, ask } = await startRig();
  upstream.willSay("Hello");

  await ask();

  expect(upstream.steps[0].headers["accept-encoding"]).toBe("identity");
});

test("a provider that compresses all the same is told of by name, and is not asked again", async () => {
  const { upstream, ask } = await startRig();
  upstream.will({ status: 200, body: "\u001f\u008b", headers: { "content-encoding": "gzip" } });

  await expect(ask()).rejects.toThrow("Model big (provider lab) compressed its reply");
  expect(upstream.steps).toHaveLength(1);
});

test("a compressed refusal keeps its status, and its bytes are not shown", async () => {
  const { upstream, ask } = await startRig();
  upstream.will({ status: 401, body: "\u001f\u008b", headers: { "content-encoding": "gzip" } });

  await expect(ask()).rejects.toThrow("refused access (401): it compressed its reply");
});

test("a failure after a redirect says where the request went, without the query", async () => {
  const [{ upstream, ask }, login] = [await startRig(), await startUpstream()];
  upstream.will({ status: 302, body: "", headers: { location: `${login.url}/chat/completions?token=t0ken` } });
  login.will({ status: 404, body: "" });

  const { message } = await failureOf(ask());

  expect(message).toContain("was not found");
  expect(message.split(" The request was redirected to ")[1]).toBe(`${login.url}/chat/completions.`);
});

test("a web page in place of a reply is quoted without its markup", async () => {
  const { upstream, ask } = await startRig();
  upstream.will({ status: 200, body: "<!DOCTYPE html><style>p { color: red }</style><p>Sign in</p>" });

  await expect(ask({ attempts: 1 })).rejects.toThrow("other than a model's reply: Sign in. Check");
});

test("in a crowd of streams, every reply is whole", async () => {
  const { upstream, ask } = await startRig();
  const held = gate({ reasoning: "Let me see.", text: "All of it." });
  upstream.on("step", held.answer);

  const replies = Promise.all(Array.from({ length: 120 }, () => ask()));
  await expect.poll(() => upstream.steps.length).toBe(120);
  held.open();

  expect([...new Set((await replies).map(({ reasoning, text }) => `${reasoning} ${text}`))]).toEqual([
    "Let me see. All of it.",
  ]);
});
