import { mkdir } from "node:fs/promises";
import { createLogger } from "../../app.ts";
import type { Config, Flags } from "../../config/config.ts";
import { Failure, messageOf } from "../../lib/failure.ts";
import { newId } from "../../lib/ids.ts";
import { Prompts } from "../../lib/prompts.ts";
import { inert } from "../../lib/showing/inert.ts";
import { listed } from "../../lib/text.ts";
import { loadAgents } from "../../programs/agent/files/files.ts";
import { openDatabase } from "../../storage/open.ts";
import { openRedis } from "../../storage/redis.ts";
import {
  type ActionResult,
  looksSecret,
  type Workspace,
  type WorkspaceInfo,
  Workspaces,
} from "../../workspace/index.ts";
import { describe, noSandbox } from "../banner.ts";
import { trustedConfig } from "../trust.ts";
import { type Finding, probeModels } from "./probe.ts";

const MARKS = { ok: "✓", warning: "!", error: "✗" };

/** Tries each thing that Baton depends on. The exit code is 1 if any of them would stop it from working. */
export async function doctor(flags: Flags): Promise<void> {
  let config: Config | undefined;
  await report("config", async () => {
    config = await trustedConfig(flags);
    await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
    const { agents, warnings } = loadAgents(config, new Prompts(config.promptsDir));
    const doubts = [...config.warnings, ...warnings].map((text): Finding => ["warning", text]);
    return [["ok", `agents: ${agents.map(({ id }) => id).join(", ")}; data in ${config.dataDir}`], ...doubts];
  });
  for (const [name, check] of Object.entries(CHECKS)) {
    const loaded = config;
    if (loaded) await report(name, () => check(loaded));
  }
}

async function report(name: string, check: () => Promise<Finding[]>): Promise<void> {
  const findings = await check().catch((error: unknown): Finding[] => [["error", messageOf(error)]]);
  for (const [level, text] of findings) {
    console.log(`${MARKS[level]} ${name.padEnd(10)} ${inert(text)}`);
    if (level === "error") process.exitCode = 1;
  }
}

const MAX_SHOWN_LINES = 15;

/** Takes a real checkout and runs a command in it, which exercises git and the sandbox together; and then the check. */
async function tryWorkspace(name: string, workspace: Workspace, timeoutSeconds: number): Promise<Finding[]> {
  const [info, id] = [await workspace.info(), newId("doctor-")];
  try {
    const checkout = await workspace.open(id);
    const run = (command: string): Promise<ActionResult> =>
      workspace.act(checkout, { kind: "shell", command, timeoutSeconds });
    const git = await run("git --version");
    const findings: Finding[] = [
      [git.ok ? "ok" : "error", `${name}: ${info.git ?? info.path}; ${describe(info)}; ${git.output.trim()}`],
    ];
    if (info.sandbox === "unavailable") findings.push(["warning", noSandbox(info)]);
    const check = info.check === null ? undefined : await run(info.check);
    if (check?.ok) findings.push(["ok", `${name}: the check passes on the untouched checkout`]);
    else if (check) {
      const lines = inert(check.output)
        .trimEnd()
        .split("\n")
        .slice(-MAX_SHOWN_LINES)
        .map((line) => `\n    ${line}`);
      const { absent = [] } = (await workspace.overview()) ?? {};
      const advice = adviceOnCheck(info, absent);
      findings.push([
        "warning",
        `${name}: the check fails on the untouched checkout, with exit code ${check.exitCode}. ${advice}${lines.join("")}`,
      ]);
    }
    return findings;
  } finally {
    await workspace.release(id);
  }
}

/** The ways in which a checkout differs from the user's folder, each with its cure. */
function adviceOnCheck({ sandbox }: WorkspaceInfo, absent: string[]): string {
  const [plain, secret] = [absent.filter((path) => !looksSecret(path)), absent.filter(looksSecret)];
  const sentences = [
    "If it passes in your own shell, the checkout differs, and no review will be verified.",
    sandbox === "on"
      ? "If it needs files outside the repository, list their folder under the workspace's `toolchains`, which commands can read."
      : "The checkout is in another folder, so name any file outside the repository by its absolute path.",
    plain.length > 0 && `It lacks these ignored files, which \`lend\` can give it: ${listed(plain)}.`,
    secret.length > 0 &&
      `It lacks ${listed(secret)}, which may hold secrets. The agent, and so the model's provider, can read whatever you \`lend\`, so rather put test values in the workspace's \`env\`.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

const CHECKS: Record<string, (config: Config) => Promise<Finding[]>> = {
  async workspace(config) {
    const findings: Finding[] = [];
    for (const [name, workspace] of (await Workspaces.open(config.workspaces, config)).all()) {
      const failed = (error: unknown): Finding[] => [["error", `${name}: ${messageOf(error)}`]];
      findings.push(...(await tryWorkspace(name, workspace, config.sessions.review.checkTimeoutSeconds).catch(failed)));
    }
    return findings;
  },

  async database(config) {
    try {
      const database = await openDatabase(config, createLogger("silent"));
      const [row] = await database
        .query<{ server_version: string }>("show server_version")
        .finally(() => database.close());
      return [["ok", `${database.embedded ? "embedded " : ""}Postgres ${row?.server_version}; the schema is current`]];
    } catch (error) {
      if (!(error instanceof Failure && error.code === "database_locked")) throw error;
      return [["warning", "not checked: a running Baton is using the embedded database"]];
    }
  },

  async redis({ redisUrl }) {
    if (!redisUrl) return [];
    const redis = await openRedis(redisUrl, createLogger("silent"));
    const { connected } = redis;
    redis.close();
    const where = new URL(redisUrl).host;
    return [connected ? ["ok", where] : ["error", `${where} cannot be reached. Start it, or correct BATON_REDIS_URL.`]];
  },

  async mindbus({ mindBus }) {
    if (!mindBus) return [];
    const { probeBroker } = await import("../../programs/mindbus/probe.ts");
    return [["ok", await probeBroker(mindBus)]];
  },

  model: probeModels,
};
