import type { FastifyReply, FastifyRequest } from "fastify";
import { openExchange, shaped } from "../src/exchange/index.ts";
import { continuing, traced, traceHeaders } from "../src/lib/tracing.ts";
import { chatDialect } from "../src/protocols/chat/chat-dialect.ts";
import { type Arrival, commandOf, type Visitor } from "../src/protocols/chat/command.ts";
import { type Framing, streamCompletion } from "../src/protocols/chat/frames/chunks.ts";
import { type Completion, collectCompletion, completionSchema } from "../src/protocols/chat/frames/completion.ts";
import {
  type CompletionHeaders,
  type CompletionRequest,
  completionHeadersSchema,
  completionRequestSchema,
} from "../src/protocols/chat/request.ts";
import { intercept, mannerOf } from "../src/protocols/chat/side-requests.ts";
import { stepDialect, toolingDialect } from "../src/protocols/chat/step-dialect.ts";
import type { Sessions } from "../src/sessions/index.ts";
import { type Api, responses } from "./http/api.ts";
import { bugLogger, departure, EventStream } from "./http/stream.ts";

export function completionRoutes(api: Api, sessions: Sessions): void {
  const schema = {
    summary: "Run a session's next step",
    description: "With `stream: true` the response is server-sent events, each a `chat.completion.chunk`.",
    headers: completionHeadersSchema,
    body: completionRequestSchema,
    response: responses(completionSchema),
  };
  api.post("/chat/completions", { schema, sse: "manual" }, (request, reply) =>
    inTrace(request, () => complete(sessions, request.body, arrivalOf(sessions, request), reply)),
  );
}

type Request = FastifyRequest & { headers: CompletionHeaders };

export function visitorOf({ services }: Sessions, { caller, protocol, host }: FastifyRequest): Visitor {
  return { caller, origin: services.settings.publicUrl ?? `${protocol}://${host}` };
}

export function arrivalOf(sessions: Sessions, request: Request): Arrival {
  return { ...visitorOf(sessions, request), headers: request.headers };
}

/** Runs `work` as a span of the client's trace. */
export function inTrace<T>({ headers, routeOptions: { url = "" } }: Request, work: () => Promise<T>): Promise<T> {
  const attributes = { "http.request.method": "POST", "http.route": url };
  return continuing(headers.traceparent, () => traced(`POST ${url}`, attributes, work, "SERVER"), headers.tracestate);
}

/** Returns the completion, or nothing when it was streamed. */
async function complete(
  sessions: Sessions,
  body: CompletionRequest,
  arrival: Arrival,
  reply: FastifyReply,
): Promise<Completion | undefined> {
  const { headers, caller } = arrival;
  const left = departure(reply);
  const command = await commandOf(body, arrival);
  // The Vercel AI SDK throws on an object in `reasoning`.
  const wantsText = command.chat || headers["user-agent"]?.includes("ai-sdk");
  const framing: Framing = {
    model: body.model,
    chat: command.chat,
    format: body.reasoning_format ?? (wantsText ? "text" : "object"),
    includeUsage: body.stream_options?.include_usage === true,
  };
  reply.headers(traceHeaders());

  await sessions.expectRunning(caller);
  const dialect = command.chat ? chatDialect(arrival.origin) : body.client_tools ? toolingDialect : stepDialect;
  const details = command.chat ? mannerOf(body, command) : undefined;
  const errand = await intercept(sessions, command, caller, details);
  const opened = errand ?? (await openExchange(sessions, dialect, { ...command, details }, caller));
  const exchange = command.terms?.schema && !errand ? shaped(opened) : opened;
  if (exchange.sessionId) reply.header("x-session-id", encodeURI(exchange.sessionId));
  if (!body.stream) return collectCompletion(exchange, framing, left);

  const stream = new EventStream(reply);
  await streamCompletion(exchange, framing, (frame) => stream.send(frame), left, bugLogger(reply, left));
  await stream.end();
  return undefined;
}
