import { z } from "zod";
import { Failure } from "../../lib/failure.ts";
import { neverEmpty } from "../../lib/reading/spelling.ts";
import { attemptsSchema } from "../../sessions/index.ts";
import { bash, fileEditor } from "../../tools/index.ts";
import { type Grants, isGranted, translate } from "./grants.ts";

const RESERVED_IDS = ["utility", "assistant", "team", "card"];
const MAX_SECONDS = 2_000_000;
const MAX_SCRATCHPAD_CHARS = 1_000_000;

/** Limits that are in the wrong place, or under another product's name. Passing over them would lift them. */
const misplaced = z
  .never({ error: "limit tools with `execution.allowed_tools` and `execution.blocked_tools`" })
  .optional();
const otherNames = { disallowed_tools: misplaced, denied_tools: misplaced, exclude_tools: misplaced };

/** Version 1.0 of the agent format, with defaults for what real files leave out, and Baton's additions. */
export const agentFileSchema = z.object({
  id: z
    .string()
    .trim()
    .regex(/^\w[\w.-]{0,63}$/, "an id is 1 to 64 letters, digits and _ . -")
    .refine((id) => !RESERVED_IDS.includes(id), "this id is reserved; choose another"),
  role: z.string().trim().toLowerCase().optional(),
  is_master: z.boolean().optional(),
  prompts: z
    .array(
      z.object({
        type: z.enum(["system"]).default("system"),
        prompt: z.string().default(""),
        template: z.string().optional(),
      }),
    )
    .default([]),
  allowed_tools: misplaced,
  blocked_tools: misplaced,
  ...otherNames,
  model: z.string().default("main"),
  attempts: attemptsSchema.optional(),
  capabilities: z.array(z.string()).default([]),
  priority: z.number().default(0),
  execution: z
    .object({
      allowed_tools: z
        .array(z.string())
        .default(["*"])
        .register(neverEmpty, { cure: 'write [] for no tools, or ["*"] for all' }),
      blocked_tools: z.array(z.string()).default([]),
      max_execution_time_sec: z.number().min(0).max(MAX_SECONDS).default(0),
      max_retries: z.int().min(0).max(100).default(0),
      executor: z.string().optional(),
      ...otherNames,
    })
    .prefault({}),
  scratchpad: z
    .object({
      enabled: z.boolean().default(true),
      max_chars: z.int().positive().max(MAX_SCRATCHPAD_CHARS).default(16_384),
    })
    .prefault({}),
  global_memory: z.boolean().default(false),
  can_request_clarification: z.boolean().default(true),
  metadata: z
    .object({ version: z.string(), author: z.string(), created_at: z.string(), description: z.string() })
    .partial()
    .default({}),
});

type Written = z.infer<typeof agentFileSchema>;

/** An agent file with its loose ends tied. */
export interface AgentFile extends Omit<Written, "role" | "is_master"> {
  master: boolean;
  grants: Grants;
}

/** Whether masters, cards and meetings may give it work. Several attempts cost too much to be given just any task. */
export function isTeamMember({ master, attempts, capabilities }: AgentFile): boolean {
  return !master && (attempts === undefined || capabilities.length > 0);
}

/** Throws where the file contradicts itself, and warns where it only means less than it seems to. */
export function interpret({ role, is_master, ...file }: Written, warn: (text: string) => void): AgentFile {
  const master = isMaster(role, is_master, warn);
  const allowed = translate(file.execution.allowed_tools, "allowed_tools", warn);
  const blocked = translate(file.execution.blocked_tools, "blocked_tools", warn);
  const written = { allowed, blocked };

  if (master && blocked.includes("delegate"))
    throw contradiction("`execution.blocked_tools` blocks delegation, which every master has");
  if (master && file.execution.executor)
    throw contradiction("`execution.executor` cannot delegate, so it cannot run a master");
  if (!master && allowed.includes("delegate")) warn("`execution.allowed_tools`: only a master can delegate.");
  if (!file.global_memory && allowed.some((glob) => glob.startsWith("memory"))) {
    warn("`execution.allowed_tools`: memory is off, because `global_memory` is false.");
  }
  if (blocked.includes(`${fileEditor.name}:create`) && isGranted(written, bash.name)) {
    warn("`execution.blocked_tools` blocks writing files, but the shell can still write them. Block it too.");
  }

  // These follow their own fields, whatever the list of allowed tools says.
  const switches = {
    delegate: master,
    scratchpad: file.scratchpad.enabled,
    memory: file.global_memory,
    ask_user: file.can_request_clarification,
  };
  const [on, off] = [true, false].map((state) =>
    Object.entries(switches).flatMap(([tool, it]) => (it === state ? [tool] : [])),
  );
  return { ...file, master, grants: { allowed: [...allowed, ...(on ?? [])], blocked: [...blocked, ...(off ?? [])] } };
}

function isMaster(role: string | undefined, flag: boolean | undefined, warn: (text: string) => void): boolean {
  const folded = role?.replace(/[\s_-]/g, "");
  const byRole = folded === "master" ? true : folded === "subagent" ? false : undefined;
  if (byRole !== undefined && flag !== undefined && byRole !== flag)
    throw contradiction(`\`role\` is ${role}, but \`is_master\` is ${flag}`);
  const master = flag ?? byRole ?? (folded === "coordinator" || folded === "orchestrator");
  if (role && byRole === undefined) warn(`\`role\`: "${role}" is read as ${master ? "master" : "sub_agent"}.`);
  return master;
}

function contradiction(text: string): Failure {
  return new Failure("bad_agent", `${text}.`);
}
