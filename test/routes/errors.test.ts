import { rename } from "node:fs/promises";
import { expect, test } from "vitest";
import { MAX_BODY_BYTES } from "../../routes/http/body.ts";
import { startBaton } from "../support/baton.ts";
import { KEY, user } from "../support/client.ts";

const hello = { model: "coder", messages: [user("Hi")] };
const json = (fields) => JSON.stringify({ ...hello, ...fields });

test("bad requests get an OpenAI error that names the cause, and create nothing", async () => {
  const { baton, upstream } = await startBaton();
  const cases = [
    ["{oops", {}, 400, "invalid_request", "not valid JSON"],
    ["[]", {}, 400, "invalid_request", "expected object"],
    [`{"x":${"[".repeat(5000)}${"]".repeat(5000)}}`, {}, 400, "invalid_request", "nested"],
    [json({ model: undefined }), {}, 400, "invalid_request", "`model`"],
    [json({ model: "gpt-4" }), {}, 404, "model_not_found", "coder"],
    [json({ messages: [{ role: "robot" }] }), {}, 400, "invalid_request", "`messages.0.role`"],
    [json({ messages: [] }), {}, 400, "invalid_request", "needs a user message"],
    [json({ messages: [], session_id: "nope" }), {}, 404, "session_not_found", "nope"],
    [json({ session_id: "../x" }), {}, 400, "invalid_request", "`session_id`"],
    [json({ n: 2 }), {}, 400, "invalid_request", "`n` must be 1"],
    [json({ max_steps: 0 }), {}, 400, "invalid_request", "`max_steps`"],
    [json({ expected_step: 3 }), {}, 400, "step_mismatch", "not 3"],
    [json({ workspace: "/etc" }), {}, 400, "workspace_not_found", "default"],
    [json({ budget: { max_step: 1 } }), {}, 400, "invalid_request", "max_step"],
    [json({ budget: { max_cost_usd: 1 } }), {}, 400, "model_has_no_price", "models.main.price"],
    [json({ pad: "x".repeat(MAX_BODY_BYTES) }), {}, 413, "body_too_large", "16 MiB"],
    [json({}), { authorization: "" }, 401, "invalid_api_key", "No API key"],
    [json({}), { authorization: `Bearer ${KEY}x` }, 401, "invalid_api_key", "wrong"],
    [json({}), { origin: "https://elsewhere.example" }, 403, "origin_not_allowed", "cors_origins"],
    [json({}), { "content-type": "text/plain" }, 415, "unsupported_media_type", "application/json"],
  ];

  for (const [body, headers, status, code, words] of cases) {
    const response = await baton.call("POST", "/v1/chat/completions", {}, { body, headers });
    const error = { code, message: expect.stringContaining(words), type: expect.any(String) };
    expect(response, `${code}: ${words}`).toMatchObject({ status, body: { error } });
    expect(response.body.error).toHaveProperty("param");
  }
  expect((await baton.get("/sessions")).data).toEqual([]);
  expect(upstream.requests).toEqual([]);
});

test("with no model the server starts, and completions say what to set", async () => {
  const { baton } = await startBaton({ env: { BATON_MODEL: "" } });

  expect(await baton.complete(hello)).toMatchObject({
    status: 503,
    body: { error: { code: "model_not_configured", message: expect.stringContaining("BATON_MODEL") } },
  });
  expect((await baton.openai.models.list()).data[0].id).toBe("coder:chat");
});

test("unknown routes and odd URLs get the same error shape, and health needs no key", async () => {
  const { baton } = await startBaton();

  expect((await baton.call("GET", "/v1/nothing")).body.error.code).toBe("not_found");
  expect((await baton.call("GET", "/v1/sessions/%ff")).body.error.code).toBe("invalid_request");
  expect((await baton.call("GET", "/v1/sessions/a%00")).body.error.code).toBe("invalid_request");
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(baton.origin + path)).status).toBe(200);
});

test("a workspace is listed as unreachable while its repository is away", async () => {
  const { baton, repo } = await startBaton();
  const reachable = async () => (await baton.get("/workspaces")).data[0].reachable;

  await rename(repo.path, `${repo.path}-away`);
  const whileAway = await reachable();
  await rename(`${repo.path}-away`, repo.path);

  expect([whileAway, await reachable()]).toEqual([false, true]);
});

test("half a character is stored as U+FFFD, and one that is stored already is shown so", async () => {
  const { baton, upstream, sql } = await startBaton();
  upstream.willSay("Hi.");
  await baton.start("a\ud800 😀 \\ud800");
  const [{ state }] = await sql("select state::text from baton.sessions");
  expect(state).toContain("a\ufffd 😀 \\\\ud800");

  await sql("update baton.sessions set state = $1::text::json", [state.replaceAll("a\ufffd", "b\\ud800")]);
  expect(JSON.stringify(await baton.get("/sessions"))).toContain("b\ufffd 😀 \\\\ud800");
});
