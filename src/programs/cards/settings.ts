import { z } from "zod";
import { seconds } from "../../lib/reading/document.ts";
import { DEFAULT_LIMITS, type Limits } from "./compile/graph.ts";

const count = z.int().positive();

/** `cards` in baton.yaml. */
export const cardSettingsSchema = z.object({
  max_depth: count.default(DEFAULT_LIMITS.maxDepth),
  max_total_steps: count.default(DEFAULT_LIMITS.maxTotalSteps),
  max_total_processes: count.default(DEFAULT_LIMITS.maxProcesses),
  max_children_per_process: count.default(DEFAULT_LIMITS.maxChildren),
  rate_limits: z
    .object({
      max_commands_per_second: count,
      max_processes_per_minute: count,
      max_steps_per_minute: count,
      max_subprocess_spawns_per_minute: count,
    })
    .partial()
    .prefault({}),
  circuit_breaker: z
    .object({
      failure_threshold: count.default(3),
      recovery_timeout_seconds: seconds.default(60),
      max_recovery_timeout_seconds: seconds.default(3_600),
      backoff_multiplier: z.number().min(1).default(2),
    })
    .prefault({}),
});

export type CardSettings = z.infer<typeof cardSettingsSchema> & { dir?: string; plugins: string[] };

export function limitsIn(settings: CardSettings): Limits {
  const { max_depth: maxDepth, max_total_steps: maxTotalSteps, max_total_processes: maxProcesses } = settings;
  return { maxDepth, maxTotalSteps, maxProcesses, maxChildren: settings.max_children_per_process };
}
