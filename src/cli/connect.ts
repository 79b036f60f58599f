import { existsSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { apiKeyFile, storedApiKey } from "../config/api-key.ts";
import type { Config, Flags } from "../config/config.ts";
import { Failure } from "../lib/failure.ts";
import {
  bareUrl,
  DEFAULT_WORKSPACE,
  findRepository,
  folderNameOf,
  openRepository,
  requireBranchName,
  requireUnusedBranch,
  type WorkspaceView,
} from "../workspace/index.ts";
import { safeguardsLost } from "./safeguards.ts";
import { BatonClient } from "./terminal/client.ts";
import { trustedConfig } from "./trust.ts";

const PROBE_MS = 2_000;

export interface ConnectFlags extends Flags {
  url?: string;
  check?: string;
  session?: string;
  continue?: boolean;
  branch?: string;
  json?: boolean;
}

export interface Connection {
  client: BatonClient;
  workspace: WorkspaceView;
  warnings: string[];
  /** The server is another process, which finishes a step even if this one ends. */
  elsewhere: boolean;
  close(): Promise<void>;
}

/** Gives the check for a folder whose settings name none, if there is to be one. */
export type CheckOffer = (folder: string, dataDir: string) => Promise<string | undefined>;

type Warn = (text: string) => void;

/** Each server that may have this repository's sessions, opened as it is reached: a running one, then those in this process. */
export async function* connections(
  flags: ConnectFlags,
  offer?: CheckOffer,
  warn: Warn = () => {},
): AsyncIterable<Connection | "locked"> {
  const config = await trustedConfig(flags, { BATON_LOG_LEVEL: "error", ...process.env });
  const url = flags.url ?? (process.env.BATON_URL?.trim() || undefined);
  if (url) return yield await named(url, config, flags);

  const repository = await repositoryOf(config);
  if (!repository)
    throw new Failure("not_a_repository", "This is no git repository. Run `git init`, or name one with --workspace.");
  if (flags.branch !== undefined && existsSync(repository)) await requireNewBranch(repository, flags.branch);
  const server = await running(config, repository, flags.check, warn);
  if (server) yield server;

  const own = config.workspaces[DEFAULT_WORKSPACE];
  const isUnchecked = own && !("url" in own) && !own.git && !own.check && !server;
  const check = flags.check ?? (isUnchecked ? await offer?.(own.path ?? repository, config.dataDir) : undefined);
  const usual = await inProcess(config, check).catch(unlessCode("database_locked"));
  if (usual || !server) yield usual ?? "locked";
  // One process holds an embedded database, so each repository has a spare for when the usual one is taken.
  const spare = join(config.dataDir, "runs", folderNameOf(repository));
  if ((flags.session || flags.continue) && !existsSync(spare)) return;
  const opening = inProcess({ ...config, dataDir: spare }, check);
  yield (await (flags.continue ? opening.catch(unlessCode("database_locked")) : opening)) ?? "locked";
}

/** A server for this repository, and for the session if one is named. */
export async function connect(flags: ConnectFlags, offer?: CheckOffer): Promise<Connection> {
  const passedOver: string[] = [];
  for await (const connection of connections(flags, offer, (warning) => passedOver.push(warning))) {
    if (connection === "locked") continue;
    connection.warnings = [...connection.warnings, ...passedOver];
    if (!flags.session) return connection;
    const session = await connection.client.session(flags.session).catch(unlessCode("session_not_found"));
    if (session?.workspace === connection.workspace.name) return connection;
    const home = session && (await connection.client.workspaces()).find(({ name }) => name === session.workspace);
    await connection.close();
    if (!session) continue;
    const where = home?.path ?? `the workspace ${session.workspace}`;
    throw new Failure("invalid_request", `Session ${session.id} belongs to ${where}. Run the command there.`);
  }
  const cure = "If a server has it, name that with --url; a server's own check cannot be replaced with --check.";
  throw new Failure("session_not_found", [`Found no session ${flags.session}.`, ...passedOver, cure].join(" "));
}

/** Approval checks this too, but only after all the work. */
async function requireNewBranch(path: string, branch: string): Promise<void> {
  const repository = await openRepository(path);
  await requireBranchName(repository, branch);
  await requireUnusedBranch(repository, branch);
}

function unlessCode(code: string): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof Failure && error.code === code) return undefined;
    throw error;
  };
}

async function repositoryOf({ workspaces, cwd }: Config): Promise<string | undefined> {
  const workspace = workspaces[DEFAULT_WORKSPACE];
  if (workspace && "url" in workspace) return workspace.url;
  if (workspace?.git) return workspace.git;
  const folder = workspace?.path ?? cwd;
  return (existsSync(folder) && (await findRepository(folder))) || undefined;
}

function holds({ git, path }: WorkspaceView, repository = ""): boolean {
  return git === undefined ? path === repository : bareUrl(git) === bareUrl(repository);
}

/** A repository that matches one of a server's patterns is not listed until it has been used. The server says if it does not. */
function matching(name: string | undefined): WorkspaceView | undefined {
  return name?.includes("/") && !existsSync(name)
    ? { name, reachable: true, path: null, check: null, sandbox: null }
    : undefined;
}

async function keyOf({ apiKey, dataDir }: Config): Promise<string | undefined> {
  return apiKey ?? (existsSync(apiKeyFile(dataDir)) ? storedApiKey(dataDir) : undefined);
}

function elsewhere(client: BatonClient, workspace: WorkspaceView): Connection {
  return { client, workspace, warnings: [], elsewhere: true, close: async () => {} };
}

async function named(url: string, config: Config, flags: ConnectFlags): Promise<Connection> {
  const key = await keyOf(config);
  if (!key) throw new Failure("invalid_api_key", "Set BATON_API_KEY to the server's key.");
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new Failure("bad_config", "--url: expected an http:// or https:// URL.");
  const client = new BatonClient(url.replace(/(\/v1)?\/*$/, ""), key);
  const all = await client.workspaces();
  const name = flags.session ? (await client.session(flags.session)).workspace : flags.workspace;
  const repository = await repositoryOf(config);
  const workspace = all.find((it) => it.name === name) ?? all.find((it) => holds(it, repository)) ?? matching(name);
  if (!workspace) {
    const names = all.map((it) => it.name).join(", ");
    throw new Failure(
      "workspace_not_found",
      `This repository is none of that server's workspaces. Choose with --workspace: ${names}.`,
    );
  }
  if (flags.check !== undefined && flags.check !== workspace.check) {
    throw new Failure("bad_config", "A server runs only the check in its own baton.yaml. Drop --check, or drop --url.");
  }
  const warnings = holds(workspace, repository)
    ? []
    : [`Working in ${workspace.git ?? workspace.path ?? workspace.name} at ${url}.`];
  const lost = safeguardsLost(config, flags.check, workspace);
  if (lost) warnings.push(`The server at ${url} has its own settings, so this run goes WITHOUT ${lost}.`);
  return { ...elsewhere(client, workspace), warnings: [...config.warnings, ...warnings] };
}

/** A client for the configured address, where a server may be running. */
export async function clientOf(config: Config): Promise<BatonClient | undefined> {
  const key = await keyOf(config);
  if (!key || config.port === 0) return undefined;
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[config.host] ?? config.host;
  return new BatonClient(`http://${host.includes(":") ? `[${host}]` : host}:${config.port}`, key);
}

/** The server at the configured address, if it serves this repository with all of this run's safeguards. */
async function running(
  config: Config,
  repository: string,
  check: string | undefined,
  warn: Warn,
): Promise<Connection | undefined> {
  const client = await clientOf(config);
  if (!client) return undefined;
  const all = await client.workspaces(PROBE_MS).catch(() => []);
  const own = config.workspaces[DEFAULT_WORKSPACE];
  const folder = own && "path" in own && own.path ? relative(repository, realpathSync(own.path)) : undefined;
  const here = all.filter((it) => holds(it, repository) && (it.folder ?? "") === (folder ?? it.folder ?? ""));
  const losses = here.map((it) => safeguardsLost(config, check, it));
  const workspace = here[losses.indexOf("")];
  if (!workspace && losses[0])
    warn(`The server at ${client.origin} is not used, since it would not keep ${losses[0]}.`);
  return workspace && { ...elsewhere(client, workspace), warnings: config.warnings };
}

async function inProcess(given: Config, check: string | undefined): Promise<Connection> {
  const own = given.workspaces[DEFAULT_WORKSPACE];
  if (!own || (check !== undefined && "url" in own)) {
    throw new Failure("bad_config", "A workspace on another machine runs only its own check. Drop --check.");
  }
  const apiKey = crypto.randomUUID();
  const workspaces = { ...given.workspaces, [DEFAULT_WORKSPACE]: check === undefined ? own : { ...own, check } };
  // No workers: other sessions on the queue may be another repository's.
  const config = { ...given, workspaces, apiKey, host: "127.0.0.1", port: 0, workers: 0, shutdownMs: 0 };
  const baton = await (await import("../app.ts")).openBaton(config);
  const client = new BatonClient(await baton.listen(), apiKey);
  const workspace = (await client.workspaces()).find(({ name }) => name === DEFAULT_WORKSPACE);
  if (!workspace) throw new Error("the server has no default workspace");
  return { client, workspace, warnings: baton.warnings, elsewhere: false, close: baton.close };
}
