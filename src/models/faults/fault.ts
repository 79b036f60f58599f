import type { IncomingHttpHeaders } from "node:http";
import { Failure } from "../../lib/failure.ts";
import { isObject, parseForeignJson } from "../../lib/json.ts";
import { masked } from "../../lib/secrets.ts";
import { head, oneLine } from "../../lib/text.ts";
import { wellFormed } from "../characters.ts";
import { blamedIn, FILTERED } from "./concessions.ts";
import { overflowIn } from "./overflow.ts";

/** A provider that asks for a longer pause is reported instead of waited for. */
const MAX_RETRY_AFTER_MS = 60_000;
const MAX_QUOTE_LENGTH = 600;
/** Anything shorter is a placeholder, and scrubbing it would garble ordinary words. */
const MIN_SECRET_LENGTH = 4;

/** Of an error's body, for matching. Some providers send the whole request back in it. */
const MAX_COMPLAINT_LENGTH = 4_000;
const QUOTED_BACK = ["input", "body", "failed_generation", "type", "request_id"];
/** What a reader of an error page does not see. */
const MARKUP = /<(style|script)\b.*?(<\/\1>|$)|<[^<>]*>/gis;

const NO_CREDIT = /insufficient[_ ](quota|balance|credits)|credit balance/i;
/** Groq refuses a request when its own model has written a bad call. */
const MODEL_SLIPPED = /tool_use_failed/;
/** For errors in a stream, which have a name and no status. */
const STATUS_BY_NAME: [RegExp, number][] = [
  [/^rate_limit/, 429],
  [/^invalid_/, 400],
];

type FaultCode = "upstream_error" | "upstream_timeout" | "upstream_rate_limited" | "upstream_auth" | "context_overflow";

interface Traits {
  /** Whether the same request may succeed later. */
  transient?: boolean;
  retryAfterMs?: number;
  /** The provider's words, if another request might satisfy it. They are for matching, never for showing. */
  complaint?: string;
  /** The provider called the request invalid, as opposed to failing over it. */
  invalid?: boolean;
  /** For the Failure that this may become. */
  details?: Record<string, unknown>;
}

/** One failed attempt. The message continues a sentence that begins with the model's name. */
export class Fault extends Error {
  readonly code: FaultCode;
  readonly traits: Traits;

  constructor(code: FaultCode, message: string, traits: Traits = {}) {
    super(message);
    this.code = code;
    this.traits = traits;
  }
}

export function endlessReply(): Fault {
  return new Fault("upstream_error", "kept writing past the size limit of a reply. Set max_tokens for this model.");
}

/** An error from a provider: an HTTP response, or a frame in a stream, which has no status of its own. */
export interface Refusal {
  status?: number;
  body: unknown;
  headers?: IncomingHttpHeaders;
}

/** `secrets` are what the request carried to prove who sent it. */
export function faultOf({ status: httpStatus, body, headers }: Refusal, secrets: readonly string[]): Fault {
  const status = httpStatus ?? statusIn(body);
  const complaint = head(wordsOf(body), MAX_COMPLAINT_LENGTH);
  const said = `${status ? ` (${status})` : ""}: ${quote(complaintIn(body) || "no reason given", secrets)}`;
  const details = status ? { upstream_status: status } : {};

  if (status && status < 400) {
    const message = `sent a redirect that Baton cannot follow${said} Check the base URL.`;
    return new Fault("upstream_error", message, { details });
  }
  const overflow = overflowIn(status, complaint);
  if (overflow) {
    const stated = { ...details, ...(overflow.window && { context_window: overflow.window }) };
    return new Fault("context_overflow", `found the request too long${said}`, { complaint, details: stated });
  }
  if (status && status >= 400 && status < 500 && ![401, 429].includes(status) && FILTERED.test(complaint)) {
    const cure = "Edit the message that it objects to, or fork from before it.";
    return new Fault("upstream_error", `refused the request${said} ${cure}`, { complaint, invalid: true, details });
  }
  if (status === 401 || status === 403) {
    const cure = secrets.length > 0 ? "Check its API key." : "No API key is set for it.";
    return new Fault("upstream_auth", `refused access${said} ${cure}`, { details });
  }
  if (status === 402 || NO_CREDIT.test(JSON.stringify(body) ?? "")) {
    return new Fault("upstream_rate_limited", `is out of credit${said} Check the account's billing.`, { details });
  }
  const retryAfterMs = retryAfter(headers);
  const pause = Math.ceil(retryAfterMs / 1000);
  const patience = {
    transient: retryAfterMs <= MAX_RETRY_AFTER_MS,
    retryAfterMs,
    details: { ...details, ...(pause > 0 && { retry_after_seconds: pause }) },
  };
  if (status === 429) {
    const cure = pause > 0 ? `Try again in ${pause} s.` : "Try again later.";
    return new Fault("upstream_rate_limited", `is rate limited${said} ${cure}`, patience);
  }
  if (status === 408 || status === 504) return new Fault("upstream_timeout", `timed out${said}`, patience);
  if (MODEL_SLIPPED.test(complaint)) return new Fault("upstream_error", `wrote a faulty tool call${said}`, patience);
  if (!status || status === 409 || status >= 500) {
    return new Fault("upstream_error", `failed${said}`, { ...patience, complaint });
  }
  if (status === 404) {
    const cure = "Check the model's name, its api, and the base URL, which usually ends in /v1.";
    return new Fault("upstream_error", `was not found${said} ${cure}`, { complaint, details });
  }
  const unexplained = blamedIn(complaint, false).length === 0;
  return new Fault("upstream_error", `refused the request${said}`, {
    complaint,
    invalid: true,
    details: { ...details, unexplained },
  });
}

/** A provider's words as one short sentence, without the secrets that some of them repeat. */
export function quote(words: string, secrets: readonly string[]): string {
  const real = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  const scrubbed = masked(words, real, "[API key]");
  return oneLine(wellFormed(scrubbed), MAX_QUOTE_LENGTH).replace(/[^.!?…]$/u, "$&.");
}

/** All that an error's body says, its codes and the names of the fields it blames included. */
function wordsOf(body: unknown): string {
  if (Array.isArray(body)) return body.map(wordsOf).join(" ");
  if (!isObject(body)) return String(body ?? "");
  // "invalid_request_error" would make every complaint one about the request.
  const type = /^invalid_request/.test(String(body.type)) ? "" : body.type;
  const fields = Object.entries(body).filter(([name]) => !QUOTED_BACK.includes(name));
  const words = fields.map(([name, value]) => (typeof value === "number" ? `${name}: ${value}` : wordsOf(value)));
  return [...words, wordsOf(type)].join(" ");
}

export function complaintIn(body: unknown): string {
  if (body === undefined || body === null) return "";
  if (typeof body === "string") return /^\s*<(!doctype|html)/i.test(body) ? body.replace(MARKUP, " ") : body;
  if (Array.isArray(body)) return body.map(complaintIn).join("; ");
  if (!isObject(body)) return String(body);
  const nested = isObject(body.error) ? body.error : undefined;
  const own = complaintIn(nested ?? body.message ?? body.error ?? body.detail) || JSON.stringify(body);
  // A router reports its own message and keeps that of the provider behind it in `metadata.raw`.
  const behind = isObject(body.metadata) ? body.metadata.raw : undefined;
  return typeof behind === "string" ? `${own}: ${complaintIn(parseForeignJson(behind) ?? behind)}` : own;
}

function statusIn(body: unknown): number | undefined {
  if (!isObject(body)) return undefined;
  const code = Number(body.code);
  if (code >= 400 && code < 600) return code;
  const named = STATUS_BY_NAME.find(([name]) => name.test(String(body.code)) || name.test(String(body.type)));
  return named?.[1] ?? statusIn(body.error);
}

function retryAfter(headers: IncomingHttpHeaders = {}): number {
  const value = String(headers["retry-after"] ?? "");
  const ms = Number(headers["retry-after-ms"]) || Number(value) * 1000 || Date.parse(value) - Date.now();
  return Math.max(ms || 0, 0);
}

/** Whether the model or its provider is at fault, as opposed to the session's budget, a stop or a bug. */
export function isCallFailure(error: unknown): error is Failure {
  return error instanceof Failure && /^(upstream_|context_overflow|bad_reply)/.test(error.code);
}
