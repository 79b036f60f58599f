import { z } from "zod";
import { Failure } from "../../src/lib/failure.ts";
import { wordsOf } from "../../src/protocols/chat/command.ts";
import { contentSchema } from "../../src/protocols/chat/request.ts";
import {
  budgetSchema,
  readOutput,
  type Sessions,
  sessionIdSchema,
  sessionSchema,
  statusSchema,
  trajectoryOf,
  trajectorySchema,
} from "../../src/sessions/index.ts";
import { type Api, pageOf, sessionParams as params, responses, STOPS_WORK } from "../http/api.ts";

const answerSchema = z
  .object({
    request_id: z.string().max(100),
    decision: z.enum(["approve", "reject"]).nullish(),
    text: z.string().nullish(),
    stop: z.boolean().nullish().describe("With a plan's rejection: make no other plan, even though there is `text`"),
    remember: z.literal("session").nullish().describe("Approve a permission's whole `scope` from now on"),
    hosts: z.array(z.string()).nullish().describe("Those of a permission request's `hosts` that an approval grants"),
    budget: budgetSchema.nullish().describe("Approve a budget request with these limits instead of its `extension`"),
  })
  .refine(({ decision, text }) => decision || text?.trim(), "give a `decision`, a `text` or both");

const storable = z.string().regex(/^[^\0\p{Cs}]*$/u, "expected text, with no NUL");
const STATUS = statusSchema.options.join("|");

const listSchema = z.looseObject({
  q: storable
    .max(500)
    .optional()
    .describe("A session's id, or words that all occur in its title, model, user or inputs"),
  status: z
    .string()
    .regex(new RegExp(`^(${STATUS})(,(${STATUS}))*$`), `expected some of ${statusSchema.options.join(", ")}`)
    .optional()
    .describe("One status, or several with commas"),
  workspace: storable.optional(),
  pending: z.enum(["true", "false"]).optional().describe("Whether a request is open, whatever the status"),
  after: sessionIdSchema.optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});

function metadataIn(query: Record<string, unknown>): Record<string, string> | undefined {
  const pairs = Object.entries(query).flatMap(([name, value]) => {
    const [, key] = /^metadata\[(.*)\]$/s.exec(name) ?? [];
    if (!name.startsWith("metadata")) return [];
    if (key !== undefined && typeof value === "string" && !/[\0\p{Cs}]/u.test(key + value)) return [[key, value]];
    throw new Failure("invalid_request", "Filter with `metadata[KEY]=VALUE`, once for each key.", {
      param: "metadata",
    });
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

export function sessionRoutes(api: Api, sessions: Sessions): void {
  const response = responses(sessionSchema);

  api.get(
    "/sessions",
    {
      schema: {
        summary: "List sessions, newest first",
        description:
          "`metadata[KEY]=VALUE`, given any number of times, lists only the sessions that have all of those.",
        querystring: listSchema,
        response: responses(pageOf(sessionSchema)),
      },
    },
    ({ caller, query }) =>
      sessions.list(caller, query.after, query.limit, {
        q: query.q,
        status: query.status?.split(",").map((status) => statusSchema.parse(status)),
        workspace: query.workspace,
        pending: query.pending && query.pending === "true",
        metadata: metadataIn(query),
      }),
  );

  api.get("/sessions/:id", { schema: { summary: "Get a session", params, response } }, ({ params, caller }) =>
    sessions.get(params.id, caller),
  );

  api.delete(
    "/sessions/:id",
    {
      schema: {
        summary: "Delete a session and its checkout",
        params,
        response: responses(z.object({ id: z.string(), deleted: z.boolean() })),
      },
    },
    async ({ params, caller }) => {
      await sessions.delete(params.id, caller);
      return { id: params.id, deleted: true };
    },
  );

  api.post(
    "/sessions/:id/answer",
    { schema: { summary: "Answer an open request; this runs no step", params, body: answerSchema, response } },
    ({ params, caller, body }) =>
      sessions.answer(params.id, caller, body.request_id, {
        decision: body.decision ?? "reply",
        text: body.text?.trim() ? body.text : undefined,
        stop: body.stop || undefined,
        remember: body.remember ?? undefined,
        hosts: body.hosts ?? undefined,
        budget: body.budget ?? undefined,
      }),
  );

  api.post(
    "/sessions/:id/messages",
    {
      schema: {
        summary: "Say something to a session, also while a step runs; this runs no step",
        params,
        headers: z.looseObject({ "idempotency-key": z.string().min(1).max(255).optional() }),
        body: z.object({
          content: contentSchema.describe("Text, or parts with text, images and files, as in a chat completion"),
          request_id: z
            .string()
            .max(100)
            .nullish()
            .describe("The message replies to this request, if it is still open"),
        }),
        response,
      },
    },
    async ({ params, caller, body, headers }) =>
      sessions.say(params.id, caller, await wordsOf(body.content, caller), headers["idempotency-key"], {
        requestId: body.request_id ?? undefined,
      }),
  );

  api.post(
    "/sessions/:id/cancel",
    {
      ...STOPS_WORK,
      schema: {
        summary: "Cancel a session",
        params,
        body: z.object({ mode: z.enum(["graceful", "immediate"]).default("immediate") }).nullish(),
        response,
      },
    },
    ({ params, caller, body }) => sessions.cancel(params.id, caller, body?.mode ?? "immediate"),
  );

  api.post(
    "/sessions/:id/pause",
    { ...STOPS_WORK, schema: { summary: "End a background run after the step under way", params, response } },
    ({ params, caller }) => sessions.pause(params.id, caller),
  );

  api.post(
    "/sessions/:id/resume",
    { schema: { summary: "Start a background run, also while a step runs", params, response } },
    ({ params, caller }) => sessions.resume(params.id, caller),
  );

  api.post(
    "/sessions/:id/fork",
    {
      schema: {
        summary: "Branch a session from a step",
        params,
        body: z.object({
          step: z.int().min(0),
          session_id: sessionIdSchema.optional().describe("For the fork. A repeat then makes no other"),
        }),
        response,
      },
    },
    ({ params, caller, body }) => sessions.fork(params.id, caller, body.step, body.session_id),
  );

  api.get(
    "/sessions/:id/trajectory",
    {
      schema: {
        summary: "Get every call, result and cost of a session",
        params,
        response: responses(trajectorySchema),
      },
    },
    async ({ params, caller }) => {
      const row = await sessions.row(params.id, caller);
      return sessions.reading(caller, (sql) => trajectoryOf(sql, row));
    },
  );

  api.get(
    "/sessions/:id/outputs/:output_id",
    {
      schema: {
        summary: "Get the whole of a clipped tool output",
        params: params.extend({ output_id: z.string().regex(/^\w+$/) }),
        response: responses(z.object({ id: z.string(), output: z.string() })),
      },
    },
    async ({ params: { id, output_id }, caller }) => {
      const { key } = await sessions.row(id, caller);
      const output = await readOutput(sessions.services.lineOf(caller.name), key, output_id);
      if (output === undefined) throw new Failure("not_found", `The session has no output ${output_id}.`);
      return { id: output_id, output };
    },
  );
}
