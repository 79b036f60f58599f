import { z } from "zod";
import { errorBody, failureFrom } from "../../src/protocols/chat/errors.ts";
import {
  eventPage,
  eventSchema,
  follow,
  type Reading,
  type SessionEvent,
  type Sessions,
} from "../../src/sessions/index.ts";
import { readCall } from "../../src/tools/index.ts";
import { type Api, pageOf, responses, sessionParams } from "../http/api.ts";
import { departure, EventStream } from "../http/stream.ts";

const seq = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

/** `closing` ends the live streams when the server stops. */
export function eventRoutes(api: Api, sessions: Sessions, closing: AbortSignal): void {
  const schema = {
    summary: "Read a session's events",
    description: "With `Accept: text/event-stream`: a replay, then live events. Each stored one has its `seq` as `id`.",
    params: sessionParams,
    querystring: z.object({
      after: seq.default(0),
      limit: z.coerce.number().int().min(1).max(1_000).default(1_000),
      readings: z.stringbool().optional().describe("Gives each `tool_call` a `reading`: how the call reads to people"),
    }),
    headers: z.looseObject({ "last-event-id": seq.optional() }),
    response: responses(pageOf(eventSchema)),
  };
  api.get("/sessions/:id/events", { schema, sse: "manual" }, async ({ params, query, headers, caller }, reply) => {
    const left = departure(reply);
    const session = await sessions.row(params.id, caller);
    const shown = (event: SessionEvent): SessionEvent & { reading?: Reading } =>
      query.readings && event.type === "tool_call"
        ? { ...event, reading: readCall(event.tool_name, event.args) }
        : event;
    if (!reply.request.raw.headers.accept?.includes("text/event-stream")) {
      const page = await eventPage(sessions.services, session, query.after, query.limit);
      return { ...page, data: page.data.map(shown) };
    }

    const stream = new EventStream(reply);
    const after = headers["last-event-id"] ?? query.after;
    try {
      for await (const event of follow(sessions.services, session, after, AbortSignal.any([left, closing]))) {
        stream.send({ id: event.seq?.toString(), data: shown(event) });
        await stream.drained();
      }
    } catch (error) {
      stream.send({ data: errorBody(failureFrom(error)) });
    }
    return stream.end();
  });
}
