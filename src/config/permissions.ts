import { Failure } from "../lib/failure.ts";
import { oddCharacterIn, retyped, retypedName, visible } from "../lib/reading/pasted.ts";
import { TASK_TOOLS } from "../programs/assistant/settings.ts";
import { BUILT_IN_TOOLS, bash, FILE_TOOLS, matches, type PermissionRule } from "../tools/index.ts";
import type { ConfigFile } from "./schema.ts";

const KNOWN_TOOLS = [...BUILT_IN_TOOLS.map(({ name }) => name), "executor", ...TASK_TOOLS];

/** Quotes that were meant for YAML, which knows only straight ones with a plain space before them. */
const ENCLOSED = /^[\p{Quotation_Mark}`](.*)[\p{Quotation_Mark}`]$/su;
const UNCLOSED = /^[“”„‟«‘‚](?!.*\p{Quotation_Mark})/su;
/** An editor makes one of these out of both `-` and `--`. */
const OPTION_DASH = /(?<=^|[\s*-])[\u2012-\u2015\u2212]/;
const FOREIGN_LETTER = /(?<=[a-z])[\p{sc=Cyrl}\p{sc=Grek}]|[\p{sc=Cyrl}\p{sc=Grek}](?=[a-z])/u;
/** Claude Code puts the tool's name around its pattern. */
const WITH_TOOL = /^(Bash|Read|Edit|Write|WebFetch)\(.*\)$/s;
/** Other products' globs, which would be read here as a part of a file's name. */
const FOREIGN_GLOB = /\{[^{},]*,[^{}]*\}|\[[^[\]]*\b\w-\w\b[^[\]]*\]|(?<=\*\.)\[\w+\]|[?\\]|^!/;

/** A restriction that could never match would protect nothing, so it is read as it was meant, or else refused. */
export function permissionRules({ permissions, mcp_servers, mcp_files }: ConfigFile): PermissionRule[] {
  const hasServers = Object.keys(mcp_servers).length + mcp_files.length > 0;
  return permissions.flatMap((rule, index) => {
    const tool = toolOf(rule.tool, hasServers, `permissions.${index}.tool`);
    if (rule.match === undefined || rule.action === "allow") return { ...rule, tool };
    const readings = readingsOf(rule.match, tool, `permissions.${index}.match`);
    return readings.map((match) => ({ ...rule, tool, match }));
  });
}

function toolOf(written: string, hasServers: boolean, setting: string): string {
  const tool = retypedName(written);
  refuse(setting, tool, /\P{ASCII}/u, "which is in no tool's name. Type the name again");
  if (KNOWN_TOOLS.some((name) => matches(tool.toLowerCase(), name))) return tool.toLowerCase();
  if (/__|\*/.test(tool) && !/[\s,():]/.test(tool) && hasServers) return tool;
  const names = `${KNOWN_TOOLS.join(", ")} or an MCP tool's SERVER__TOOL`;
  throw new Failure("bad_config", `\`${setting}\` is \`${written}\`, which is no tool. Use ${names}.`);
}

/** The pattern as it would have been typed, and also as it stands, since a file's name may really hold such characters. */
function readingsOf(written: string, tool: string, setting: string): string[] {
  const isShell = matches(tool, bash.name);
  const whole = visible(written).trim();
  const pattern = (ENCLOSED.exec(whole)?.[1] ?? whole).trim();
  if (!pattern) throw new Failure("bad_config", `\`${setting}\` is empty. Remove it to cover the whole tool.`);
  refuse(setting, pattern, UNCLOSED, 'which is not closed. Put the pattern in straight quotes (")');
  const unusable = (cure: string): Failure => new Failure("bad_config", `\`${setting}\` is \`${pattern}\`. ${cure}.`);
  if (WITH_TOOL.test(pattern)) throw unusable("Keep only what is in the brackets, since `tool` names the tool");
  const [foreign] = (FILE_TOOLS.includes(tool) && FOREIGN_GLOB.exec(pattern)) || [];
  if (foreign)
    throw unusable(`Only \`*\` is a wildcard and only \`/\` parts folders, so write it without \`${foreign}\``);
  if (isShell) {
    refuse(setting, pattern, OPTION_DASH, "which may stand for `-` or `--`. Type the one that you mean");
    refuse(setting, pattern, FOREIGN_LETTER, "among Latin letters. Type the word again, or put `*` in its place");
  }
  // A command's words are matched one space apart.
  const typed = isShell ? retyped(pattern).replace(/\s+/g, " ") : retyped(pattern);
  return [...new Set([typed, written])];
}

function refuse(setting: string, text: string, among: RegExp, problem: string): void {
  const character = oddCharacterIn(text, among);
  if (character) throw new Failure("bad_config", `\`${setting}\` has ${character}, ${problem}.`);
}
