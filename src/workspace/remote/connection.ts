import {
  type CallToolResult,
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { Failure, messageOf } from "../../lib/failure.ts";
import { VERSION } from "../../lib/runtime/package.ts";
import type { Live } from "../types.ts";
import { HEARTBEAT_MS } from "./protocol.ts";

/** A call has no deadline of its own: it is given up only when the heartbeats stop. */
const SILENCE_MS = 6 * HEARTBEAT_MS;
/** A served workspace keeps no sessions. Naming one makes the SDK skip its handshake, so a call is one round trip. */
const ANY_SESSION = "stateless";

/** Where a `baton workspace serve` listens. Every other setting is that machine's own. */
export interface RemoteConfig {
  url: string;
  token: string;
}

/**
 * Calls a tool through an MCP client that lasts for this one call. Closing it is what cancels the call, so an abort,
 * a lost connection and Baton's death are the same to the workspace, and nothing goes stale when that restarts.
 */
export async function callTool(
  remote: RemoteConfig,
  params: { name: string; arguments: Record<string, unknown> },
  { signal, onOutput }: Live = {},
): Promise<CallToolResult> {
  signal?.throwIfAborted();
  const client = new Client({ name: "baton", version: VERSION });
  const transport = new StreamableHTTPClientTransport(new URL(remote.url), {
    sessionId: ANY_SESSION,
    requestInit: { headers: { authorization: `Bearer ${remote.token}` } },
  });

  async function exchange(): Promise<CallToolResult> {
    await client.connect(transport);
    return client.request(
      { method: "tools/call", params },
      {
        timeout: SILENCE_MS,
        resetTimeoutOnProgress: true,
        onprogress: ({ message }) => message && onOutput?.(message),
      },
    );
  }

  // The SDK reports a broken stream here, and would leave its request waiting.
  const broken = new Promise<never>((_resolve, reject) => {
    client.onerror = reject;
  });
  const hangUp = (): Promise<void> => client.close();
  signal?.addEventListener("abort", hangUp);
  try {
    return await Promise.race([exchange(), broken]);
  } catch (error) {
    signal?.throwIfAborted();
    throw unreachable(remote, error);
  } finally {
    signal?.removeEventListener("abort", hangUp);
    await hangUp();
  }
}

/** Whether a call failed because the workspace has no such tool, as one that an older Baton serves may not. */
export function lacksTool(error: unknown): boolean {
  return (
    error instanceof Failure &&
    error.cause instanceof ProtocolError &&
    error.cause.code === ProtocolErrorCode.InvalidParams
  );
}

function unreachable({ url }: RemoteConfig, error: unknown): Failure {
  const { origin, pathname } = new URL(url);
  const failure = new Failure("workspace_unreachable", `The workspace at ${origin}${pathname} ${diagnose(error)}`);
  failure.cause = error;
  return failure;
}

function diagnose(error: unknown): string {
  const status = error instanceof SdkHttpError ? error.data.status : undefined;
  if (status === 401) return "refused the token. Put the one that it uses in the variable that `token_env` names.";
  if (status === 404) return "was not found. Use the `url` that `baton workspace serve` prints; it ends in /mcp.";
  const cause = error instanceof Error && error.cause instanceof Error && error.cause.message;
  return `cannot be reached (${cause || messageOf(error)}). Start \`baton workspace serve\` on its machine, or correct its \`url\`, and try again.`;
}
