import { mkdir } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import pino, { type Logger } from "pino";
import type { Api } from "../routes/http/api.ts";
import { buildServer } from "../routes/server.ts";
import { storedApiKey } from "./config/api-key.ts";
import type { Config } from "./config/config.ts";
import { ADMIN } from "./config/keys.ts";
import { forgetOldReplies } from "./exchange/index.ts";
import { Failure, messageOf } from "./lib/failure.ts";
import { Prompts } from "./lib/prompts.ts";
import { Ticker } from "./lib/timing/ticker.ts";
import { startTracing } from "./lib/tracing.ts";
import { Gateway } from "./models/index.ts";
import { agentProgram } from "./programs/agent/agent.ts";
import { loadAgents } from "./programs/agent/files/files.ts";
import { isTeamMember } from "./programs/agent/format.ts";
import { assistantProgram } from "./programs/assistant/assistant.ts";
import { StateStore } from "./programs/assistant/state/state-store.ts";
import { withAttempts } from "./programs/attempts/attempts.ts";
import { openCards } from "./programs/cards/open.ts";
import { BUS_PREFIX } from "./programs/mindbus/settings.ts";
import { unknownMembers } from "./programs/team/settings.ts";
import { team } from "./programs/team/team.ts";
import { Forges } from "./protocols/forge/forges.ts";
import { forgetOldDeliveries } from "./protocols/forge/threads.ts";
import {
  expireLeases,
  fillListings,
  Metrics,
  type Programs,
  Rest,
  Sessions,
  Turns,
  Upkeep,
  Worker,
} from "./sessions/index.ts";
import type { Database } from "./storage/database.ts";
import { Disk } from "./storage/disk.ts";
import { openDatabase } from "./storage/open.ts";
import { Queue } from "./storage/queue.ts";
import { inProcess } from "./storage/shared.ts";
import { BUILT_IN_TOOLS, McpServers, readCall, toolbox } from "./tools/index.ts";
import { Workspaces } from "./workspace/index.ts";

/** Time for the last frames of finished responses to leave, before their connections are closed. */
const FLUSH_MS = 50;
const CACHES_MS = 600_000;

export interface Baton {
  sessions: Sessions;
  upkeep: Upkeep;
  server: Api;
  /** Whatever is not fatal, and the user should still know. */
  warnings: string[];
  /** Starts serving, and returns the server's origin. */
  listen(): Promise<string>;
  /** Lets the steps under way finish, within the configured time, and frees everything. */
  close(): Promise<void>;
}

export function createLogger(level: string): Logger {
  const redact = ["apiKey", "*.apiKey", "*.authorization", "*.headers.authorization", "*.secret"];
  return pino({ level, redact }, pino.destination(2));
}

/** Parts that a caller brings itself. */
export interface Extras {
  /** Served beside the agents. */
  programs?: Programs;
  /** Already migrated; used instead of the configured one. */
  database?: Database;
}

/** Wires Baton's parts together. */
export async function openBaton(config: Config, extras: Extras = {}): Promise<Baton> {
  const logger = createLogger(config.logLevel);
  await mkdir(config.dataDir, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new Failure(
      "bad_config",
      `Cannot make the data folder: ${messageOf(error)}. Set BATON_DATA_DIR to one that is writable.`,
    );
  });
  const prompts = new Prompts(config.promptsDir);
  const gateway = new Gateway(config.gateway, logger, prompts);
  const workspaces = await Workspaces.open(config.workspaces, config);
  const keys = [
    { name: ADMIN, admin: true, ...config.limits, secret: config.apiKey ?? (await storedApiKey(config.dataDir)) },
    ...config.keys,
  ];

  const disk = new Disk(config.dataDir, logger);
  const database = extras.database ?? (await openDatabase(config, logger, disk));
  const { agents, unavailable, warnings } = loadAgents(config, prompts);
  const mcp = new McpServers(config.mcpServers, logger);
  const { permissions, executors } = config;
  const kit = { prompts, gateway, sql: database, tools: toolbox(BUILT_IN_TOOLS, mcp), permissions, agents, executors };

  if (database.embedded) await expireLeases(database);
  await fillListings(database);
  const queue = await Queue.open(database, logger);
  const shared = config.redisUrl
    ? await (await import("./storage/redis.ts")).openRedis(config.redisUrl, logger)
    : inProcess();
  if (!shared.connected)
    warnings.push("Redis cannot be reached at BATON_REDIS_URL. Baton runs without it, and keeps trying.");
  const bus = config.mindBus && new (await import("./programs/mindbus/mindbus.ts")).MindBus(config.mindBus, database);
  // Cards give the generalist what nobody else can do, which would include the work of an agent that is off.
  const members = agents.filter(isTeamMember).filter(({ id }) => !(id === "generalist" && unavailable.size > 0));
  const extension = config.team.enabled ? team(config.team, { prompts, permissions, sql: database }) : undefined;
  const cards = await openCards(config.cards, members, { ...kit, shared, bus }, extension);
  warnings.push(...cards.library.warnings, ...unknownMembers(config.team, members, BUS_PREFIX));
  const states = new StateStore(database, shared.cache);
  const singles = agents.map((file) => ({ name: file.id, program: agentProgram(file, kit), attempts: file.attempts }));
  const programs = new Map([
    ...withAttempts(singles, Object.keys(config.gateway.models), prompts),
    ["assistant", assistantProgram({ settings: config.assistant, prompts, permissions, database, states, mcp })],
    ...cards.programs,
    ...(extras.programs ?? []),
  ]);
  const stopTracing = config.tracing && (await startTracing(config.tracing.url, config.tracing.service));
  const metrics = new Metrics();
  const turns = new Turns(database, keys.length);
  const forges = new Forges(config.forges, workspaces, queue);
  const sessions = new Sessions({
    database,
    lineOf: (key) => turns.lineOf(key),
    takeTurn: (key) => turns.take(key),
    keys: keys.map(({ secret: _, ...caller }) => caller),
    disk,
    queue,
    buses: { events: shared.bus("events"), changes: shared.bus("changes") },
    cache: shared.cache,
    metrics,
    gateway,
    rest: new Rest(),
    programs,
    unavailable,
    childPrograms: new Map(bus ? [[BUS_PREFIX, bus.program]] : []),
    extraWrites: (session, entries) => [
      ...(bus?.extraWrites(session, entries) ?? []),
      ...forges.extraWrites(session, entries),
    ],
    readCall,
    notifiers: config.notifiers,
    workspaces,
    pullRequests: forges,
    prompts,
    logger,
    settings: config.sessions,
  });

  metrics.gauge("queue_depth", "Jobs that are due and not yet taken, over all replicas", () => queue.depth());
  metrics.gauge("running_sessions", "Sessions whose lease this process holds", () => sessions.leases.held.length);
  metrics.gauge("disk_free_bytes", "Free space on the data folder's disk", () => disk.freeBytes());
  if (config.redisUrl) metrics.gauge("redis_up", "Whether Redis can be reached", () => Number(shared.connected));

  const upkeep = new Upkeep(sessions, config.retention, () =>
    forgetOldReplies(database).then(() => forgetOldDeliveries(database)),
  );
  const caches = new Ticker("clear the caches of workspaces by URL", CACHES_MS, () => upkeep.clearCaches(), logger);
  await forges.start(sessions, config.workers > 0);
  const worker = new Worker(sessions, config.workers);
  if (config.workers > 0) await worker.start(upkeep);

  bus?.start(sessions);

  const closing = new AbortController();
  const server = await buildServer({
    sessions,
    upkeep,
    agents,
    cards,
    forges,
    shared,
    keys,
    permissions,
    corsOrigins: config.corsOrigins,
    closing: closing.signal,
  });
  return {
    sessions,
    upkeep,
    server,
    warnings: [...config.warnings, ...warnings],
    listen: () =>
      server.listen({ host: config.host, port: config.port }).catch((error: unknown) => {
        const cure = "Choose another port with --port or BATON_PORT, or another address with BATON_HOST.";
        throw new Failure(
          "cannot_listen",
          `Cannot listen on ${config.host}:${config.port}: ${messageOf(error)}. ${cure}`,
        );
      }),
    async close() {
      await Promise.all([worker.stop(), caches.stop(), sessions.close(config.shutdownMs)]);
      closing.abort();
      await setTimeout(FLUSH_MS);
      await server.close();
      await bus?.close();
      await Promise.all([
        queue.close(),
        mcp.close(),
        ...workspaces.all().map(([, it]) => it.close?.()),
        stopTracing?.(),
      ]);
      shared.close();
      await database.close();
      await disk.close();
    },
  };
}
