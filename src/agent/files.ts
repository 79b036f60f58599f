import { readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readDocument } from "../config/document.ts";
import { Failure } from "../failure.ts";
import { shipped } from "../package.ts";

const agentFile = z.object({
  id: z.string().regex(/^\w[\w.-]{0,63}$/, "an id is 1 to 64 letters, digits and _ . -"),
  prompts: z
    .array(
      z.object({
        type: z.enum(["system"]).default("system"),
        prompt: z.string().default(""),
        template: z.string().optional(),
      }),
    )
    .default([]),
  model: z.string().default("main"),
  execution: z.object({ allowed_tools: z.array(z.string()).default(["*"]) }).prefault({}),
  can_request_clarification: z.boolean().default(true),
  metadata: z.object({ description: z.string().default("") }).prefault({}),
});

export type AgentFile = z.infer<typeof agentFile>;

/** The built-in agents with the user's over them. A broken file is reported, and costs only its own agent. */
export function loadAgents(userDir: string | undefined): { agents: AgentFile[]; warnings: string[] } {
  const agents = new Map<string, AgentFile>();
  const warnings: string[] = [];
  for (const file of [shipped("agents"), userDir].flatMap(jsonFilesIn)) {
    try {
      const { value: agent, warnings: more } = readDocument(file, agentFile);
      warnings.push(...more);
      if (agents.has(agent.id)) warnings.push(`${file} replaces the agent \`${agent.id}\`.`);
      agents.set(agent.id, agent);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      warnings.push(`An agent was not loaded. ${error.message}`);
    }
  }
  return { agents: [...agents.values()], warnings };
}

function jsonFilesIn(dir: string | undefined): string[] {
  if (!dir) return [];
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => /\.json$/i.test(name))
    .sort()
    .map((name) => join(dir, name));
}
