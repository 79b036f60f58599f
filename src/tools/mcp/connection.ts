import {
  type CallToolResult,
  Client,
  type McpSubscription,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  UnsupportedProtocolVersionError,
} from "@modelcontextprotocol/client";
import { isObject } from "../../lib/json.ts";
import { VERSION } from "../../lib/runtime/package.ts";
import { type Catalogue, type ListedTool, readCatalogue, toolsPage } from "./catalogue.ts";
import { ChildTransport } from "./child.ts";
import { meteredFetch } from "./meter.ts";
import { isOffered, type McpServerSettings } from "./settings.ts";
import { waitFor } from "./waiting.ts";

/** The first revision with no handshake and no sessions. */
const CURRENT_REVISION = "2026-07-28";
const PING_TIMEOUT_MS = 1_000;
const LISTEN_TIMEOUT_MS = 5_000;
const GOODBYE_TIMEOUT_SECONDS = 1;
/** How an HTTP server says that it does not speak this way. */
const REFUSALS = [400, 404, 405];

/** `handshake` is every revision before the current one, and `sse` is that over the older HTTP+SSE transport. */
type Way = "handshake" | "current" | "sse";
type Transport = ChildTransport | StreamableHTTPClientTransport | SSEClientTransport;

/** One session with a server, which is never reopened. Importing this file loads the SDK. */
export class Connection {
  closed = false;
  /** Whether the server may have other tools than it last listed. */
  stale = true;
  readonly #settings: McpServerSettings;
  readonly #client = new Client({ name: "baton", version: VERSION });
  #transport: Transport | undefined;
  #subscription: McpSubscription | undefined;
  #checking: Promise<void> | undefined;
  /** Why Baton hung up on an HTTP server. */
  #excess: string | undefined;

  constructor(settings: McpServerSettings) {
    this.#settings = settings;
    this.#client.setNotificationHandler("notifications/tools/list_changed", () => {
      this.stale = true;
    });
  }

  /** Tries each way that the settings leave open, for as long as the server answers with a refusal. */
  async open(): Promise<void> {
    let reason: unknown;
    for (const way of waysTo(this.#settings)) {
      try {
        return await this.#connect(way);
      } catch (error) {
        // The first refusal says most, unless all it says is that the server is newer.
        if (!reason || reason instanceof UnsupportedProtocolVersionError) reason = error;
        await this.#transport?.close();
        if (this.closed || !isRefusal(error)) break;
      }
    }
    throw reason;
  }

  async catalogue(): Promise<Catalogue> {
    this.stale = false;
    const tools = this.#client.getServerCapabilities()?.tools;
    if (!tools) return { tools: [], complete: true };
    if (tools.listChanged && this.#isCurrent) await this.#subscribe();
    return readCatalogue(
      (cursor) => this.#explained(this.#client.request({ method: "tools/list", params: { cursor } }, toolsPage)),
      (name) => isOffered(this.#settings, name),
    );
  }

  /** After `timeout` milliseconds or an abort, the server is told to stop. */
  async call(
    { name, inputSchema }: ListedTool,
    args: Record<string, unknown>,
    timeout: number,
    signal: AbortSignal,
  ): Promise<CallToolResult> {
    signal.throwIfAborted();
    // The server is not told the signal's own reason.
    const own = new AbortController();
    const abort = (): void => own.abort("Cancelled");
    signal.addEventListener("abort", abort);
    // From this the SDK learns which arguments must also travel as headers. Without it, it might send a call twice.
    const toolDefinition = {
      name,
      inputSchema: { ...(isObject(inputSchema) && inputSchema), type: "object" },
    } as const;
    try {
      const options = { timeout, signal: own.signal, toolDefinition };
      return await this.#explained(this.#client.callTool({ name, arguments: args }, options));
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  /** Closes this connection if its HTTP server is gone or has forgotten it, neither of which is announced. */
  async check(): Promise<void> {
    if (this.closed || this.#transport instanceof ChildTransport) return;
    this.#checking ??= this.#ping().finally(() => {
      this.#checking = undefined;
    });
    await this.#checking;
  }

  async close(): Promise<void> {
    const wasOpen = !this.closed;
    this.closed = true;
    if (wasOpen && this.#transport instanceof StreamableHTTPClientTransport) {
      await Promise.allSettled([waitFor(this.#transport.terminateSession(), { seconds: GOODBYE_TIMEOUT_SECONDS })]);
    }
    await this.#client.close();
    // The client does not hold the transport until the two have agreed on a revision.
    await this.#transport?.close();
  }

  get #isCurrent(): boolean {
    return this.#client.getProtocolEra() === "modern";
  }

  async #connect(way: Way): Promise<void> {
    this.#transport = transportTo(this.#settings, way, (excess) => {
      this.#excess = excess;
      void this.close();
    });
    this.#client.setVersionNegotiation({ mode: way === "current" ? { pin: CURRENT_REVISION } : "legacy" });
    await this.#explained(this.#client.connect(this.#transport));
    this.#client.onclose = () => {
      this.closed = true;
    };
    // An SSE stream would reconnect by itself, to a session that has had no handshake.
    this.#client.onerror = (error) => void (error instanceof SseError ? this.close() : this.check());
  }

  /** In the current revision, a server tells of changes only those who listen. One that will not still has tools. */
  async #subscribe(): Promise<void> {
    if (this.#subscription) return;
    this.#subscription = await this.#client
      .listen({ toolsListChanged: true }, { timeout: LISTEN_TIMEOUT_MS })
      .catch(() => undefined);
    void this.#subscription?.closed.then(() => {
      this.#subscription = undefined;
      this.stale = true;
    });
  }

  async #ping(): Promise<void> {
    const options = { timeout: PING_TIMEOUT_MS };
    try {
      await (this.#isCurrent ? this.#client.discover(options) : this.#client.ping(options));
    } catch (error) {
      // A server that is slow, or that does not know pings, is still there.
      const slow = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
      if (!slow && !(error instanceof ProtocolError)) await this.#client.close();
    }
  }

  /** The SDK says only "Connection closed" of a child that has ended, and leaves the status out of an HTTP error. */
  #explained<T>(request: Promise<T>): Promise<T> {
    return request.catch((error: unknown) => {
      if (error instanceof SdkHttpError) error.message = `HTTP ${error.data.status}. ${error.message}`;
      const ending = this.#transport instanceof ChildTransport ? this.#transport.ending : this.#excess;
      throw ending && !(error instanceof ProtocolError) ? new Error(ending) : error;
    });
  }
}

/** The handshake goes first, since some older servers exit or fall silent at any other opening. */
function waysTo(settings: McpServerSettings): Way[] {
  if (!("url" in settings) || settings.transport === "http") return ["handshake", "current"];
  return settings.transport === "sse" ? ["sse"] : ["handshake", "current", "sse"];
}

function transportTo(settings: McpServerSettings, way: Way, onExcess: (excess: string) => void): Transport {
  if (!("url" in settings)) return new ChildTransport(settings);
  const Http = way === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Http(new URL(settings.url), { requestInit: { headers: settings.headers }, fetch: meteredFetch(onExcess) });
}

function isRefusal(error: unknown): boolean {
  if (error instanceof SdkHttpError) return REFUSALS.includes(error.data.status);
  return (
    error instanceof ProtocolError || (error instanceof SdkError && error.code === SdkErrorCode.EraNegotiationFailed)
  );
}
