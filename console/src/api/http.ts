import { signal } from "@preact/signals";
import { inButtonWords } from "../ui/button-words.ts";
import { stored } from "../ui/state/stored.ts";
import type { ErrorBody } from "./types.ts";

export const apiKey = stored("key", "");
/** Whether the server has turned the last key down. */
export const keyRefused = signal(false);

export class ApiError extends Error {
  readonly code: string;

  constructor({ code, message }: ErrorBody["error"]) {
    super(inButtonWords(message));
    this.code = code;
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof ApiError && codes.includes(error.code);
}

interface Options {
  method?: "GET" | "POST" | "DELETE";
  body?: unknown;
  accept?: string;
  /** The server acts once on all requests that have the same. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

/** A successful response from under /v1. A key that the server refuses is forgotten. */
export async function send(path: string, options: Options = {}): Promise<Response> {
  const { method, body, accept = "*/*", idempotencyKey, signal } = options;
  const key = apiKey.peek();
  const headers = {
    authorization: `Bearer ${key}`,
    accept,
    ...(body !== undefined && { "content-type": "application/json" }),
    ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
  };
  const response = await fetch(`v1${path}`, {
    method,
    headers,
    signal,
    body: JSON.stringify(body),
    cache: "no-store",
  }).catch(() => {
    throw new ApiError({ code: "unreachable", message: "Baton does not answer. Check that the server is running." });
  });
  if (response.ok) return response;
  if (response.status === 401 && key && key === apiKey.peek()) {
    keyRefused.value = true;
    apiKey.value = "";
  }
  const refusal: Partial<ErrorBody> = await response.json().catch(() => ({}));
  throw new ApiError(refusal.error ?? { code: "bad_gateway", message: `The server answered ${response.status}.` });
}

export async function get<Body>(path: string, signal?: AbortSignal): Promise<Body> {
  return (await send(path, { signal })).json();
}

export async function post<Body>(path: string, body?: unknown, idempotencyKey?: string): Promise<Body> {
  return (await send(path, { method: "POST", body, idempotencyKey })).json();
}
