import { type Baton, openBaton } from "../app.ts";
import { apiKeyFile, storedApiKey } from "../config/api-key.ts";
import type { Config, Flags } from "../config/config.ts";
import { messageOf } from "../lib/failure.ts";
import { VERSION } from "../lib/runtime/package.ts";
import { describe, noSandbox, withWarnings } from "./banner.ts";
import { curlFor, shellQuoted } from "./curl.ts";
import { announceDraining, untilStopped } from "./signals.ts";
import { trustedConfig } from "./trust.ts";

export async function serve(flags: Flags): Promise<void> {
  const config = await trustedConfig(flags);
  const baton = await openBaton(config);
  try {
    const origin = await baton.listen();
    const stopped = untilStopped();
    console.log(await banner(baton, config, origin));
    await stopped;
    announceDraining(baton, config);
  } finally {
    await baton.close();
  }
}

/** Only a terminal is shown the key. Anything else may be a log, and is told where the key is. */
async function banner({ sessions, warnings }: Baton, config: Config, origin: string): Promise<string> {
  const { gateway, workspaces, database } = sessions.services;
  const keyFile = apiKeyFile(config.dataDir);
  const keyInShell = config.apiKey ? "$BATON_API_KEY" : `$(cat ${shellQuoted(keyFile)})`;
  const key = process.stdout.isTTY
    ? encodeURIComponent(config.apiKey ?? (await storedApiKey(config.dataDir)))
    : keyInShell;
  const lines = [`Baton ${VERSION}`, "", `  Console    ${origin}/#key=${key}`, `  Base URL   ${origin}/v1`];
  const missing = [...warnings];

  for (const [name, workspace] of workspaces.all()) {
    try {
      const info = await workspace.info();
      lines.push(`  Workspace  ${info.git ?? info.path} (${name}; ${describe(info)})`);
      if (info.sandbox === "unavailable") missing.push(noSandbox(info));
    } catch (error) {
      lines.push(`  Workspace  unreachable (${name})`);
      missing.push(messageOf(error));
    }
  }
  try {
    const price = gateway.isPriced("main") ? "" : "; no known price, so the cost limit does not hold it";
    lines.push(`  Model      ${gateway.model("main").name} (${gateway.api("main")} wire${price})`);
  } catch (error) {
    missing.push(messageOf(error));
  }
  lines.push(
    `  Database   ${database.embedded ? `embedded, in ${config.dataDir}` : "Postgres"}`,
    `  API key    ${config.apiKey ? "BATON_API_KEY" : `in ${keyFile}`}`,
    "",
    curlFor(origin, keyInShell, "What does this repository do?"),
  );
  return withWarnings(lines, missing);
}
