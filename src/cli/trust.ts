import { type Config, type Flags, loadConfig, readEnvironment } from "../config/config.ts";
import { nearestFile } from "../config/locate.ts";
import { FoundFile } from "../config/trust/found-file.ts";
import { decide } from "../config/trust/record.ts";
import { Failure } from "../lib/failure.ts";
import { isObject } from "../lib/json.ts";
import { inert } from "../lib/showing/inert.ts";
import { painted } from "./terminal/paint.ts";
import { askChoice, dropTypedAhead } from "./terminal/prompt.ts";

const POWER =
  "These settings can run programs on this machine, send your keys or code elsewhere, or weaken the sandbox";
const SECRET_NAME = /key|token|secret|passw|authorization/i;

/** The settings for any command. On a terminal, it first asks about a file that Baton found by itself. */
export async function trustedConfig(
  flags: Flags & { json?: boolean },
  variables: NodeJS.ProcessEnv = process.env,
): Promise<Readonly<Config>> {
  const cwd = process.cwd();
  const env = readEnvironment(flags, variables);
  const path = env.BATON_CONFIG ? undefined : nearestFile(cwd);
  if (!path) return loadConfig(flags, variables, cwd);

  const found = new FoundFile(path);
  const terminal = !flags.json && process.stdin.isTTY === true && process.stdout.isTTY === true;
  const mode = env.BATON_SANDBOX ?? found.whole.sandbox;
  const sandboxed =
    found.hasUntrustedCommands &&
    mode !== "off" &&
    (mode === "required" || (await (await import("./doctor/sandbox-probe.ts")).sandboxWorks()));
  if (terminal && ["new", "changed"].includes(found.standing(sandboxed))) await ask(found, sandboxed);
  return loadConfig(flags, variables, cwd, { terminal, sandboxed });
}

/** `baton trust`. */
export function trust({ revoke }: { revoke?: boolean }): void {
  const path = nearestFile(process.cwd());
  if (!path) throw new Failure("bad_config", "There is no baton.yaml in this folder, or above it in this repository.");
  if (revoke) {
    decide(path, claimsIfReadable(path), false);
    console.log(inert(`${path} is not trusted now. Baton uses only its safe settings.`));
    return;
  }
  const found = new FoundFile(path);
  const claims = found.claims(false);
  decide(path, claims, true);
  if (claims.size === 0) console.log(inert(`${path} has only safe settings, which need no trust.`));
  else
    console.log(`${listing(found, false)}\n\nThey are trusted until they change. To undo that: baton trust --revoke`);
}

/** Trust can be taken back from a file that no longer loads. */
function claimsIfReadable(path: string): Map<string, unknown> {
  try {
    return new FoundFile(path).claims(false);
  } catch (error) {
    if (error instanceof Failure) return new Map();
    throw error;
  }
}

async function ask(found: FoundFile, sandboxed: boolean): Promise<void> {
  await dropTypedAhead();
  console.log(`${listing(found, sandboxed)}\n\nDo you trust this file? If not, Baton goes on with its safe settings.`);
  const answer = await askChoice(["yes", "no"]);
  if (!answer) throw new Failure("bad_config", "Stopped before any setting was used.");
  decide(found.path, found.claims(sandboxed), answer === "yes");
}

function listing(found: FoundFile, sandboxed: boolean): string {
  const lines = [...found.claims(sandboxed)].map(([name, value]) => {
    const line = `${name}: ${JSON.stringify(value, withoutSecrets)}`.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, escaped);
    return found.hasChanged(name) ? painted("yellow", `  (changed) ${line}`) : `  ${line}`;
  });
  return [painted("bold", found.path), `${POWER}:`, "", ...lines].join("\n");
}

function escaped(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** A reference to a variable is shown, since it says which of the user's keys would be sent. */
function withoutSecrets(key: string, value: unknown): unknown {
  if (!["env", "headers"].includes(key) || !isObject(value)) return value;
  const isSecret = (name: string, it: unknown): boolean =>
    SECRET_NAME.test(name) && typeof it === "string" && /^(\w+ )?[\w.+/=~-]+$/.test(it);
  return Object.fromEntries(Object.entries(value).map(([name, it]) => [name, isSecret(name, it) ? "[hidden]" : it]));
}
