import { closest, distance } from "fastest-levenshtein";
import { Failure } from "../../../lib/failure.ts";
import { fold } from "../../../lib/reading/spelling.ts";
import { mcpPrefixOf, mcpToolName } from "../../../tools/index.ts";
import { translate } from "../grants.ts";

/** Whether a name is being granted or taken away. Where tools do not line up, the two differ. */
export type Use = "allow" | "block";

/** Claude Code's and opencode's tools, folded, in the names that agent files use. */
const NAMES = new Map<string, string[]>(
  Object.entries({
    read: ["read_file"],
    write: ["write_file"],
    edit: ["edit"],
    multiedit: ["edit"],
    patch: ["edit"],
    applypatch: ["edit"],
    bash: ["bash"],
    shell: ["bash"],
    grep: ["grep_search"],
    glob: ["glob"],
    ls: ["list_directory"],
    list: ["list_directory"],
    webfetch: ["web_fetch"],
    todowrite: ["scratchpad"],
    task: ["delegate"],
    agent: ["delegate"],
    subagent: ["delegate"],
    askuserquestion: ["ask_user"],
    question: ["ask_user"],
    // These come with another tool, or guard what Baton never allows.
    bashoutput: [],
    killbash: [],
    killshell: [],
    todoread: [],
    notebookread: [],
    notebookedit: [],
    exitplanmode: [],
    externaldirectory: [],
    doomloop: [],
  }),
);
/** Without Write, an agent may still edit the files that exist. */
const MAKING_FILES = ["file_editor:create", "file_editor:delete"];

/** What another product's tool name means here. One that it does not know may be Baton's own, and stays as it is. */
export function namesFor(name: string, use: Use, servers: readonly string[]): string[] {
  const known = NAMES.get(fold(name));
  if (!known) {
    if (use === "block") refuseSlip(name);
    return [mcpName(name, servers) ?? name];
  }
  if (use === "block" && known.includes("write_file")) return MAKING_FILES;
  // Creating a file replaces it, which would get round a block on edits.
  return use === "block" && known.includes("edit") ? ["write_file"] : known;
}

/** Claude Code writes `mcp__server__tool` or `mcp__server`, and opencode `server_tool`. */
function mcpName(name: string, servers: readonly string[]): string | undefined {
  const spelt = (server: string): string => server.replace(/[^\w-]/g, "_");
  const longestFirst = servers.toSorted((a, b) => b.length - a.length);
  if (name.startsWith("mcp__")) {
    const rest = name.slice("mcp__".length);
    const configured = longestFirst.find((server) => `${rest}__`.startsWith(`${spelt(server)}__`));
    const written = configured ? spelt(configured) : (rest.split("__")[0] ?? rest);
    return toolOf(configured ?? written, rest.slice(written.length + "__".length) || "*");
  }
  if (name.includes("__") || isOwnName(name)) return undefined;
  const server = longestFirst.find((each) => name.startsWith(`${spelt(each)}_`));
  return server && toolOf(server, name.slice(server.length + "_".length));
}

function isOwnName(name: string): boolean {
  return !name.includes("*") && translate([name], "allowed_tools", () => undefined).length > 0;
}

function toolOf(server: string, tool: string): string {
  if (server.includes("*")) return `${server}__${tool}`;
  return tool.includes("*") ? mcpPrefixOf(server) + tool : mcpToolName(server, tool);
}

/** A block that misses would leave the tool open. */
function refuseSlip(name: string): void {
  const meant = closest(fold(name), [...NAMES.keys()]);
  if (distance(fold(name), meant) <= meant.length / 4 && !name.includes("*") && !isOwnName(name))
    throw new Failure("bad_agent", `There is no tool \`${name}\` to block; did you mean \`${meant}\`?`);
}
