import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Logger } from "pino";
import { Failure, messageOf } from "../../lib/failure.ts";
import { VERSION } from "../../lib/runtime/package.ts";
import { HEARTBEAT_MS } from "../../workspace/index.ts";
import type { Offer } from "./offers.ts";

type Call = ServerContext["mcpReq"];

/** An MCP server for one HTTP request. Closing it aborts the call under way. */
export function mcpServer(offers: readonly Offer[], logger: Logger): Server {
  const server = new Server({ name: "baton-workspace", version: VERSION }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: offers.map(({ listing }) => listing) }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: call }) => {
    const offer = offers.find(({ listing }) => listing.name === params.name);
    if (!offer)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}. See tools/list.`);

    const report = progressOf(call);
    const heartbeat = setInterval(report, HEARTBEAT_MS);
    try {
      return answer(await offer.call(params.arguments ?? {}, { signal: call.signal, onOutput: report }));
    } catch (error) {
      if (error instanceof Failure) return refusal(error);
      call.signal.throwIfAborted();
      logger.error({ err: error, tool: params.name }, "a call failed unexpectedly");
      return refusal(new Failure("internal_error", `The workspace failed: ${messageOf(error)}. Its log has more.`));
    } finally {
      clearInterval(heartbeat);
    }
  });
  return server;
}

/** A report with a message is live output; one without is a heartbeat. */
function progressOf({ _meta, notify }: Call): (message?: string) => void {
  const progressToken = _meta?.progressToken;
  let progress = 0;
  return (message) => {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    // Sending fails only when the caller has gone, and that aborts the call.
    notify({ method: "notifications/progress", params }).catch(() => undefined);
  };
}

function answer(result: object): CallToolResult {
  return {
    content: [{ type: "text", text: JSON.stringify(result) }],
    structuredContent: { ...result },
    isError: "ok" in result && !result.ok,
  };
}

function refusal({ code, message, details }: Failure): CallToolResult {
  return {
    content: [{ type: "text", text: message }],
    structuredContent: { failure: { code, message, details } },
    isError: true,
  };
}
