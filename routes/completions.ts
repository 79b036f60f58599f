import { Failure } from "../src/failure.ts";
import { type Framing, streamCompletion } from "../src/openai/chunks.ts";
import { commandOf } from "../src/openai/command.ts";
import { collectCompletion, completionSchema } from "../src/openai/completion.ts";
import { openExchange } from "../src/openai/exchange.ts";
import { housekeeping } from "../src/openai/housekeeping.ts";
import { completionHeadersSchema, completionRequestSchema } from "../src/openai/request.ts";
import type { Sessions } from "../src/sessions/sessions.ts";
import { type Api, responses } from "./api.ts";
import { departure, EventStream } from "./stream.ts";

export function completionRoutes(api: Api, sessions: Sessions): void {
  const schema = {
    summary: "Run a session's next step",
    description: "With `stream: true` the response is server-sent events, each a `chat.completion.chunk`.",
    headers: completionHeadersSchema,
    body: completionRequestSchema,
    response: responses(completionSchema),
  };
  api.post("/chat/completions", { schema, sse: "manual" }, async ({ body, headers, caller, log }, reply) => {
    const left = departure(reply);
    const command = commandOf(body, headers);
    // The Vercel AI SDK throws on an object in `reasoning`.
    const wantsText = command.chat || headers["user-agent"]?.includes("ai-sdk");
    const framing: Framing = {
      model: body.model,
      chat: command.chat,
      format: body.reasoning_format ?? (wantsText ? "text" : "object"),
      includeUsage: body.stream_options?.include_usage === true,
    };

    const exchange =
      housekeeping(sessions.services.gateway, command) ?? (await openExchange(sessions, command, caller));
    if (exchange.sessionId) reply.header("x-session-id", exchange.sessionId);
    if (!body.stream) return collectCompletion(exchange, framing, left);

    const stream = new EventStream(reply);
    const logBug = (err: unknown): void =>
      void (err instanceof Failure || left.aborted || log.error({ err }, "a stream failed"));
    await streamCompletion(exchange, framing, (frame) => stream.send(frame), left, logBug);
    await stream.drained();
    return reply.hijack().sse.close();
  });
}
