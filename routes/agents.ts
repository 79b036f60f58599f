import { z } from "zod";
import { Failure } from "../src/lib/failure.ts";
import type { AgentFile } from "../src/programs/agent/format.ts";
import { attemptsSchema } from "../src/sessions/index.ts";
import type { Sql } from "../src/storage/database.ts";
import { forgetMemory, listMemories, memorySchema } from "../src/tools/index.ts";
import { type Api, pageOf, responses } from "./http/api.ts";

const agentSchema = z.object({
  id: z.string(),
  role: z.enum(["master", "sub_agent"]),
  is_master: z.boolean(),
  model: z.string(),
  attempts: attemptsSchema.optional(),
  capabilities: z.array(z.string()),
  priority: z.number(),
  execution: z.object({
    allowed_tools: z.array(z.string()),
    blocked_tools: z.array(z.string()),
    max_execution_time_sec: z.number(),
    max_retries: z.int(),
    executor: z.string().optional(),
  }),
  scratchpad: z.object({ enabled: z.boolean(), max_chars: z.int() }),
  global_memory: z.boolean(),
  can_request_clarification: z.boolean(),
  metadata: z.record(z.string(), z.string()),
});

const memoryId = z.string().regex(/^\w+$/);

export function agentRoutes(api: Api, agents: readonly AgentFile[], sql: Sql): void {
  const data = agents.map((agent) => ({
    ...agent,
    role: agent.master ? ("master" as const) : ("sub_agent" as const),
    is_master: agent.master,
  }));
  api.get(
    "/agents",
    { schema: { summary: "List the agents, as loaded", response: responses(pageOf(agentSchema)) } },
    async () => ({
      data,
      has_more: false,
    }),
  );

  const querystring = z.object({
    after: memoryId.optional(),
    limit: z.coerce.number().int().min(1).max(200).default(50),
  });
  api.get(
    "/memories",
    {
      schema: {
        summary: "List what agents have saved for this key",
        querystring,
        response: responses(pageOf(memorySchema)),
      },
    },
    ({ caller, query }) => listMemories(sql, caller.name, query.after, query.limit),
  );

  const response = responses(z.object({ id: z.string(), deleted: z.boolean() }));
  api.delete(
    "/memories/:id",
    { schema: { summary: "Forget a memory", params: z.object({ id: memoryId }), response } },
    async ({ caller, params: { id } }) => {
      if (!(await forgetMemory(sql, caller.name, id))) throw new Failure("not_found", `This key has no memory ${id}.`);
      return { id, deleted: true };
    },
  );
}
