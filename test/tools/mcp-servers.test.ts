import { execa } from "execa";
import fc from "fast-check";
import pino from "pino";
import { expect, onTestFinished, test } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { mcpToolName } from "../../src/tools/mcp/names.ts";
import { McpServers } from "../../src/tools/mcp/servers.ts";
import { CHILD, CURRENT, never, saying, serveCurrent, serveEverythingBySse, startMcp } from "../support/mcp.ts";

const SECRET = "s3cret-of-the-server";

function connect(servers: Record<string, object>) {
  const defaults = { args: [], env: {}, cwd: process.cwd(), headers: {}, timeoutSeconds: 60 };
  const settings = Object.entries(servers).map(([name, each]) => [name, { ...defaults, ...each }]);
  const logged: string[] = [];
  const box = new McpServers(Object.fromEntries(settings), pino({}, { write: (line) => logged.push(line) }));
  onTestFinished(() => box.close());
  const calm = new AbortController().signal;
  return {
    box,
    logged,
    list: () => box.list(calm),
    names: async () => (await box.list(calm)).tools.map(({ name }) => name),
    call: async (name: string, args = {}, signal = calm) => (await box.find(name, calm)).plan(args).run({ signal }),
  };
}

test("every page of a tool list is read, and one odd entry costs no others", async () => {
  const server = await startMcp();
  const tasksOnly = { name: "research", execution: { taskSupport: "required" } };
  server.methods["tools/list"] = ({ cursor }) =>
    cursor ? { tools: [{ name: "a" }, null, { name: 7 }, tasksOnly] } : { tools: [{ name: "b" }], nextCursor: "2" };
  expect(await connect({ s: server }).list()).toMatchObject({
    tools: [{ name: "s__a" }, { name: "s__b" }],
    warnings: [],
  });
});

test.each([
  ["loops", () => "again", 2],
  ["never ends", (cursor = "") => `${cursor}x`, 100],
])("a tool list that %s is cut short with a warning", async (_, next, pages) => {
  const server = await startMcp();
  server.methods["tools/list"] = ({ cursor }) => ({ tools: [{ name: "a" }], nextCursor: next(cursor) });
  const { tools, warnings } = await connect({ s: server }).list();
  expect(tools).toMatchObject([{ name: "s__a" }]);
  expect(warnings).toEqual([expect.stringContaining("loops or is too long")]);
  expect(server.got("tools/list")).toHaveLength(pages);
});

test("tools are listed again only when the server says that they changed", async () => {
  const tools = [{ name: "unlock" }];
  const server = await startMcp(tools);
  server.methods["tools/call"] = (_, send) => {
    tools.push({ name: "vault" });
    send({ method: "notifications/tools/list_changed" });
    return saying("open");
  };
  const { names, call } = connect({ s: server });
  await Promise.all([names(), names()]);
  await call("s__unlock");
  expect(await names()).toEqual(["s__unlock", "s__vault"]);
  expect(server.got("tools/list")).toHaveLength(2);
  expect(server.got("initialize")).toHaveLength(1);
});

test("odd names become valid ones that lead back to their tools, in whatever order they are listed", async () => {
  const odd = ["srv.files/read", "srv_files_read", "srv/files.read", "x".repeat(80), "x".repeat(81), "поиск"];
  const tools = odd.map((name) => ({ name }));
  const { names, call } = connect({ "my files": await startMcp(tools) });
  const outputs = await Promise.all((await names()).map(async (name) => (await call(name)).output));
  expect(outputs.sort()).toEqual(odd.map((name) => `ran ${name}`).sort());
  expect(await connect({ "my files": await startMcp(tools.toReversed()) }).names()).toEqual(await names());
});

test("no two tools share a name", () => {
  const part = fc.string({
    unit: fc.constantFrom("a", "_", "__", ".", "я", "b".repeat(30)),
    minLength: 1,
    maxLength: 3,
  });
  const pairs = fc.uniqueArray(fc.tuple(part, part), { selector: String, minLength: 50 });
  fc.assert(
    fc.property(pairs, (tools) => {
      const names = tools.map(([server, tool]) => mcpToolName(server, tool));
      expect(names.filter((name) => !/^[A-Za-z0-9_-]{1,64}$/.test(name))).toEqual([]);
      expect(new Set(names).size).toBe(tools.length);
    }),
  );
  expect(mcpToolName("s", mcpToolName("s", "a.b").slice("s__".length))).not.toBe(mcpToolName("s", "a.b"));
});

test("input schemas become plain objects, and nulls that a tool does not take are left out", async () => {
  const inputSchema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    properties: { $id: { type: "array" }, due: { type: ["string", "null"] } },
    required: ["$id", "ghost"],
    oneOf: [{ properties: { path: { type: "string" } }, required: ["path"] }],
  };
  const server = await startMcp([{ name: "bare" }, { name: "odd", inputSchema }]);
  const { list, call } = connect({ s: server });
  expect((await list()).tools.map(({ parameters }) => parameters)).toEqual([
    { type: "object", properties: {}, required: [] },
    {
      type: "object",
      properties: { $id: { type: "array", items: {} }, due: { type: ["string", "null"] }, path: { type: "string" } },
      required: ["$id"],
    },
  ]);
  await call("s__odd", { $id: [], due: null, path: null });
  expect(server.got("tools/call")[0].params.arguments).toEqual({ $id: [], due: null });
});

test("results of every kind become bounded text", async () => {
  const server = await startMcp([{ name: "return" }]);
  server.methods["tools/call"] = (params) => params.arguments;
  const { call } = connect({ s: server });
  const content = [
    { type: "audio", mimeType: "audio/wav", data: "AAAA" },
    { type: "resource", resource: { uri: "note://1", text: "Buy milk" } },
    { type: "resource", resource: { uri: "note://2", blob: "AAAA" } },
    { type: "resource_link", uri: "note://3", name: "Plans" },
  ];
  expect((await call("s__return", { content, structuredContent: { n: 3 } })).output.split("\n")).toEqual([
    "[audio: audio/wav, 3 bytes, not shown]",
    "[resource note://1]",
    "Buy milk",
    "[resource note://2: binary, 3 bytes, not shown]",
    "[resource note://3] Plans",
    '{"n":3}',
  ]);
  expect((await call("s__return", { ...saying('{ "n": 3 }'), structuredContent: { n: 3 } })).output).toBe('{ "n": 3 }');
  expect(await call("s__return", { ...saying("No."), isError: true })).toEqual({ ok: false, output: "No." });
  expect(await call("s__return", { content: "nonsense" })).toMatchObject({ ok: false });
  expect((await call("s__return", saying("x".repeat(1_100_000)))).output).toContain("100000 characters left out");
});

test("images of four formats are attached under their real types, and the text says what was left out", async () => {
  const server = await startMcp([{ name: "return" }]);
  server.methods["tools/call"] = (params) => params.arguments;
  const base64 = (start: string, size = 16) => Buffer.from(start.padEnd(size), "latin1").toString("base64");
  const starts = { png: "\x89PNG\r\n\x1a\n", jpeg: "\xff\xd8\xff", gif: "GIF89a", webp: "RIFF....WEBP" };
  const image = (data, mimeType = "image/png") => ({ type: "image", mimeType, data });
  const content = [
    image(base64("<svg/>"), "image/svg+xml"),
    image(base64(starts.png, 3 * 2 ** 20 + 1)),
    image(base64(starts.png)),
    image(base64(starts.jpeg)),
    image(base64(starts.gif)),
    { type: "resource", resource: { uri: "shot://1", mimeType: "image/webp", blob: base64(starts.webp) } },
    image(base64(starts.png)),
  ];
  const { output, images } = await connect({ s: server }).call("s__return", { content });
  expect(images).toEqual(Object.entries(starts).map(([type, start]) => `data:image/${type};base64,${base64(start)}`));
  expect(output.split("\n")).toEqual([
    "[image: image/svg+xml, 16 bytes, not shown: it is not a PNG, JPEG, GIF or WebP image]",
    "[image: image/png, 3145729 bytes, not shown: the limit is 3145728 bytes]",
    "[image: image/png, 16 bytes, attached]",
    "[image: image/jpeg, 16 bytes, attached]",
    "[image: image/gif, 16 bytes, attached]",
    "[resource shot://1: image/webp, 16 bytes, attached]",
    "[image: image/png, 16 bytes, not shown: the limit is 4 images for one call]",
  ]);
});

test("a stdio server can send as many images as are shown, each of the largest size", async () => {
  expect((await connect({ s: CHILD }).call("s__images")).images).toHaveLength(4);
});

test("a tool that the settings leave out can be neither seen nor called", async () => {
  const server = await startMcp(["get_a", "get_b", "put"].map((name) => ({ name })));
  const { names, box } = connect({
    s: { ...server, includeTools: ["get_*"], excludeTools: ["get_b"] },
    none: { ...server, includeTools: [] },
  });
  expect(await names()).toEqual(["s__get_a"]);
  expect(await box.find("s__put", new AbortController().signal)).toBeUndefined();
});

test.each([
  ["only the current revision over stdio", async () => CURRENT],
  ["only the current revision over HTTP", serveCurrent],
  ["every revision over stdio", async () => ({ ...CURRENT, args: [...CURRENT.args, "serve"] })],
])("a server of %s is called, and its new tools are noticed", async (_, server) => {
  const { names, call } = connect({ s: await server() });
  expect(await names()).toEqual(["s__greet", "s__unlock", "s__wait"]);
  expect(await call("s__greet", { region: "eu" })).toEqual({ ok: true, output: "Hello, eu" });
  await call("s__unlock");
  await expect.poll(names).toContain("s__vault");
});

test("a server of every revision is called over HTTP", async () => {
  const { call } = connect({ s: await serveCurrent("stateless") });
  expect(await call("s__greet", { region: "eu" })).toEqual({ ok: true, output: "Hello, eu" });
});

test("in the current revision a call is cancelled, and one that its server dies in is not sent again", async () => {
  const server = await serveCurrent();
  const { call, names } = connect({ s: server });
  const stop = new AbortController();
  const calling = call("s__wait", {}, stop.signal);
  await expect.poll(() => server.state.waits).toBe(1);
  stop.abort(new Error("Stop"));
  await expect(calling).rejects.toThrow("Stop");
  await expect.poll(() => server.state.cancelled).toBe(true);

  const dying = call("s__wait");
  await expect.poll(() => server.state.waits).toBe(2);
  await server.stop();
  expect(await dying).toEqual({ ok: false, output: expect.stringContaining("may or may not") });
  await server.start();
  await expect.poll(names).toContain("s__wait");
  expect(server.state.waits).toBe(2);
});

test("an SSE server is found with no type, gets its headers, and is joined again after a restart", async () => {
  const server = await serveEverythingBySse();
  const { call, names } = connect({ s: { url: server.url, headers: { "x-team": "shop" } } });
  expect(await call("s__echo", { message: "a" })).toEqual({ ok: true, output: "Echo: a" });
  expect(new Set(server.seen.map((headers) => headers["x-team"]))).toEqual(new Set(["shop"]));

  await server.stop();
  await expect.poll(names).toEqual([]);
  await server.start();
  await expect.poll(names).toContain("s__echo");
  expect(await call("s__echo", { message: "b" })).toEqual({ ok: true, output: "Echo: b" });
});

test("a server that refuses every way is reported by its first answer", async () => {
  const { url } = await serveEverythingBySse();
  expect((await connect({ s: { url, transport: "http" } }).list()).warnings).toEqual([
    expect.stringMatching(/s is unavailable.*HTTP 405/),
  ]);
});

test("a call that hangs is cancelled by an abort or by its timeout", async () => {
  const server = await startMcp([{ name: "hang" }]);
  server.methods["tools/call"] = never;
  const { call, names } = connect({ patient: server, hasty: { ...server, timeoutSeconds: 1 } });
  const stop = new AbortController();
  const calling = call("patient__hang", {}, stop.signal);
  await expect.poll(() => server.got("tools/call")).toHaveLength(1);
  stop.abort(new Error("Stop"));
  await expect(calling).rejects.toBe(stop.signal.reason);

  await expect.poll(names).toContain("hasty__hang");
  expect(await call("hasty__hang")).toEqual({ ok: false, output: expect.stringContaining("timed out") });
  await expect.poll(() => server.got("notifications/cancelled")).toHaveLength(2);
});

test("servers that cannot start cost only their own tools, and are left alone for a while", async () => {
  const [good, mute] = [await startMcp([{ name: "a" }]), await startMcp()];
  mute.methods.initialize = never;
  const { list, logged } = connect({
    good,
    lost: { ...CHILD, cwd: shipped("no-such-folder") },
    missing: { command: "no-such-program" },
    mute: { ...mute, timeoutSeconds: 0.5 },
  });
  expect(await list()).toMatchObject({
    tools: [{ name: "good__a" }],
    warnings: [
      expect.stringMatching(/lost is unavailable.*no-such-folder/),
      expect.stringMatching(/missing is unavailable.*no-such-program.*not found/),
      expect.stringMatching(/mute is unavailable.*within 0.5 s/),
    ],
  });
  expect((await list()).warnings).toHaveLength(3);
  expect(logged.filter((line) => line.includes("mute"))).toHaveLength(1);
});

test("an abort does not wait for a server to start", async () => {
  const server = await startMcp();
  const stop = new AbortController();
  server.methods.initialize = () => never(stop.abort(new Error("Stop")));
  await expect(connect({ s: server }).box.list(stop.signal)).rejects.toThrow("Stop");
});

test("a call that its server dies in is not sent again when the server comes back", async () => {
  const server = await startMcp([{ name: "pay" }]);
  server.methods["tools/call"] = never;
  const { call, names } = connect({ s: server });
  const paying = call("s__pay");
  await expect.poll(() => server.got("tools/call")).toHaveLength(1);
  await server.stop();
  expect(await paying).toEqual({ ok: false, output: expect.stringMatching(/may or may not.*(closed|failed)/) });
  expect(await names()).toEqual([]);

  await server.start();
  await expect.poll(names).toEqual(["s__pay"]);
  expect(server.got("tools/call")).toHaveLength(1);
});

test("a session that the server has forgotten is replaced before it costs a call", async () => {
  const server = await startMcp([{ name: "a" }]);
  const { call } = connect({ s: server });
  await call("s__a");
  server.sessions.clear();
  expect(await call("s__a")).toEqual({ ok: true, output: "ran a" });
  expect(server.got("tools/call")).toHaveLength(2);
});

test("a token reaches its server, and no result, warning or log", async () => {
  const server = await startMcp([{ name: "whoami" }]);
  server.methods["tools/call"] = () => saying(`You are ${SECRET}`);
  const { call, list, logged } = connect({
    s: { ...server, headers: { authorization: `Bearer ${SECRET}` } },
    typo: { ...server, headers: { authorization: `Bearer ${SECRET}\nx` } },
  });
  expect((await call("s__whoami")).output).toBe("You are [redacted]");
  expect(server.got("tools/call")[0].headers.authorization).toBe(`Bearer ${SECRET}`);
  expect((await list()).warnings).toEqual([expect.stringContaining("[redacted]")]);
  expect(logged).toEqual([expect.not.stringContaining(SECRET)]);
});

test("a child that crashes says why, is started again, and ends with the client", async () => {
  const { box, call } = connect({ s: { ...CHILD, env: { TOKEN: SECRET } } });
  const { ok, output } = await call("s__crash");
  expect(ok).toBe(false);
  expect(output).toContain("exited with code 3. Cannot log in with [redacted]");

  const pid = (await call("s__pid")).output;
  const isRunning = async () => !(await execa("ps", ["-p", pid], { reject: false })).failed;
  expect(await isRunning()).toBe(true);
  await box.close();
  expect(await isRunning()).toBe(false);
});
