import { z } from "zod";
import { Failure } from "../src/lib/failure.ts";
import {
  deleteTemplate,
  listTemplates,
  MAX_DESCRIPTION_CHARS,
  planThatWorked,
  saveTemplate,
  templateSchema,
} from "../src/programs/team/planning/templates.ts";
import type { Sessions } from "../src/sessions/index.ts";
import { type Api, pageOf, responses, sessionParams } from "./http/api.ts";

const name = z.string().regex(/^[\w-]{1,64}$/, "Use up to 64 letters, digits, _ and -");

export function templateRoutes(api: Api, sessions: Sessions): void {
  const { database } = sessions.services;

  api.post(
    "/sessions/:id/template",
    {
      schema: {
        summary: "Save a team session's plan as a template",
        params: sessionParams,
        body: z.strictObject({ name, description: z.string().trim().min(1).max(MAX_DESCRIPTION_CHARS).optional() }),
        response: responses(templateSchema),
      },
    },
    async ({ params, body, caller }) => {
      const { key } = await sessions.row(params.id, caller);
      const plan = await sessions.reading(caller, (sql) => planThatWorked(sql, key));
      return saveTemplate(database, caller.name, plan, body);
    },
  );

  api.get(
    "/templates",
    { schema: { summary: "List this key's templates", response: responses(pageOf(templateSchema)) } },
    async ({ caller }) => ({ data: await listTemplates(database, caller.name), has_more: false }),
  );

  const response = responses(z.object({ name: z.string(), deleted: z.boolean() }));
  api.delete(
    "/templates/:name",
    { schema: { summary: "Delete a template", params: z.object({ name }), response } },
    async ({ caller, params }) => {
      if (!(await deleteTemplate(database, caller.name, params.name))) {
        throw new Failure("not_found", `This key has no template ${params.name}.`);
      }
      return { name: params.name, deleted: true };
    },
  );
}
