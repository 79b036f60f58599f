import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import { Failure } from "../lib/failure.ts";
import { notify } from "../lib/notify.ts";
import { readDocument, SETTINGS_FILE } from "../lib/reading/document.ts";
import type { GatewaySettings } from "../models/index.ts";
import type { Executor } from "../programs/agent/definition.ts";
import type { AssistantSettings } from "../programs/assistant/settings.ts";
import type { CardSettings } from "../programs/cards/settings.ts";
import type { MindBusSettings } from "../programs/mindbus/settings.ts";
import type { TeamSettings } from "../programs/team/settings.ts";
import type { ForgeSettings } from "../protocols/forge/settings.ts";
import { DEFAULT_BUDGET, type Notifier, type Retention, type Services } from "../sessions/index.ts";
import type { McpServerSettings, PermissionRule } from "../tools/index.ts";
import type { WorkspaceConfig } from "../workspace/index.ts";
import { type ApiKey, type KeyLimits, keyLimits, namedKeys } from "./keys.ts";
import { locate, nearestFile } from "./locate.ts";
import { gatewaySettings } from "./models.ts";
import { permissionRules } from "./permissions.ts";
import type { Secret } from "./providers.ts";
import { type ConfigFile, type Environment, environmentSchema, fileSchema } from "./schema.ts";
import { executorSettings, mcpSettings } from "./tools.ts";
import { type Admitted, FoundFile, type Situation } from "./trust/found-file.ts";
import { workspaceSettings } from "./workspaces.ts";

export interface Flags {
  workspace?: string;
  port?: string;
  config?: string;
}

export interface Config {
  host: string;
  port: number;
  cwd: string;
  dataDir: string;
  databaseUrl?: string;
  redisUrl?: string;
  mindBus?: MindBusSettings;
  /** How many sessions this process steps in the background at once. */
  workers: number;
  /** Where `baton worker` serves its probes and metrics. */
  workerPort?: number;
  retention: Retention;
  tracing?: { url: string; service: string };
  /** Of the admin's key. */
  limits: KeyLimits;
  agentsDir?: string;
  /** The `agents_dir` of a file that is not trusted. No built-in agent runs in the place of one of its own. */
  untrustedAgentsDir?: string;
  promptsDir?: string;
  logLevel: string;
  shutdownMs: number;
  /** BATON_API_KEY. Without it a key is made and kept in the data folder. */
  apiKey?: string;
  keys: ApiKey[];
  corsOrigins: string[];
  gateway: GatewaySettings;
  workspaces: Record<string, WorkspaceConfig>;
  /** By the name of their workspace. */
  forges: Record<string, ForgeSettings>;
  permissions: PermissionRule[];
  cards: CardSettings;
  team: TeamSettings;
  assistant: AssistantSettings;
  notifiers: Notifier[];
  mcpServers: Record<string, McpServerSettings>;
  executors: Record<string, Executor>;
  sessions: Services["settings"];
  warnings: string[];
}

/** Flags win over variables, and variables over the file. A command gets its `situation` from `trustedConfig`. */
export function loadConfig(
  flags: Flags,
  variables: NodeJS.ProcessEnv,
  cwd: string,
  situation: Situation = { terminal: false, sandboxed: false },
): Readonly<Config> {
  const env = readEnvironment(flags, variables);
  const { path, whole, file, isLimited, needsSandbox, warnings } = readSettings(env.BATON_CONFIG, cwd, situation);

  const place = (variable?: string, setting?: string): string | undefined =>
    variable ? locate(cwd, variable) : setting && locate(dirname(path), setting);
  const secret: Secret = (variable, setting) => {
    const value = variables[variable]?.trim();
    if (value) return value;
    throw new Failure(
      "bad_config",
      `\`${setting}\` in ${path} names the variable ${variable}, which is not set. Export it.`,
    );
  };

  const warn = (warning: string): void => void warnings.push(warning);
  const { workspaces, forges } = workspaceSettings(file, env, { path, cwd, needsSandbox, secret, warn });

  const gateway = gatewaySettings(file, env, secret, dirname(path));
  if (
    file.models.main &&
    gateway.models.main?.name !== file.models.main.name &&
    !Object.values(file.models).some(({ name }) => name === gateway.models.main?.name)
  )
    warnings.push(
      `BATON_MODEL names another model than \`models.main\` in ${path}, so that entry's price, window and other settings are not used.`,
    );
  // Asking the main model would double the calls, and a model that thinks would be too late every time.
  const usualSummaries = env.BATON_FAST_MODEL || file.models.fast ? "model" : "rules";

  return Object.freeze({
    host: env.BATON_HOST ?? file.host,
    port: env.BATON_PORT ?? file.port,
    cwd,
    dataDir: place(env.BATON_DATA_DIR, file.data_dir) ?? envPaths("baton", { suffix: "" }).data,
    databaseUrl: env.BATON_DATABASE_URL,
    redisUrl: env.BATON_REDIS_URL,
    mindBus: mindBusOf(env),
    workers: env.BATON_WORKERS ?? file.workers,
    workerPort: env.BATON_WORKER_PORT ?? file.worker_port,
    retention: { sessionDays: file.retention.session_days, checkoutDays: file.retention.checkout_days },
    tracing: tracingOf(env),
    limits: keyLimits(file.limits),
    agentsDir: folder("BATON_AGENTS_DIR", place(env.BATON_AGENTS_DIR, file.agents_dir)),
    untrustedAgentsDir: isLimited && !env.BATON_AGENTS_DIR ? existing(place(undefined, whole.agents_dir)) : undefined,
    promptsDir: folder("BATON_PROMPTS_DIR", place(env.BATON_PROMPTS_DIR, file.prompts_dir)),
    logLevel: env.BATON_LOG_LEVEL ?? file.log_level,
    shutdownMs: file.shutdown_seconds * 1000,
    apiKey: env.BATON_API_KEY,
    keys: namedKeys(file, env, secret),
    corsOrigins: file.cors_origins,
    gateway,
    workspaces,
    forges,
    permissions: permissionRules(whole).filter(({ action }) => !isLimited || action !== "allow"),
    cards: {
      ...file.cards,
      dir: folder("BATON_CARDS_DIR", place(env.BATON_CARDS_DIR, file.cards_dir)),
      plugins: file.plugins.map((plugin) => locate(dirname(path), plugin)),
    },
    team: file.team,
    assistant: file.assistant,
    notifiers: notifiersOf(file, variables),
    mcpServers: mcpSettings(file, {
      project: dirname(path),
      variables,
      secret,
      locate,
      warn,
    }),
    executors: executorSettings(file, secret),
    sessions: {
      publicUrl: (env.BATON_PUBLIC_URL ?? file.public_url)?.replace(/\/+$/, ""),
      leaseSeconds: env.BATON_LEASE_SECONDS ?? file.lease_seconds,
      requestTimeoutSeconds: file.request_timeout_seconds,
      summaries: env.BATON_SUMMARIES ?? file.summaries ?? usualSummaries,
      budget: { ...DEFAULT_BUDGET, ...file.budget },
      review: {
        commitPrefix: file.review.commit_prefix,
        checkRetries: file.review.check_retries,
        evidenceSeconds: file.review.evidence_seconds,
        checkTimeoutSeconds: file.review.check_timeout_seconds,
      },
    },
    warnings,
  });
}

/** A file that the user named is trusted as it is. */
function readSettings(
  named: string | undefined,
  cwd: string,
  situation: Situation,
): Admitted & { path: string; whole: ConfigFile; warnings: string[] } {
  const nearest = named ? undefined : nearestFile(cwd);
  if (nearest) {
    const found = new FoundFile(nearest);
    const admitted = found.admit(situation, cwd);
    const warnings = [...found.warnings, ...(admitted.warning ? [admitted.warning] : [])];
    return { ...admitted, path: nearest, whole: found.whole, warnings };
  }
  const path = named ? locate(cwd, named) : join(cwd, SETTINGS_FILE);
  const { value, warnings } = named ? readDocument(path, fileSchema) : { value: fileSchema.parse({}), warnings: [] };
  return { path, whole: value, file: value, isLimited: false, needsSandbox: false, warnings };
}

/** A variable that is set to nothing counts as not set. */
export function readEnvironment(flags: Flags, given: NodeJS.ProcessEnv): Environment {
  const variables = {
    ...given,
    BATON_WORKSPACE: flags.workspace ?? given.BATON_WORKSPACE,
    BATON_PORT: flags.port ?? given.BATON_PORT,
    BATON_CONFIG: flags.config ?? given.BATON_CONFIG,
    HTTPS_PROXY: given.https_proxy || given.HTTPS_PROXY,
    HTTP_PROXY: given.http_proxy || given.HTTP_PROXY,
    NO_PROXY: given.no_proxy || given.NO_PROXY,
  };
  const set = Object.entries(variables).map(([name, value]) => [name, value?.trim() || undefined]);
  const parsed = environmentSchema.safeParse(Object.fromEntries(set));
  if (parsed.success) return parsed.data;
  throw new Failure(
    "bad_config",
    parsed.error.issues
      .map(({ path, message }) => `${path[0] === "BATON_PORT" ? "--port or " : ""}${path.join(".")}: ${message}`)
      .join("\n"),
  );
}

function notifiersOf(file: ConfigFile, variables: NodeJS.ProcessEnv): Notifier[] {
  return [file.notify, { ...file.team.approval.notify, kinds: ["plan" as const] }]
    .filter(({ webhook, email }) => webhook || email)
    .map(({ kinds, ...channels }) => ({
      kinds,
      send: (...it) => notify(channels, (name) => variables[name]?.trim(), ...it),
    }));
}

function tracingOf(env: Environment): Config["tracing"] {
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, "");
  const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? (base && `${base}/v1/traces`);
  return url ? { url, service: env.OTEL_SERVICE_NAME ?? "baton" } : undefined;
}

function mindBusOf(env: Environment): Config["mindBus"] {
  if (!env.BATON_AMQP_URL) return undefined;
  return {
    url: env.BATON_AMQP_URL,
    exchange: env.BATON_AMQP_EXCHANGE ?? "ai_team",
    name: env.BATON_AMQP_NAME ?? "baton",
    payloadVersion: env.BATON_AMQP_PAYLOAD ?? "1.1",
  };
}

function existing(path: string | undefined): string | undefined {
  return path && existsSync(path) ? path : undefined;
}

function folder(setting: string, path: string | undefined): string | undefined {
  if (!path || statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  throw new Failure("bad_config", `${setting} is ${path}, which is not a folder. Create it, or unset the setting.`);
}
