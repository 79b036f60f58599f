import { z } from "zod";
import {
  landedSchema,
  proofSchema,
  prove,
  reviewOf,
  reviewSchema,
  type Sessions,
  sessionSchema,
  sinceLastReview,
  sinceLastSchema,
} from "../../src/sessions/index.ts";
import { type Api, sessionParams as params, responses } from "../http/api.ts";

/** Text that goes to git, which cannot take NUL. */
const gitText = z.string().regex(/^[^\0]+$/, { error: "expected text, with no NUL", abort: true });

// Strict, because a misspelt `paths` or `branch` would commit more, or elsewhere, than was meant.
const selectionSchema = z.strictObject({
  review_id: z.string().max(100),
  paths: z.array(gitText).min(1).nullish().describe("Only these files; the rest stay as a draft"),
  hunks: z.array(z.string().max(100)).min(1).nullish().describe("Only the hunks with these ids, and any `paths`"),
});

const approvalSchema = selectionSchema
  .extend({
    message: z.string().trim().max(20_000).pipe(gitText).nullish(),
    branch: gitText.max(200).nullish().describe("Commit to this new branch, and leave the working tree alone"),
    follow: z.boolean().nullish().describe("With `branch`: the session stays on it, and later approvals add to it"),
    apply: z.boolean().nullish().describe("Change the working tree, and commit nothing"),
    push: z
      .boolean()
      .nullish()
      .describe("Push the branch, naming one if need be. The session then stays on it, and goes on pushing"),
    pull_request: z.boolean().nullish().describe("Push, and open a pull request unless the branch has one"),
    require_verified: z.boolean().nullish().describe("Refuse unless the check has passed on exactly this selection"),
    require_evidence: z.boolean().nullish().describe("Refuse if the check passes only because tests were changed"),
  })
  .refine(({ apply, branch }) => !(apply && branch), "`apply` commits nothing, so it cannot go with `branch`")
  .refine((it) => !(it.apply && (it.push || it.pull_request)), "`apply` commits nothing, so there is nothing to push")
  .refine((it) => !(it.pull_request && it.push === false), "a `pull_request` needs its branch pushed");

export function reviewRoutes(api: Api, sessions: Sessions): void {
  const { services } = sessions;

  api.get(
    "/sessions/:id/review",
    { schema: { summary: "Read the open review, or the changes so far", params, response: responses(reviewSchema) } },
    async ({ params, caller }) => {
      const row = await sessions.row(params.id, caller);
      return sessions.reading(caller, () => reviewOf(services, row));
    },
  );

  api.get(
    "/sessions/:id/review/since-last",
    {
      schema: { summary: "Read what has changed since the last review", params, response: responses(sinceLastSchema) },
    },
    async ({ params, caller }) => {
      const row = await sessions.row(params.id, caller);
      return sessions.reading(caller, () => sinceLastReview(services, row));
    },
  );

  api.post(
    "/sessions/:id/review/check",
    {
      schema: {
        summary: "Run the check on what an approval would take, and gather its evidence",
        params,
        body: selectionSchema,
        response: responses(proofSchema),
      },
    },
    async ({ params, caller, body: { review_id, paths, hunks } }) => {
      const selection = { paths: paths ?? undefined, hunks: hunks ?? undefined };
      return (await sessions.working(params.id, caller, (lease) => prove(services, lease, review_id, selection)))
        .result;
    },
  );

  api.post(
    "/sessions/:id/review/approve",
    {
      schema: {
        summary: "Approve a review; repeating it returns the same commit",
        params,
        body: approvalSchema,
        response: responses(landedSchema.extend({ session: sessionSchema })),
      },
    },
    async ({ params, caller, body }) => {
      const { result, session } = await sessions.decide(
        params.id,
        caller,
        body.review_id,
        { decision: "approve" },
        {
          message: body.message ?? undefined,
          paths: body.paths ?? undefined,
          hunks: body.hunks ?? undefined,
          branch: body.branch ?? undefined,
          follow: body.follow ?? undefined,
          apply: body.apply ?? undefined,
          push: body.push ?? undefined,
          pullRequest: body.pull_request ?? undefined,
          requireVerified: body.require_verified ?? undefined,
          requireEvidence: body.require_evidence ?? undefined,
        },
      );
      return { commit: null, branch: null, ...result, session };
    },
  );

  api.post(
    "/sessions/:id/review/reject",
    {
      schema: {
        summary: "Discard the changes, and have the agent try another way",
        params,
        body: z.object({ review_id: z.string().max(100).nullish(), feedback: z.string().trim().nullish() }).nullish(),
        response: responses(z.object({ session: sessionSchema })),
      },
    },
    async ({ params, caller, body }) => {
      const answer = { decision: "reject", text: body?.feedback || undefined } as const;
      const { session } = await sessions.decide(params.id, caller, body?.review_id ?? undefined, answer);
      return { session };
    },
  );
}
