import { z } from "zod";
import { notifySchema } from "../lib/notify.ts";
import { MAX_SECONDS, seconds, variableName } from "../lib/reading/document.ts";
import { neverEmpty } from "../lib/reading/spelling.ts";
import { APIS, EFFORTS } from "../models/index.ts";
import { assistantSettingsSchema } from "../programs/assistant/settings.ts";
import { cardSettingsSchema } from "../programs/cards/settings.ts";
import { PAYLOAD_VERSIONS } from "../programs/mindbus/settings.ts";
import { teamSettingsSchema } from "../programs/team/settings.ts";
import { forgeSchema } from "../protocols/forge/settings.ts";
import { budgetSchema, REQUEST_KINDS } from "../sessions/index.ts";
import { commandLimitsSchema, HOST_FORM, hostsSchema } from "../workspace/index.ts";
import { processEnv } from "./fields.ts";
import { mcpServerSchema } from "./mcp.ts";

export const httpUrl = z.url({ protocol: /^https?$/, error: "expected an http:// or https:// URL" });
const sandbox = z.enum(["auto", "required", "off"]);
const summaries = z.enum(["model", "rules", "off"]);
const logLevel = z.enum(["debug", "info", "warn", "error", "silent"]);
const port = z.int().min(0).max(65_535);

const limits = z
  .object({
    requests_per_minute: z.int().positive(),
    concurrent_sessions: z.int().positive(),
    daily_cost_usd: z.number().positive(),
  })
  .partial();

const api = z.enum(APIS);
const effort = z.enum(EFFORTS);
const rate = z.number().min(0);

const provider = z.object({
  base_url: httpUrl,
  api: api.optional(),
  api_key_env: variableName.optional(),
  api_key_command: z.string().trim().min(1).optional(),
  headers: z.record(z.string().regex(/^[\w.-]+$/), z.string(), "expected a header's name, and its text").default({}),
});

const model = z.object({
  provider: z.string().optional(),
  name: z.string().min(1),
  api: api.optional(),
  context_window: z.int("expected a number of tokens, such as 128000").min(1_000).optional(),
  price: z
    .object({ input: rate, output: rate, cached_input: rate.optional(), cache_write: rate.optional() })
    .optional(),
  temperature: z.number().min(0).optional(),
  max_tokens: z.int().positive().optional(),
  reasoning_effort: effort.optional(),
  extra_body: z.record(z.string(), z.unknown()).optional(),
  fallback: z.string().optional(),
});

const lentGlob = z.string().refine((glob) => !/^$|^\.\/$|^\.\/\/|^\/|^~(\/|$)|(^|\/)\.\.(\/|$)|\0/.test(glob), {
  error: ({ input }) =>
    `${JSON.stringify(input)} is not a path inside the repository, such as dist, and \`lend\` copies only those. To let commands read a folder outside it, list that under \`toolchains\``,
});

export const gitUrl = z
  .string()
  .trim()
  .min(1)
  .refine(
    (url) => !/^https?:\/\/[^/]*@|^\w+:\/\/[^/]*:[^/]*@/i.test(url),
    "a URL may hold no password or token. Name a variable with it in `token_env`",
  )
  .refine(
    (url) => !url.includes("*") || /^([^*]*\/\/[^*/]*\/|[^*/]*@[^*/]*:|\/)[^*]*\*[^*]*$/.test(url),
    "a pattern has one `*`, after the host",
  );

export const workspaceSchema = z.object({
  path: z.string().optional(),
  url: httpUrl.optional(),
  git: gitUrl.optional(),
  token_env: variableName.optional(),
  forge: forgeSchema.optional(),
  setup: z.string().optional(),
  check: z.string().optional(),
  tests: z.array(z.string().min(1)).min(1, "expected at least one glob; leave it out for the usual names").optional(),
  network: z.union([z.boolean(), hostsSchema], `expected true, false or a list, each ${HOST_FORM}`).default([]),
  lend: z.array(lentGlob).default([]),
  background_idle_seconds: seconds.optional(),
  toolchains: z.array(z.string()).default([]),
  dependencies: z.array(z.string()).default(["node_modules", ".venv"]),
  env: z.record(z.string(), z.string()).default({}),
  hook_timeout_seconds: seconds.default(120),
  limits: commandLimitsSchema.prefault({}),
});

/** `baton.yaml`. */
export const fileSchema = z.object({
  host: z.string().default("127.0.0.1"),
  port: port.default(8420),
  public_url: httpUrl.optional(),
  data_dir: z.string().optional(),
  agents_dir: z.string().optional(),
  cards_dir: z.string().optional(),
  cards: cardSettingsSchema.prefault({}),
  team: teamSettingsSchema.prefault({}),
  assistant: assistantSettingsSchema.prefault({}),
  plugins: z.array(z.string()).default([]),
  prompts_dir: z.string().optional(),
  sandbox: sandbox.default("auto"),
  summaries: summaries.optional(),
  lease_seconds: seconds.min(1).default(10),
  shutdown_seconds: seconds.default(25),
  request_timeout_seconds: seconds.optional(),
  notify: notifySchema.extend({ kinds: z.array(z.enum(REQUEST_KINDS)).default([...REQUEST_KINDS]) }).prefault({}),
  workers: z.int().min(0).default(16),
  worker_port: port.optional(),
  limits: limits.default({}),
  retention: z
    .object({ session_days: z.number().positive().optional(), checkout_days: z.number().positive().default(14) })
    .prefault({}),
  log_level: logLevel.default("info"),
  providers: z.record(z.string(), provider).default({}),
  models: z.record(z.string(), model).default({}),
  upstream: z
    .object({
      attempts: z.int().min(1).max(20).default(4),
      retry_delay_seconds: z.number().min(0).max(MAX_SECONDS).default(0.5),
      first_chunk_timeout_seconds: seconds.default(300),
      idle_timeout_seconds: seconds.default(120),
      silence_notice_seconds: seconds.default(60),
    })
    .prefault({}),
  workspaces: z.record(z.string(), workspaceSchema).default({}),
  mcp_servers: z.record(z.string(), mcpServerSchema).default({}),
  mcp_files: z.array(z.string()).default([]),
  executors: z.record(z.string(), z.object({ command: z.string().min(1), ...processEnv })).default({}),
  permissions: z
    .array(
      z.object({
        tool: z.string(),
        match: z
          .string()
          .optional()
          .register(neverEmpty, { cure: "quote the pattern, or remove the key to cover the whole tool" }),
        action: z.enum(["allow", "ask", "deny"]),
      }),
    )
    .default([]),
  review: z
    .object({
      commit_prefix: z.string().default("[AI] "),
      check_retries: z.int().min(0).default(2),
      check_timeout_seconds: seconds.default(600),
      evidence_seconds: z.number().min(0).max(MAX_SECONDS).default(120),
    })
    .prefault({}),
  budget: budgetSchema.default({}),
  keys: z
    .array(
      z.object({
        name: z.string().min(1),
        key_env: variableName,
        role: z.enum(["user", "admin"]).default("user"),
        workspaces: z.array(z.string()).optional(),
        ...limits.shape,
      }),
    )
    .default([]),
  cors_origins: z.array(httpUrl.transform((url) => new URL(url).origin)).default([]),
});

export type ConfigFile = z.infer<typeof fileSchema>;

const lowercase = z.string().toLowerCase();
const numeric = z.coerce.number({ error: "expected a number" });

const amqpName = z.string().regex(/^[\w.:-]{1,200}$/, "expected up to 200 letters, digits and _ . : -");

export const environmentSchema = z
  .object({
    OPENAI_BASE_URL: httpUrl,
    OPENAI_API_KEY: z.string(),
    ANTHROPIC_BASE_URL: z.string(),
    ANTHROPIC_API_KEY: z.string(),
    ANTHROPIC_AUTH_TOKEN: z.string(),
    HTTPS_PROXY: z.string(),
    HTTP_PROXY: z.string(),
    NO_PROXY: z.string(),
    BATON_MODEL: z.string(),
    BATON_MODEL_API: lowercase.pipe(api),
    BATON_REASONING_EFFORT: lowercase.pipe(effort),
    BATON_FAST_MODEL: z.string(),
    BATON_API_KEY: z.string(),
    BATON_HOST: z.string(),
    BATON_PORT: numeric.pipe(port),
    BATON_PUBLIC_URL: httpUrl,
    BATON_WORKSPACE: z.string(),
    BATON_DATA_DIR: z.string(),
    BATON_DATABASE_URL: z.url({
      protocol: /^postgres(ql)?$/,
      error: "expected postgres://user:password@host/database",
    }),
    BATON_REDIS_URL: z.url({ protocol: /^rediss?$/, error: "expected redis://host:port" }),
    BATON_AMQP_URL: z.url({ protocol: /^amqps?$/, error: "expected amqp://user:password@host" }),
    BATON_AMQP_EXCHANGE: amqpName,
    BATON_AMQP_NAME: amqpName,
    BATON_AMQP_PAYLOAD: z.enum(PAYLOAD_VERSIONS),
    BATON_WORKERS: numeric.pipe(z.int().min(0)),
    BATON_WORKER_PORT: numeric.pipe(port),
    OTEL_EXPORTER_OTLP_ENDPOINT: httpUrl,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: httpUrl,
    OTEL_SERVICE_NAME: z.string(),
    BATON_AGENTS_DIR: z.string(),
    BATON_CARDS_DIR: z.string(),
    BATON_PROMPTS_DIR: z.string(),
    BATON_SANDBOX: lowercase.pipe(sandbox),
    BATON_SUMMARIES: lowercase.pipe(summaries),
    BATON_LEASE_SECONDS: numeric.pipe(seconds.min(1)),
    BATON_LOG_LEVEL: lowercase.pipe(logLevel),
    BATON_CONFIG: z.string(),
  })
  .partial();

export type Environment = z.infer<typeof environmentSchema>;
