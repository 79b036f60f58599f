import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { onTestFinished } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { currentServer } from "./mcp-current.mjs";

export const CHILD = { command: process.execPath, args: [shipped("test/support/mcp-child.mjs")] };

/** The reference server, as a command. */
export const EVERYTHING = {
  command: process.execPath,
  args: [createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js"), "stdio"],
};

/** The reference server over HTTP. Its own launcher would listen on every interface. */
export async function serveEverything() {
  const { server, cleanup } = createEverything();
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  onTestFinished(() => cleanup(transport.sessionId));
  return { url: (await listen((request, response) => transport.handleRequest(request, response))).url };
}

/** The reference server over the older HTTP+SSE transport. */
export async function serveEverythingBySse() {
  const transports = new Map();
  const headers = [];
  const http = await listen(async (request, response) => {
    headers.push(request.headers);
    const session = transports.get(new URL(request.url, http.url).searchParams.get("sessionId"));
    if (session) return session.handlePostMessage(request, response);
    if (request.method !== "GET") return response.writeHead(405).end();
    const { server, cleanup } = createEverything();
    const transport = new SSEServerTransport("/messages", response);
    transports.set(transport.sessionId, transport);
    response.once("close", () => cleanup(transport.sessionId));
    await server.connect(transport);
  });
  return { ...http, seen: headers };
}

/** A server that speaks only the current revision, as a command. */
export const CURRENT = { command: process.execPath, args: [shipped("test/support/mcp-current.mjs")] };

/** The same over HTTP. With `stateless` it speaks the older revisions too. */
export async function serveCurrent(legacy = "reject") {
  const state = { onChange: () => handler.notify.toolsChanged() };
  const handler = createMcpHandler(() => currentServer(state), { legacy });
  onTestFinished(() => handler.close());
  return { ...(await listen(toNodeHandler(handler))), state };
}

export const saying = (text: string) => ({ content: [{ type: "text", text }] });
export const reading = (name: string) => ({ name, annotations: { readOnlyHint: true } });
export const never = () => new Promise(() => {});

/** A server written by hand, so that it can break the rules. Tests replace the handlers of its `methods`. */
export async function startMcp(tools: object[] = []) {
  const received = [];
  const sessions = new Set<string>();
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "scripted", version: "1" },
    }),
    ping: () => ({}),
    "tools/list": () => ({ tools }),
    "tools/call": ({ name }) => saying(`ran ${name}`),
  };
  const http = await listen(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    received.push({ method, params, headers: request.headers });
    const session = request.headers["mcp-session-id"] ?? randomUUID();
    if (method === "initialize") sessions.add(session);
    if (!sessions.has(session)) return response.writeHead(404).end();
    if (id === undefined) return response.writeHead(202).end();

    response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": session }).flushHeaders();
    const send = (message) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
    send({ id, result: await methods[method](params, send) });
    response.end();
  });
  return { ...http, methods, sessions, got: (method: string) => received.filter((each) => each.method === method) };
}

export async function listen(handler) {
  const server = createServer(handler);
  const start = (port: number) => once(server.listen(port, "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  await start(0);
  onTestFinished(stop);
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}/mcp`, stop, start: () => start(port) };
}
