import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { distance } from "fastest-levenshtein";
import { Failure, messageOf } from "../../../lib/failure.ts";
import type { Prompts } from "../../../lib/prompts.ts";
import { readDocument } from "../../../lib/reading/document.ts";
import { shipped } from "../../../lib/runtime/package.ts";
import { inert } from "../../../lib/showing/inert.ts";
import type { GatewaySettings } from "../../../models/index.ts";
import { type AgentFile, agentFileSchema, interpret } from "../format.ts";
import type { Grants } from "../grants.ts";
import { intendedIds, isMarkdown, stemOf } from "./intended.ts";
import { type Configured, readMarkdownAgent } from "./markdown.ts";

const MAX_FOLDER_ENTRIES = 20_000;
const JSON_FILE = /\.jsonc?$/i;
const OTHER_FORMAT = /\.(json5|ya?ml|toml|markdown|(json|md)\.txt)$/i;

/** What a file may refer to. */
interface Known extends Configured {
  executors: string[];
  prompts: Prompts;
}

interface Settings {
  agentsDir?: string;
  untrustedAgentsDir?: string;
  gateway: GatewaySettings;
  executors: object;
  mcpServers: object;
}

interface Folder {
  agents: Map<string, { file: string; agent: AgentFile }>;
  /** Ids, in lower case, under which no agent may run, since it would lack a file's limits. With none, any built-in's. */
  holds: { ids?: string[]; why: string }[];
  warnings: string[];
}

/**
 * The built-in agents with the user's over them. A user who meant to restrict an agent must not get an unrestricted one
 * instead, so a file that does not load switches off every agent that it may be meant for. `unavailable` says why.
 */
export function loadAgents(
  { agentsDir, untrustedAgentsDir, gateway, executors, mcpServers }: Settings,
  prompts: Prompts,
): { agents: AgentFile[]; unavailable: Map<string, string>; warnings: string[] } {
  const known = {
    models: gateway.models,
    servers: Object.keys(mcpServers),
    executors: Object.keys(executors),
    prompts,
  };
  const { agents, warnings } = readFolder(shipped("agents"), known, []);
  const builtIn = [...agents.keys()];
  const own = readFolder(agentsDir, known, builtIn);
  warnings.push(...own.warnings);
  for (const [id, found] of own.agents) {
    if (agents.has(id)) warnings.push(`${found.file} replaces the built-in agent \`${id}\`.`);
    agents.set(id, found);
  }

  const unavailable = new Map<string, string>();
  const untrusted = untrustedHolds(readFolder(untrustedAgentsDir, known, builtIn));
  for (const { ids = builtIn.filter((id) => !own.agents.has(id)), why } of [...own.holds, ...untrusted]) {
    for (const id of ids.filter((it) => !unavailable.has(it)))
      unavailable.set(id, inert(`The ${builtIn.includes(id) ? "built-in" : "agent"} \`${id}\` is off ${why}.`));
  }
  for (const id of agents.keys()) {
    const reason = unavailable.get(id.toLowerCase());
    if (reason && agents.delete(id)) warnings.push(reason);
  }
  return { agents: [...agents.values()].map(({ agent }) => agent), unavailable, warnings: warnings.map(inert) };
}

function untrustedHolds({ agents, holds }: Folder): Folder["holds"] {
  const why = "because `agents_dir` redefines it, and baton.yaml is not trusted. Run `baton trust`";
  const defined = [...agents.keys()].map((id) => id.toLowerCase());
  return [defined, ...holds.map(({ ids }) => ids)].map((ids) => ({ ids, why }));
}

function readFolder(dir: string | undefined, known: Known, builtIn: string[]): Folder {
  const folder: Folder = { agents: new Map(), holds: [], warnings: [] };
  const { agents, holds, warnings } = folder;
  const files = dir ? filesIn(dir, folder) : [];
  for (const file of [...files.filter((it) => JSON_FILE.test(it)), ...files.filter(isMarkdown)]) {
    try {
      addAgent(file, known, builtIn, folder);
    } catch (error) {
      const namesFile = error instanceof Failure && error.code === "bad_config";
      warnings.push(`An agent was not loaded. ${namesFile ? "" : `${file}: `}${messageOf(error)}`);
      const ids = intendedIds(file, builtIn);
      holds.push({ ids, why: `until ${basename(file)} is fixed${ids ? "" : ", since that file's id cannot be read"}` });
    }
  }

  const unreplaced = builtIn.filter((id) => !agents.has(id));
  for (const file of files.filter((it) => OTHER_FORMAT.test(it) && unreplaced.includes(stemOf(it))))
    holds.push({ ids: [stemOf(file)], why: `because ${basename(file)} is not read. Make it a .json or .md file` });
  for (const [id, { file }] of agents) {
    const isSlipFor = (meant: string): boolean => distance(id.toLowerCase(), meant) <= (stemOf(file) === meant ? 1 : 0);
    const why = `because ${basename(file)} has the id \`${id}\`, which looks like a slip for it. Correct the id`;
    holds.push({ ids: unreplaced.filter(isSlipFor), why });
  }
  return folder;
}

function addAgent(file: string, known: Known, builtIn: string[], { agents, holds, warnings }: Folder): void {
  if (!statSync(file).isFile()) throw new Failure("bad_agent", "This is not a file.");
  const own: string[] = [];
  const agent = isMarkdown(file) ? readMarkdownAgent(file, known, own) : readJsonAgent(file, own);
  if (!agent) return;
  if ("disabled" in agent) {
    const id = agent.disabled.toLowerCase();
    if (builtIn.includes(id) && !agents.has(id))
      holds.push({ ids: [id], why: `because ${basename(file)} disables it` });
    return;
  }
  checkReferences(agent, known);
  const twin = agents.get(agent.id);
  if (!twin) {
    agents.set(agent.id, { file, agent });
    warnings.push(...own);
    return;
  }
  warnings.push(`An agent was not loaded. ${file}: \`id\` is \`${agent.id}\`, as in ${twin.file}.`);
  if (!isWithin(twin.agent.grants, agent.grants)) {
    const why = `because ${basename(file)} and ${basename(twin.file)} give it different tools. Keep one of them`;
    holds.push({ ids: [agent.id.toLowerCase()], why });
  }
}

function isWithin(inner: Grants, outer: Grants): boolean {
  const allowsAsMuch = outer.allowed.includes("*") || inner.allowed.every((glob) => outer.allowed.includes(glob));
  return allowsAsMuch && outer.blocked.every((glob) => inner.blocked.includes(glob));
}

function filesIn(root: string, { holds, warnings }: Folder): string[] {
  const files: string[] = [];
  const folders = [root];
  const seen = new Set<string>();
  for (const dir of folders) {
    try {
      const { dev, ino } = statSync(dir, { bigint: true });
      if (seen.has(`${dev}:${ino}`)) continue;
      seen.add(`${dev}:${ino}`);
      if (files.length + folders.length > MAX_FOLDER_ENTRIES) {
        holds.push({ why: `because ${root} has over ${MAX_FOLDER_ENTRIES} files. Give agents a folder of their own` });
        break;
      }
      for (const path of readdirSync(dir).map((name) => join(dir, name))) (isFolder(path) ? folders : files).push(path);
    } catch (error) {
      warnings.push(`Cannot read ${dir}: ${messageOf(error)}`);
      holds.push({ why: `until the folder ${basename(dir)} can be read` });
    }
  }
  // Editors and archivers leave hidden twins beside real files.
  return files.filter((path) => !/^\.|^readme\.md$/i.test(basename(path))).sort();
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function readJsonAgent(file: string, warnings: string[]): AgentFile {
  const document = readDocument(file, agentFileSchema);
  warnings.push(...document.warnings);
  return interpret(document.value, (text) => warnings.push(`${file}: ${text}`));
}

function checkReferences({ model, execution: { executor }, prompts }: AgentFile, known: Known): void {
  const missing = (field: string, name: string, section: string): Failure =>
    new Failure("bad_agent", `\`${field}\` is \`${name}\`, which is not under \`${section}\` in baton.yaml.`);
  if (!["main", "fast", ...Object.keys(known.models)].includes(model)) throw missing("model", model, "models");
  if (executor !== undefined && !known.executors.includes(executor))
    throw missing("execution.executor", executor, "executors");
  for (const { template } of prompts) if (template) known.prompts.render(template);
}
