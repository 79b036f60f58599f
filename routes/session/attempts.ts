import { z } from "zod";
import { attemptsIn, choose, roundViewSchema } from "../../src/programs/attempts/choice.ts";
import { type Sessions, sessionSchema } from "../../src/sessions/index.ts";
import { type Api, responses, sessionParams } from "../http/api.ts";

export function attemptRoutes(api: Api, sessions: Sessions): void {
  api.get(
    "/sessions/:id/attempts",
    {
      schema: {
        summary: "List a round of attempts, best first",
        params: sessionParams,
        querystring: z.object({ round: z.coerce.number().int().min(1).optional().describe("By default, the latest") }),
        response: responses(roundViewSchema),
      },
    },
    async ({ params, query, caller }) => {
      const [row, log] = [await sessions.row(params.id, caller), await sessions.log(params.id, caller)];
      return sessions.reading(caller, () => attemptsIn(sessions.services, log, row, query.round));
    },
  );

  api.post(
    "/sessions/:id/attempts/:attempt/choose",
    {
      schema: {
        summary: "Go on with another attempt, and open its review",
        params: sessionParams.extend({ attempt: z.string().max(100).describe("Its `id`, or its `number`") }),
        response: responses(z.object({ session: sessionSchema })),
      },
    },
    async ({ params, caller }) => {
      const { session } = await sessions.working(params.id, caller, async (lease) => {
        const { step } = lease.state;
        await choose(sessions, lease, params.attempt);
        await sessions.run(lease, () => lease.state.step === step);
      });
      return { session };
    },
  );
}
