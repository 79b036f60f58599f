import { z } from "zod";
import type { Tokens } from "../catalogue.ts";
import { endlessReply } from "../faults/fault.ts";
import type { Prompt } from "../request/types.ts";
import type { ToolCall } from "../types.ts";

const MAX_LIST_LENGTH = 4_096;

/** One protocol for talking to models. It only translates: retries, timers, fallback and prices are the gateway's. */
export interface Wire<Body extends object = object> {
  body(prompt: Prompt): Body;
  /** Sends the body through the protocol's SDK, which is loaded on first use. The line keeps the answer. */
  post(body: Body, line: Line): Promise<unknown>;
  reader(): Reader;
}

/** What an SDK needs for one request. */
export interface Line {
  /** Without its query. */
  baseUrl: string;
  query: Record<string, string>;
  apiKey: string | undefined;
  headers: Record<string, string>;
  fetch(url: string | URL | Request, init?: RequestInit): Promise<Response>;
  signal: AbortSignal;
}

/** Reads one reply. */
export interface Reader {
  /** `event` is the data of a server-sent event, or the whole body from a server that does not stream. */
  read(event: Record<string, unknown>): Piece[];
  /** What the provider wants back with this turn, under field names that no other wire uses. */
  echo(calls: readonly AssembledCall[]): Record<string, unknown>;
}

export type Piece =
  | { kind: "thought" | "text"; text: string }
  | { kind: "call"; fragment: CallFragment }
  | { kind: "model"; name: string }
  /** The counts so far, which replace earlier ones. */
  | { kind: "usage"; tokens: Tokens }
  /** The model is at work on something that the provider does not stream. */
  | { kind: "busy" }
  /** The model has finished. Only the usage may follow. */
  | { kind: "stop"; reason: StopReason }
  /** Nothing follows. */
  | { kind: "end" }
  | { kind: "error"; body: unknown };

export type StopReason = "done" | "output_limit" | "window_full" | "filtered";

/** A part of a tool call. Any field may be missing or repeated. */
export interface CallFragment {
  index?: number | null;
  id?: string | null;
  name?: string | null;
  /** A piece of JSON text, or the whole value. */
  arguments?: unknown;
  /** Whatever the wire wants to find on the assembled call. */
  extra?: unknown;
}

export interface AssembledCall {
  call: ToolCall;
  extra: unknown;
}

/** Providers put null, or something of their own, in fields that they do not use. Null is too common to be an error. */
export function lenient<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<z.ZodNullable<T>>> {
  return schema.nullish().catch(undefined);
}

/** A list in an event. One that is longer than any reply has calls or blocks ends the reply unread. */
export function listOf<T extends z.ZodType>(item: T): ReturnType<typeof lenient<z.ZodPreprocess<z.ZodArray<T>>>> {
  const refuseLong = (list: unknown): unknown => {
    if (Array.isArray(list) && list.length > MAX_LIST_LENGTH) throw endlessReply();
    return list;
  };
  return lenient(z.preprocess(refuseLong, z.array(item)));
}

export const text = lenient(z.string());
export const count = lenient(z.int().nonnegative());
