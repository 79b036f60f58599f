import { parseEnv } from "node:util";
import { Failure } from "../lib/failure.ts";
import { readText } from "../lib/reading/document.ts";
import { retypedName } from "../lib/reading/pasted.ts";
import { fold } from "../lib/reading/spelling.ts";
import type { McpServerSettings } from "../tools/index.ts";
import type { McpEntry } from "./mcp.ts";
import { Filling } from "./mcp-variables.ts";
import type { Secret } from "./providers.ts";
import { httpUrl } from "./schema.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;
/** Cline counts `timeout` in seconds, up to an hour. Claude Code and Gemini count milliseconds, from a second up. */
const MAX_TIMEOUT_IN_SECONDS = 3_600;
const MIN_TIMEOUT_IN_MS = 1_000;

const TRANSPORTS = new Map<string, "stdio" | "http" | "sse">([
  ["stdio", "stdio"],
  ["local", "stdio"],
  ["http", "http"],
  ["streamablehttp", "http"],
  ["sse", "sse"],
]);

/** What a server's entry is read against. */
export interface Surroundings {
  /** The folder that relative paths start from. */
  project: string;
  variables: NodeJS.ProcessEnv;
  secret: Secret;
  locate(from: string, path: string): string;
  warn(text: string): void;
}

/** What an entry means. `setting` names it in messages, which never quote a value. */
export function serverSettings(entry: McpEntry, setting: string, around: Surroundings): McpServerSettings {
  const warn = (text: string): void => around.warn(`\`${setting}\` ${text}`);
  const filling = new Filling(around.variables, around.project);
  const { command, url, transport } = addressOf(entry, setting);
  const reach = command
    ? launchOf(command, entry, setting, filling, around)
    : { url: filling.fill(url ?? ""), transport, headers: headersOf(entry, setting, filling, around) };

  const [question] = filling.interactive;
  if (question) throw wrong(setting, `uses ${question}, which only an editor can fill in. Write \${env:NAME} instead`);
  const unset = [...filling.unset].join(", ");
  if ("url" in reach && !httpUrl.safeParse(reach.url).success)
    throw wrong(`${setting}.url`, `is not an http:// or https:// URL${unset && `; export ${unset}`}`);
  if (unset) warn(`uses ${unset}, which is not set and is passed on as written. Export it.`);
  if ([entry.auto_approve, entry.always_allow, entry.trust].flat().some(Boolean)) {
    const rule = "{ tool: SERVER__TOOL, action: allow }";
    warn(`approves calls in advance, which allows nothing here. Add \`${rule}\` to \`permissions\` in baton.yaml.`);
  }
  if (entry.oauth || entry.auth || entry.headers_helper)
    warn("signs in by OAuth or a helper, which Baton does not do. Give it a token in `headers` or `token_env`.");

  return {
    ...reach,
    timeoutSeconds: entry.timeout_seconds ?? timeoutOf(entry, warn),
    secrets: [...filling.secrets],
    includeTools: entry.include_tools ?? entry.enabled_tools ?? entry.tools,
    excludeTools: [...entry.exclude_tools, ...entry.disabled_tools].map(retypedName),
  };
}

function addressOf(entry: McpEntry, setting: string): { command?: string; url?: string; transport?: "http" | "sse" } {
  const { command } = entry;
  const url = entry.http_url ?? entry.url ?? entry.server_url;
  if (Boolean(command) === Boolean(url)) throw wrong(setting, "needs either a `command` or a `url`");
  const written = entry.type ?? entry.transport_type ?? entry.transport;
  if (written === undefined) return { command, url, transport: entry.http_url ? "http" : undefined };

  const type = TRANSPORTS.get(fold(written));
  if (!type) throw wrong(setting, `has the type \`${written}\`. Baton speaks stdio, http (or streamable-http) and sse`);
  if (type === "stdio" ? url : command)
    throw wrong(setting, `has the type \`${written}\`, so it needs a \`${url ? "command" : "url"}\``);
  return type === "stdio" ? { command } : { url, transport: type };
}

function launchOf(
  command: string,
  entry: McpEntry,
  setting: string,
  filling: Filling,
  { project, locate, secret }: Surroundings,
): { command: string; args: string[]; env: Record<string, string>; cwd: string } {
  if (entry.sandbox_enabled)
    throw wrong(setting, "asks for a sandbox, and Baton runs MCP servers outside its own. Remove `sandboxEnabled`");
  const stored = entry.env_file ? parseEnv(readText(locate(project, filling.fill(entry.env_file)))) : {};
  const env = Object.fromEntries([
    ...Object.entries(stored).map(([name, value]) => [name, String(value)] as const),
    ...Object.entries(entry.env).map(([name, value]) => [name, filling.fill(value)] as const),
    ...entry.pass_env.map((name) => [name, secret(name, `${setting}.pass_env`)] as const),
  ]);
  return {
    command: filling.fill(command),
    args: entry.args.map((arg) => filling.fill(arg, env)),
    env,
    cwd: locate(project, filling.fill(entry.cwd ?? ".")),
  };
}

function headersOf(
  { headers, token_env }: McpEntry,
  setting: string,
  filling: Filling,
  { secret }: Surroundings,
): Record<string, string> {
  const filled = Object.entries(headers).map(([name, value]) => [name, filling.fill(value)] as const);
  const bearer = token_env && { authorization: `Bearer ${secret(token_env, `${setting}.token_env`)}` };
  return { ...Object.fromEntries(filled), ...bearer };
}

function timeoutOf({ timeout }: McpEntry, warn: (text: string) => void): number {
  if (!timeout) return DEFAULT_TIMEOUT_SECONDS;
  if (timeout > MAX_TIMEOUT_IN_SECONDS) return timeout / 1000;
  if (timeout >= MIN_TIMEOUT_IN_MS)
    warn(`has a \`timeout\` of ${timeout}, which is read as seconds. If it is milliseconds, use \`timeout_seconds\`.`);
  return timeout;
}

function wrong(setting: string, text: string): Failure {
  return new Failure("bad_config", `\`${setting}\` ${text}.`);
}
