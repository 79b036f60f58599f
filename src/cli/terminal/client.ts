import OpenAI, { APIConnectionError, APIError } from "openai";
import { z } from "zod";
import { Failure } from "../../lib/failure.ts";
import { isObject } from "../../lib/json.ts";
import type { roundViewSchema } from "../../programs/attempts/choice.ts";
import {
  CHECK_TOOL,
  type GcReport,
  gcReportSchema,
  landedSchema,
  type proofSchema,
  type ReviewView,
  reviewSchema,
  type SessionEvent,
  type SessionView,
  sessionSchema,
} from "../../sessions/index.ts";
import { type Overview, type WorkspaceView, workspaceViewSchema } from "../../workspace/index.ts";

/** What Baton adds to a chunk. */
const chunkSchema = z.object({
  session_id: z.string(),
  session: z.looseObject({ truncated: z.boolean().optional() }).optional(),
  choices: z.array(
    z.object({
      delta: z.object({
        content: z.string().default(""),
        reasoning_content: z.string().default(""),
        reasoning: z.custom<SessionEvent>(isObject).optional(),
      }),
    }),
  ),
});

const eventsSchema = z.object({ data: z.array(z.custom<SessionEvent>(isObject)), has_more: z.boolean() });

const approvedSchema = landedSchema.extend({ session: sessionSchema });

export type Round = z.infer<typeof roundViewSchema>;
export type Proof = z.infer<typeof proofSchema>;
export type Skill = Overview["skills"][number];

/** A part of a review's changes. */
export interface Selection {
  paths?: string[];
  hunks?: string[];
}

/** One chunk of a step: part of the answer, or an event with its words. */
export interface Piece {
  sessionId: string;
  content: string;
  reasoning: string;
  event?: SessionEvent;
}

/** A Baton server, through the stock `openai` client and nothing but the public API. */
export class BatonClient {
  readonly origin: string;
  readonly #openai: OpenAI;

  constructor(origin: string, apiKey: string) {
    this.origin = origin;
    this.#openai = new OpenAI({ baseURL: `${origin}/v1`, apiKey, organization: null, project: null, maxRetries: 0 });
  }

  /** Runs one step, and returns the session as it then is. */
  step(fields: { model: string; [field: string]: unknown }, onPiece: (piece: Piece) => void): Promise<SessionView> {
    return this.#explaining(async () => {
      let last: z.infer<typeof chunkSchema> | undefined;
      for await (const raw of await this.#openai.chat.completions.create({ messages: [], ...fields, stream: true })) {
        last = chunkSchema.parse(raw);
        const { content = "", reasoning_content = "", reasoning } = last.choices[0]?.delta ?? {};
        onPiece({ sessionId: last.session_id, content, reasoning: reasoning_content, event: reasoning });
      }
      const { session, session_id = "" } = last ?? {};
      return session && !session.truncated ? sessionSchema.parse(session) : this.session(session_id);
    });
  }

  session(id: string): Promise<SessionView> {
    return this.#call(sessionSchema, routeOf(id));
  }

  review(id: string): Promise<ReviewView> {
    return this.#call(reviewSchema, `${routeOf(id)}/review`);
  }

  /** The last check that the session ran, on these changes or earlier ones. */
  async lastCheck(id: string): Promise<{ command: string; output: string } | undefined> {
    let check: { command: string; output: string } | undefined;
    for await (const event of this.events(id)) {
      if (!("tool_name" in event) || event.tool_name !== CHECK_TOOL || event.run) continue;
      if (event.type === "tool_call") check = { command: String(event.args.command), output: "" };
      if (event.type === "tool_result" && check) check.output = event.output;
    }
    return check;
  }

  /** The id of the last review that was approved. */
  async lastApproved(id: string): Promise<string | undefined> {
    let review: string | undefined;
    for await (const event of this.events(id))
      if (event.type === "review_resolved" && event.commit) review = event.review_id;
    return review;
  }

  answer(id: string, body: object): Promise<SessionView> {
    return this.#call(sessionSchema, `${routeOf(id)}/answer`, body);
  }

  approve(id: string, body: object): Promise<z.infer<typeof approvedSchema>> {
    return this.#call(approvedSchema, `${routeOf(id)}/review/approve`, body);
  }

  async reject(id: string, body: object): Promise<SessionView> {
    return (await this.#call(z.object({ session: sessionSchema }), `${routeOf(id)}/review/reject`, body)).session;
  }

  prove(id: string, body: object): Promise<Proof> {
    return this.#call(z.custom<Proof>(isObject), `${routeOf(id)}/review/check`, body);
  }

  say(id: string, content: string): Promise<SessionView> {
    return this.#call(sessionSchema, `${routeOf(id)}/messages`, { content });
  }

  cancel(id: string): Promise<SessionView> {
    return this.#call(sessionSchema, `${routeOf(id)}/cancel`, {});
  }

  attempts(id: string): Promise<Round> {
    return this.#call(z.custom<Round>(isObject), `${routeOf(id)}/attempts`);
  }

  async choose(id: string, attempt: number): Promise<SessionView> {
    const route = `${routeOf(id)}/attempts/${attempt}/choose`;
    return (await this.#call(z.object({ session: sessionSchema }), route, {})).session;
  }

  /** Newest first, read as they are consumed. */
  async *sessions(filters: Record<string, string | undefined>): AsyncIterable<SessionView> {
    const pageSchema = z.object({ data: z.array(sessionSchema), has_more: z.boolean() });
    const query = new URLSearchParams();
    for (const [name, value] of Object.entries(filters)) if (value !== undefined) query.set(name, value);
    for (;;) {
      const { data, has_more } = await this.#call(pageSchema, `/sessions?${query}`);
      yield* data;
      const last = data.at(-1);
      if (!has_more || !last) return;
      query.set("after", last.id);
    }
  }

  async skills(workspace: string): Promise<Skill[]> {
    const pageSchema = z.object({ data: z.array(z.custom<Skill>(isObject)) });
    return (await this.#call(pageSchema, `/workspaces/${encodeURIComponent(workspace)}/skills`)).data;
  }

  async models(): Promise<string[]> {
    const { data } = await this.#call(z.object({ data: z.array(z.object({ id: z.string() })) }), "/models");
    return data.map(({ id }) => id);
  }

  gc(): Promise<GcReport> {
    return this.#call(gcReportSchema, "/gc", {});
  }

  async workspaces(timeoutMs?: number): Promise<WorkspaceView[]> {
    const page = await this.#explaining(() => this.#openai.get("/workspaces", timeoutMs ? { timeout: timeoutMs } : {}));
    return z.object({ data: z.array(workspaceViewSchema) }).parse(page).data;
  }

  async *events(id: string): AsyncIterable<SessionEvent> {
    for (let [after, more] = [0, true]; more; ) {
      const { data, has_more } = await this.#call(eventsSchema, `${routeOf(id)}/events?after=${after}`);
      yield* data;
      [after, more] = [data.at(-1)?.seq ?? after, has_more];
    }
  }

  #call<T>(schema: z.ZodType<T>, path: string, body?: object): Promise<T> {
    return this.#explaining(async () =>
      schema.parse(await (body ? this.#openai.post(path, { body }) : this.#openai.get(path))),
    );
  }

  async #explaining<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      // A stream that is cut off ends in fetch's own TypeError.
      if (error instanceof APIConnectionError || error instanceof TypeError) {
        throw new Failure("server_unreachable", `Cannot reach Baton at ${this.origin}: ${error.message}`);
      }
      if (!(error instanceof APIError)) throw error;
      const message =
        isObject(error.error) && typeof error.error.message === "string" ? error.error.message : error.message;
      throw new Failure(error.code ?? "server_error", message);
    }
  }
}

function routeOf(id: string): string {
  return `/sessions/${encodeURIComponent(id)}`;
}
