import { z } from "zod";
import type { Cards } from "../src/programs/cards/open.ts";
import { nodeSchema } from "../src/programs/cards/run/registry.ts";
import { retry } from "../src/programs/cards/run/retry.ts";
import { processesIn, processSchema } from "../src/programs/cards/run/tree/progress.ts";
import { type Sessions, sessionSchema } from "../src/sessions/index.ts";
import { type Api, pageOf, responses, sessionParams } from "./http/api.ts";

const MAX_SIGNAL_BYTES = 256 * 1024;

const cardSchema = z.object({
  id: z.string().describe("What `model` names"),
  name: z.string(),
  description: z.string().optional(),
  inputs: z.record(z.string(), z.unknown()),
});

const problems = z.array(
  z.object({ code: z.string(), message: z.string(), line: z.int(), level: z.string(), file: z.string().optional() }),
);

export function cardRoutes(api: Api, { library, compileApart, registry }: Cards, sessions: Sessions): void {
  api.get("/cards", { schema: { summary: "List the cards", response: responses(pageOf(cardSchema)) } }, async () => ({
    data: [...library.cards].map(([key, { card }]) => ({ id: `card/${key}`, ...card })),
    has_more: false,
  }));

  api.post(
    "/cards/validate",
    {
      schema: {
        summary: "Validate a card, given as text or as an object",
        body: z.object({ card: z.union([z.string(), z.looseObject({})]) }),
        response: responses(z.object({ valid: z.boolean(), errors: problems, warnings: problems })),
      },
    },
    async ({ body, caller }) => {
      const { errors, warnings } = await compileApart(body.card, caller.name);
      return { valid: errors.length === 0, errors, warnings };
    },
  );

  api.get(
    "/nodes",
    { schema: { summary: "List who can take a card's steps", response: responses(pageOf(nodeSchema)) } },
    async ({ caller }) => ({
      data: await registry.nodes(caller.name),
      has_more: false,
    }),
  );

  api.get(
    "/sessions/:id/processes",
    {
      schema: {
        summary: "List a card's processes, parents first",
        params: sessionParams,
        response: responses(pageOf(processSchema)),
      },
    },
    async ({ params, caller }) => {
      return { data: processesIn(await sessions.log(params.id, caller)), has_more: false };
    },
  );

  api.post(
    "/sessions/:id/retry",
    {
      schema: {
        summary: "Reopen a failed or stopped card at the steps where it ended; this runs no step",
        params: sessionParams,
        response: responses(sessionSchema),
      },
    },
    async ({ params, caller }) => (await sessions.working(params.id, caller, retry)).session,
  );

  api.post(
    "/sessions/:id/signals/:name",
    {
      bodyLimit: MAX_SIGNAL_BYTES,
      schema: {
        summary: "Send a signal. Its body is the output of the `wait` that takes it, now or later",
        params: sessionParams.extend({ name: z.string().min(1) }),
        body: z.unknown().optional(),
        response: responses(sessionSchema),
      },
    },
    ({ params, caller, body }) => sessions.signal(params.id, caller, params.name, body ?? null),
  );
}
