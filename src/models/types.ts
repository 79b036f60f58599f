/** One upstream model, as configured. */
export interface ModelSettings {
  /** The name that the provider knows. */
  name: string;
  provider: { name: string; baseUrl: string; apiKey?: string };
  /** In tokens. Unknown until configured, or until the provider refuses a request as too long. */
  contextWindow?: number;
  /** USD per million tokens. Cached input costs the same as input unless it has a price of its own. */
  price?: { input: number; output: number; cached_input?: number };
  /** Sent only when set. */
  temperature?: number;
  maxTokens?: number;
  /** The alias of a model that takes over a call once this one's attempts are spent. */
  fallback?: string;
}

export interface GatewaySettings {
  /** By alias. `main` and `fast` are both present, or no model is configured. */
  models: Readonly<Record<string, ModelSettings>>;
  /** Attempts per model and call, the first included. */
  attempts: number;
  /** The wait before the second attempt; it doubles for each further one. */
  retryDelayMs: number;
  firstChunkTimeoutMs: number;
  idleTimeoutMs: number;
}

export type ContentPart = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } };
export type Content = string | ContentPart[];

export interface ToolCall {
  /** Never empty, and unique within its reply. */
  id: string;
  name: string;
  /** Always the JSON text of an object, so that the history stays valid. */
  arguments: string;
  /** Why the call must not run, in words for the model: its arguments were cut off, or were not JSON. */
  defect?: string;
}

/** Fields that a provider wants back with the assistant message it produced. Only the gateway looks inside. */
export interface Echo {
  provider: string;
  [field: string]: unknown;
}

export type Message =
  | { role: "system"; content: string }
  | { role: "user"; content: Content }
  /** A stored `Reply` fits here as it is. */
  | { role: "assistant"; text: string; reasoning?: string; calls: ToolCall[]; echo?: Echo }
  | { role: "tool"; callId: string; content: string };

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
}

/** A piece of a reply, as it arrives. */
export interface Fragment {
  kind: "thought" | "content";
  text: string;
}

export interface ModelRequest {
  /** An alias from `GatewaySettings.models`. */
  model: string;
  /** Sent as `X-Baton-Purpose`. */
  purpose: string;
  /** Sent as `X-Baton-Agent`. */
  agent?: string;
  messages: readonly Message[];
  tools?: readonly ToolSpec[];
  maxTokens?: number;
  /** Overrides `GatewaySettings.attempts`, for calls that have a cheaper way out than waiting. */
  attempts?: number;
  /** An empty reply is returned, not asked for again: the caller has a better prompt for its second try. */
  mayBeEmpty?: true;
  /** Further HTTP headers, such as `traceparent`. */
  headers?: Record<string, string>;
  signal?: AbortSignal;
  onFragment?: (fragment: Fragment) => void;
}

export interface Usage {
  prompt_tokens: number;
  completion_tokens: number;
  cached_tokens: number;
  /** Null where the model has no price. */
  cost_usd: number | null;
  /** Present when the provider reported nothing and Baton counted characters instead. */
  estimated?: true;
}

export interface Reply {
  /** The provider's name of the model that answered. */
  model: string;
  reasoning: string;
  text: string;
  /** Whether `text` was streamed as a `thought` before tool calls, or as `content` for the user. */
  textKind: Fragment["kind"];
  calls: ToolCall[];
  echo?: Echo;
  /** Of this call, with the attempts that failed after producing tokens. */
  usage: Usage;
  /** Things the user should know: a fallback took over, the provider cut the prompt, the answer hit its limit. */
  notices?: string[];
}

/** Anything that can make a model call: the gateway, or a session's budgeted use of it. */
export type Complete = (request: ModelRequest) => Promise<Reply>;
