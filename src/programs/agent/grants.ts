import { closest, distance } from "fastest-levenshtein";
import { Failure } from "../../lib/failure.ts";
import { oddCharacterIn, retypedName } from "../../lib/reading/pasted.ts";
import { fold } from "../../lib/reading/spelling.ts";
import { BUILT_IN_TOOLS, gitTool, matches, type Tool } from "../../tools/index.ts";

const NAMES = BUILT_IN_TOOLS.map(({ name }) => name);
const COMMANDS = BUILT_IN_TOOLS.flatMap(({ name, access }) =>
  typeof access === "string" ? [] : globsFor(name, Object.keys(access)),
);
/** Qwen Code's tool names, and the format's own two, each with a glob that it amounts to here. */
const ALIASES = BUILT_IN_TOOLS.flatMap(({ name, aliases = {} }) =>
  Object.entries(aliases).map(([alias, commands]) => ({ alias, globs: globsFor(name, commands) })),
);

/** What an agent may call, as globs over `tool` and `tool:command`. A block wins. */
export interface Grants {
  allowed: string[];
  blocked: string[];
}

export function isGranted({ allowed, blocked }: Grants, tool: string, command?: string): boolean {
  const covers = (glob: string): boolean =>
    matches(glob, tool) || (command !== undefined && glob === `${tool}:${command}`);
  return allowed.some(covers) && !blocked.some(covers);
}

/** The commands of `tool` that are granted, or undefined for a tool that is granted or refused as a whole. */
export function grantedCommands(grants: Grants, { name, access }: Tool): string[] | undefined {
  return typeof access === "string"
    ? undefined
    : Object.keys(access).filter((command) => isGranted(grants, name, command));
}

/** The globs of all that a tool can write with. */
export function writesOf({ name, access }: Tool): string[] {
  if (typeof access === "string") return access === "write" ? [name] : [];
  return Object.keys(access).flatMap((command) => (access[command] === "write" ? `${name}:${command}` : []));
}

/** Git alone can only stage or undo what another tool has written. */
export function mayChangeFiles(grants: Grants): boolean {
  const writes = BUILT_IN_TOOLS.filter((tool) => tool !== gitTool).flatMap(writesOf);
  return writes.map((glob) => glob.split(":")).some(([tool = "", command]) => isGranted(grants, tool, command));
}

function globsFor(tool: string, commands: string[]): string[] {
  return commands.length > 0 ? commands.map((command) => `${tool}:${command}`) : [tool];
}

/** Translates the names in one of a file's lists. What cannot be translated exactly errs toward less access. */
export function translate(
  names: string[],
  list: "allowed_tools" | "blocked_tools",
  warn: (text: string) => void,
): string[] {
  return names
    .flatMap((item) => retypedName(item).match(/[^,;\s([\]]+(\([^)]*\))?/g) ?? [])
    .flatMap((name) => {
      const [, limited] = /^([^(]+)\(.*\)$/.exec(name) ?? [];
      const known = list === "blocked_tools" ? blockedBy(limited ?? name) : globsOf(limited ?? name);
      if (!known) warn(`\`execution.${list}\`: Baton has no tool \`${name}\`, so this has no effect.`);
      else if (limited) {
        const effect = list === "allowed_tools" ? "allows nothing" : `blocks all of \`${limited}\``;
        warn(`\`execution.${list}\`: \`${name}\` ${effect}. Limit single commands with \`permissions\` in baton.yaml.`);
      }
      return known && !(limited && list === "allowed_tools") ? known : [];
    });
}

/** A block that misses would leave the tool open, so a name that only comes near a tool's is an error. */
function blockedBy(name: string): string[] | undefined {
  const wrong = (text: string): Failure => new Failure("bad_agent", `\`execution.blocked_tools\`: ${text}`);
  const odd = oddCharacterIn(name, /\P{ASCII}/u);
  if (odd) throw wrong(`\`${name}\` has ${odd}, which is in no tool's name. Type it again.`);

  const lower = name.toLowerCase();
  const whole = lower.replace(/:\*$/, "");
  if (NAMES.includes(whole)) return [whole];
  if (lower.includes("*") && !lower.includes("__")) {
    const spelt = lower.includes(":") ? COMMANDS : [...NAMES, ...ALIASES.map(({ alias }) => alias)];
    const covered = spelt.filter((it) => matches(lower, it)).flatMap((it) => globsOf(it) ?? []);
    if (covered.length > 0 || !lower.includes(":")) return [...new Set([name, ...covered])];
  } else if (globsOf(name)) return globsOf(name);

  const spellings = [...ALIASES.map(({ alias }) => alias), ...NAMES, ...COMMANDS];
  const near = closest(lower, spellings);
  const meant =
    distance(lower, near) <= near.length / 4
      ? near
      : spellings.find((it) => it.startsWith(`${lower}_`) || lower.split(/\W/)[0] === it);
  if (meant) throw wrong(`there is no tool \`${name}\`; did you mean \`${meant}\`?`);
  return undefined;
}

function globsOf(name: string): string[] | undefined {
  const lower = name.toLowerCase();
  const aliased = ALIASES.filter(({ alias }) => fold(alias) === fold(name));
  if (aliased.length > 0) return aliased.flatMap(({ globs }) => globs);
  if (NAMES.includes(lower) || COMMANDS.includes(lower)) return [lower];
  // An MCP server's tools are known only once it answers.
  return name.includes("__") || name.includes("*") ? [name] : undefined;
}
