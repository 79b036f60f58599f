import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from "fastify";
import type { Logger } from "pino";
import type { Offer } from "../src/protocols/workspace-mcp/offers.ts";
import { mcpServer } from "../src/protocols/workspace-mcp/server.ts";
import { MAX_REQUEST_BYTES } from "../src/workspace/index.ts";
import { authenticator } from "./http/guards.ts";

export const MCP_PATH = "/mcp";
/** JSON-RPC leaves this code to the server; the HTTP status says more. */
const SERVER_ERROR = -32_000;

/** The HTTP side of `baton workspace serve`. It keeps nothing between requests, and closing it ends their commands. */
export function buildWorkspaceServer(offers: readonly Offer[], token: string, logger: Logger): FastifyInstance {
  const app = Fastify({ bodyLimit: MAX_REQUEST_BYTES, forceCloseConnections: true });
  const authenticate = authenticator([{ name: "workspace", admin: false, secret: token }]);

  app.addHook("onRequest", async (request, reply) => {
    // It serves no page, so every origin is foreign, even one that DNS rebinding has given this host's name.
    if (request.headers.origin !== undefined) return refuse(reply, 403, "Web pages may not use a workspace.");
    try {
      authenticate(request);
      return undefined;
    } catch {
      const cure = "Send `Authorization: Bearer <token>` with the one that `baton workspace serve` names at start.";
      return refuse(reply.header("www-authenticate", "Bearer"), 401, `The token is missing or wrong. ${cure}`);
    }
  });

  app.setErrorHandler(({ statusCode = 500, message }: FastifyError, _request, reply) => {
    const tooLarge = `The body is over the limit of ${MAX_REQUEST_BYTES / 2 ** 20} MiB. Send less at a time.`;
    return refuse(reply, statusCode, statusCode === 413 ? tooLarge : message);
  });

  app.post(MCP_PATH, async (request, reply) => {
    const server = mcpServer(offers, logger);
    const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    reply.hijack();
    reply.raw.once("close", () => void server.close());
    await server.connect(transport);
    await transport.handleRequest(request.raw, reply.raw, request.body);
  });

  app.route({
    method: ["GET", "DELETE"],
    url: MCP_PATH,
    handler: (_request, reply) => refuse(reply.header("allow", "POST"), 405, "There are no sessions here. Use POST."),
  });
  return app;
}

function refuse(reply: FastifyReply, status: number, message: string): FastifyReply {
  return reply.code(status).send({ jsonrpc: "2.0", id: null, error: { code: SERVER_ERROR, message } });
}
