import { z } from "zod";
import { statusSchema, Tasks, taskSchema, userIdOf } from "../src/programs/assistant/tasks.ts";
import { userSchema } from "../src/protocols/chat/request.ts";
import type { Sql } from "../src/storage/database.ts";
import { type Api, pageOf, responses } from "./http/api.ts";

const querystring = z.object({
  user: userSchema.optional().describe("As in the completion requests that made the tasks"),
  status: z.enum([...statusSchema.options, "all"]).default("all"),
  q: z.string().max(500).optional().describe("Words that the title must have, in any form"),
  after: z.coerce.number().int().min(0).optional().describe("A task's id"),
  limit: z.coerce.number().int().min(1).max(200).default(50),
});

export function taskRoutes(api: Api, sql: Sql): void {
  const response = responses(pageOf(taskSchema));
  api.get(
    "/tasks",
    { schema: { summary: "List one user's tasks, oldest first", querystring, response } },
    async ({ caller, query: { user, status, q, after, limit } }) => {
      const { tasks, total } = await new Tasks(sql, userIdOf(caller.name, user)).find(
        { status: status === "all" ? undefined : status, query: q, after },
        limit,
      );
      return { data: tasks, has_more: total > tasks.length };
    },
  );
}
