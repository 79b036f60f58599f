import type { FastifyReply } from "fastify";
import { z } from "zod";
import { Failure } from "../src/lib/failure.ts";
import { traceHeaders } from "../src/lib/tracing.ts";
import { completionHeadersSchema } from "../src/protocols/chat/request.ts";
import { itemSchema, responseRequestSchema } from "../src/protocols/responses/request.ts";
import { type Resource, responseSchema } from "../src/protocols/responses/resource.ts";
import {
  cancelResponse,
  createResponse,
  deleteResponse,
  inputItemsOf,
  type Pending,
  readResponse,
} from "../src/protocols/responses/responses.ts";
import type { Sessions } from "../src/sessions/index.ts";
import { arrivalOf, inTrace, visitorOf } from "./completions.ts";
import { type Api, responses, STOPS_WORK } from "./http/api.ts";
import { bugLogger, departure, EventStream } from "./http/stream.ts";

const params = z.object({ id: z.string().max(200) });
const response = responses(responseSchema);

const readingSchema = z.object({
  stream: z.stringbool().default(false).describe("For a background response: its events, until it ends"),
  starting_after: z.coerce.number().int().default(-1).describe("The last `sequence_number` that you have"),
});

const pagingSchema = z.object({
  after: z.string().optional(),
  limit: z.coerce.number().int().min(1).max(100).default(20),
  order: z.enum(["asc", "desc"]).default("desc"),
});

const itemsSchema = z.object({
  object: z.literal("list"),
  data: z.array(itemSchema),
  first_id: z.string().nullable(),
  last_id: z.string().nullable(),
  has_more: z.boolean(),
});

/** `closing` ends the streams that only follow a response, when the server stops. */
export function responseRoutes(api: Api, sessions: Sessions, closing: AbortSignal): void {
  const schema = {
    summary: "Run a session until it needs someone",
    description: "With `stream: true` the response is the server-sent events of the Open Responses specification.",
    headers: completionHeadersSchema,
    body: responseRequestSchema,
    response,
  };
  api.post("/responses", { schema, sse: "manual" }, (request, reply) =>
    inTrace(request, async () => {
      const { body, caller } = request;
      const left = body.background ? AbortSignal.any([departure(reply), closing]) : departure(reply);
      reply.headers(traceHeaders());
      await sessions.expectRunning(caller);
      return send(
        await createResponse(sessions, body, arrivalOf(sessions, request)).catch(inOwnTerms),
        reply,
        left,
        body.stream ? -1 : undefined,
      );
    }),
  );

  api.get(
    "/responses/:id",
    { schema: { summary: "Get a response", params, querystring: readingSchema, response }, sse: "manual" },
    async (request, reply) => {
      const { params, query } = request;
      const left = AbortSignal.any([departure(reply), closing]);
      const found = await readResponse(sessions, params.id, visitorOf(sessions, request));
      if (query.stream && !found.lasts)
        throw new Failure("invalid_request", "Only a `background` response can be streamed again.", {
          param: "stream",
        });
      return send(found, reply, left, query.stream ? query.starting_after : undefined);
    },
  );

  api.post(
    "/responses/:id/cancel",
    { config: STOPS_WORK, schema: { summary: "Stop a response and its session", params, response } },
    async (request, reply) => {
      const [{ id }, visitor] = [request.params, visitorOf(sessions, request)];
      await cancelResponse(sessions, id, visitor);
      return (await readResponse(sessions, id, visitor)).whole(departure(reply));
    },
  );

  const deleted = responses(z.object({ id: z.string(), object: z.literal("response"), deleted: z.boolean() }));
  api.delete(
    "/responses/:id",
    { schema: { summary: "Delete a response. Its session stays", params, response: deleted } },
    async ({ params: { id }, caller }) => {
      await deleteResponse(sessions, id, caller);
      return { id, object: "response" as const, deleted: true };
    },
  );

  api.get(
    "/responses/:id/input_items",
    {
      schema: {
        summary: "List what a response's request added",
        params,
        querystring: pagingSchema,
        response: responses(itemsSchema),
      },
    },
    async ({ params, query: { after, limit, order }, caller }) => {
      const all = await inputItemsOf(sessions, params.id, caller);
      const items = order === "asc" ? all : all.toReversed();
      const from = items.findIndex(({ id }) => id === after) + 1;
      if (after !== undefined && from === 0)
        throw new Failure("not_found", `There is no item ${after}.`, { param: "after" });
      const data = items.slice(from, from + limit);
      const ends = { first_id: data[0]?.id ?? null, last_id: data.at(-1)?.id ?? null };
      return { object: "list" as const, data, ...ends, has_more: from + limit < items.length };
    },
  );
}

/** The request was put in a chat's terms, whose `messages` are this one's `input`. */
function inOwnTerms(error: unknown): never {
  if (error instanceof Failure && String(error.details.param).startsWith("messages")) error.details.param = "input";
  throw error;
}

/** With `after`, as a stream of the events after that one, and then it returns nothing. */
async function send(
  pending: Pending,
  reply: FastifyReply,
  left: AbortSignal,
  after?: number,
): Promise<Resource | undefined> {
  if (pending.sessionId) reply.header("x-session-id", encodeURI(pending.sessionId));
  if (after === undefined) return pending.whole(left);
  const stream = new EventStream(reply);
  await pending.stream(
    (event) => event.sequence_number > after && stream.send({ event: event.type, data: event }),
    left,
    bugLogger(reply, left),
  );
  if (!left.aborted) stream.send("[DONE]");
  await stream.end();
  return undefined;
}
