import { basename, dirname, isAbsolute, relative, resolve, sep } from "node:path";
import type { Flags } from "../config/config.ts";
import { Failure } from "../lib/failure.ts";
import { Prompts } from "../lib/prompts.ts";
import { readText } from "../lib/reading/document.ts";
import { shipped } from "../lib/runtime/package.ts";
import { loadAgents } from "../programs/agent/files/files.ts";
import { compileCard, type Problem, type Validation } from "../programs/cards/compile/compile.ts";
import { toMermaid } from "../programs/cards/compile/mermaid.ts";
import { formatProblem } from "../programs/cards/compile/reading/problems.ts";
import { CardFolders } from "../programs/cards/library.ts";
import { loadPlugins } from "../programs/cards/run/hooks.ts";
import { limitsIn } from "../programs/cards/settings.ts";
import { TEAM_STEP_TYPES } from "../programs/team/team.ts";
import { trustedConfig } from "./trust.ts";

export interface CardFlags extends Flags {
  json?: boolean;
}

export async function validateCards(files: string[], flags: CardFlags): Promise<void> {
  const compile = await compiler(flags);
  const results = files.map((file) => {
    const { errors, warnings } = compile(file);
    return { file, valid: errors.length === 0, errors, warnings };
  });
  if (results.some(({ valid }) => !valid)) process.exitCode = 1;
  if (flags.json) return console.log(JSON.stringify(results, null, 2));
  for (const result of results) {
    for (const line of linesOf(result)) console.log(line);
    if (result.valid) console.log(`${result.file}: valid`);
  }
}

export async function graphCard(file: string, flags: CardFlags): Promise<void> {
  const { compiled, ...problems } = (await compiler(flags))(file);
  for (const line of linesOf(problems)) console.error(line);
  if (!compiled) process.exitCode = 1;
  else console.log(flags.json ? JSON.stringify(compiled, null, 2) : toMermaid(compiled).trimEnd());
}

function linesOf({ errors, warnings }: Validation): string[] {
  const asWarning = (problem: Problem): Problem => ({ ...problem, message: `(warning) ${problem.message}` });
  return [...errors, ...warnings.map(asWarning)].map(formatProblem);
}

/** Judges a file as the server would, with the same agents, plugins and limits. */
async function compiler(flags: CardFlags): Promise<(file: string) => Validation> {
  const config = await trustedConfig(flags);
  for (const warning of config.warnings) console.error(`! ${warning}`);
  const { agents } = loadAgents(config, new Prompts(config.promptsDir));
  const plugins = await loadPlugins(config.cards.plugins);
  const context = {
    capabilities: agents.filter(({ master }) => !master).flatMap(({ capabilities }) => capabilities),
    stepTypes: [
      ...(config.team.enabled ? TEAM_STEP_TYPES : []),
      ...plugins.flatMap(({ stepTypes = {} }) => Object.keys(stepTypes)),
    ],
    limits: limitsIn(config.cards),
  };
  return (file) => {
    const { root, path } = placeOf(resolve(file), config.cards.dir);
    const folders = new CardFolders(root);
    const locate = (problem: Problem): Problem => ({
      ...problem,
      file: problem.file === path ? file : folders.locate(problem.file ?? ""),
    });
    try {
      const { compiled, errors, warnings } = compileCard(readText(file), {
        ...context,
        path,
        read: (ref) => folders.read(ref),
      });
      return { compiled, errors: errors.map(locate), warnings: warnings.map(locate) };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return { errors: [{ code: "unreadable", message: error.message, line: 1, file, level: "syntax" }], warnings: [] };
    }
  };
}

/** A file that is in no cards folder is judged as if its own folder were one. */
function placeOf(file: string, userDir: string | undefined): { root: string; path: string } {
  for (const root of [...(userDir ? [userDir] : []), shipped("cards")]) {
    const parts = relative(root, file).split(sep);
    if (parts[0] !== ".." && !isAbsolute(parts.join(sep))) return { root, path: parts.join("/") };
  }
  return { root: dirname(file), path: basename(file) };
}
