import { z } from "zod";
import { seconds, variableName } from "../lib/reading/document.ts";
import { processEnv } from "./fields.ts";

const toolNames = z.array(z.string());
const unused = z.unknown().optional();

/** One server, in Baton's words or in those of the other programs that read `mcpServers`. */
export const mcpServerSchema = z.object({
  disabled: z.boolean().default(false),
  enabled: z.boolean().default(true),
  type: z.string().optional(),
  transport: z.string().optional(),
  transport_type: z.string().optional(),

  command: z.string().optional(),
  args: z.array(z.string()).default([]),
  cwd: z.string().optional(),
  ...processEnv,
  env_file: z.string().optional(),

  // These are checked as URLs once their variables are filled in.
  url: z.string().optional(),
  http_url: z.string().optional(),
  server_url: z.string().optional(),
  headers: z.record(z.string(), z.string()).default({}),
  token_env: variableName.optional(),

  timeout_seconds: seconds.optional(),
  timeout: z.number().min(0).optional(),

  include_tools: toolNames.optional(),
  enabled_tools: toolNames.optional(),
  tools: toolNames.optional(),
  exclude_tools: toolNames.default([]),
  disabled_tools: toolNames.default([]),

  // These are known only so that Baton can say what it does without them.
  auto_approve: unused,
  always_allow: unused,
  trust: unused,
  oauth: unused,
  auth: unused,
  headers_helper: unused,
  sandbox_enabled: z.boolean().optional(),
  description: unused,
});

export type McpEntry = z.infer<typeof mcpServerSchema>;

export function isSwitchedOn({ enabled, disabled }: McpEntry): boolean {
  return enabled && !disabled;
}
