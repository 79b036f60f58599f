import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import pino from "pino";
import { buildWorkspaceServer, MCP_PATH } from "../../routes/workspace.ts";
import { apiKeyFile, storedApiKey } from "../config/api-key.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { Prompts } from "../lib/prompts.ts";
import { VERSION } from "../lib/runtime/package.ts";
import { offersOf } from "../protocols/workspace-mcp/offers.ts";
import { DEFAULT_WORKSPACE, openLocal, type WorkspaceInfo } from "../workspace/index.ts";
import { describe, noSandbox, withWarnings } from "./banner.ts";
import { untilStopped } from "./signals.ts";
import { trustedConfig } from "./trust.ts";

const TOKEN_VARIABLE = "BATON_WORKSPACE_TOKEN";
const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/;
const NO_TLS = "The token grants a shell and travels in the clear. Put TLS or a tunnel in front of this address.";

export interface WorkspaceFlags {
  port: string;
  host: string;
  config?: string;
}

/** Serves the repository around `dir` over MCP, with the settings of this machine's default workspace. */
export async function serveWorkspace(dir: string, { host, ...flags }: WorkspaceFlags): Promise<void> {
  const config = await trustedConfig({ ...flags, workspace: dir });
  const settings = config.workspaces[DEFAULT_WORKSPACE];
  if (!settings || "url" in settings) {
    const cure = "Give this command a file of its own with --config.";
    throw new Failure(
      "bad_config",
      `\`workspaces.${DEFAULT_WORKSPACE}\` has a \`url\`, so it cannot be served. ${cure}`,
    );
  }
  const workspace = await openLocal(settings, config);
  const { token, source } = await findToken(config.dataDir);
  const logger = pino({ level: config.logLevel }, pino.destination(2));
  const server = buildWorkspaceServer(offersOf(workspace, new Prompts(config.promptsDir)), token, logger);
  try {
    const origin = await server.listen({ host, port: config.port }).catch((error: unknown) => {
      const cure = "Choose another with --port or --host.";
      throw new Failure("cannot_listen", `Cannot listen on ${host}:${config.port}: ${messageOf(error)}. ${cure}`);
    });
    const stopped = untilStopped();
    const info = await workspace.info();
    const warnings = [...config.warnings];
    if (info.sandbox === "unavailable") warnings.push(noSandbox(info));
    if (!LOOPBACK.test(host)) warnings.push(NO_TLS);
    console.log(withWarnings(banner(info, origin + MCP_PATH, source), warnings));
    await stopped;
  } finally {
    await server.close();
    await workspace.close?.();
  }
}

/** The stored token is not the API key, so that neither opens what the other guards. */
async function findToken(dataDir: string): Promise<{ token: string; source: string }> {
  const given = process.env[TOKEN_VARIABLE]?.trim();
  if (given) return { token: given, source: TOKEN_VARIABLE };
  const folder = join(dataDir, "workspace-server");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return { token: await storedApiKey(folder), source: `in ${apiKeyFile(folder)}` };
}

function banner(info: WorkspaceInfo, url: string, tokenSource: string): string[] {
  return [
    `Baton ${VERSION}`,
    "",
    `  Workspace  ${info.path} (${describe(info)})`,
    `  Token      ${tokenSource}`,
    "",
    `On the Baton server, put the token in ${TOKEN_VARIABLE} and this in baton.yaml:`,
    "",
    "  workspaces:",
    `    ${DEFAULT_WORKSPACE}:`,
    `      url: ${url}`,
    `      token_env: ${TOKEN_VARIABLE}`,
  ];
}
