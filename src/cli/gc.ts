import { openBaton } from "../app.ts";
import type { Config, Flags } from "../config/config.ts";
import { Failure, isFailure } from "../lib/failure.ts";
import { inert } from "../lib/showing/inert.ts";
import type { GcReport } from "../sessions/index.ts";
import { clientOf } from "./connect.ts";
import { trustedConfig } from "./trust.ts";

export interface GcFlags extends Flags {
  json?: boolean;
}

/** `baton gc`. It exits with 1 if a workspace could not be pruned. */
export async function gc(flags: GcFlags): Promise<void> {
  const config = await trustedConfig(flags, { ...process.env, BATON_LOG_LEVEL: "error" });
  for (const warning of config.warnings) console.error(`! ${inert(warning)}`);
  const report = await inProcess(config).catch((error: unknown) => {
    if (!isFailure(error, "database_locked")) throw error;
    return throughServer(config);
  });
  console.log(flags.json ? JSON.stringify(report) : inert(linesOf(report).join("\n")));
  if (report.workspaces.some((it) => "error" in it)) process.exitCode = 1;
}

async function inProcess(config: Config): Promise<GcReport> {
  const baton = await openBaton({ ...config, workers: 0, mindBus: undefined });
  return baton.upkeep.tidy({ force: true }).finally(baton.close);
}

/** One process holds an embedded database, so that one is asked to do the work. */
async function throughServer(config: Config): Promise<GcReport> {
  const held = `Another Baton has the database in ${config.dataDir}`;
  const cure = "Give this command its --port and BATON_API_KEY, or stop it.";
  const client = await clientOf(config);
  if (!client) throw new Failure("database_locked", `${held}. ${cure}`);
  return client.gc().catch((error: unknown) => {
    if (!isFailure(error, "server_unreachable", "invalid_api_key")) throw error;
    const problem = error.code === "invalid_api_key" ? "the key was refused" : "nothing answers";
    throw new Failure(error.code, `${held}, and ${problem} at ${client.origin}. ${cure}`);
  });
}

function linesOf({ sessions_deleted, checkouts_removed, workspaces }: GcReport): string[] {
  return [
    `Idle sessions deleted: ${sessions_deleted}. Idle checkouts removed: ${checkouts_removed}.`,
    ...workspaces.map((it) => {
      if ("error" in it) return `Workspace ${it.workspace}: not pruned. ${it.error}`;
      const freed = it.after < it.before ? sizeOf(it.before - it.after) : "nothing";
      return `Workspace ${it.workspace} (${it.path}): freed ${freed}; its store holds ${sizeOf(it.after)}.`;
    }),
  ];
}

function sizeOf(bytes: number): string {
  if (bytes < 1e3) return `${bytes} bytes`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
