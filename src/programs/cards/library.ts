import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { extname, join, sep } from "node:path";
import { Failure } from "../../lib/failure.ts";
import { readText } from "../../lib/reading/document.ts";
import { shipped } from "../../lib/runtime/package.ts";
import { type CardContext, compileCard, EXTENSIONS, spellingsOf, type Validation } from "./compile/compile.ts";
import type { Compiled } from "./compile/graph.ts";
import { formatProblem, type Problem } from "./compile/reading/problems.ts";

export interface Library {
  /** By path within the folder, without the extension. */
  cards: Map<string, Compiled>;
  warnings: string[];
  /** For a card that is in no file. Its references start at the folder's root. */
  compile(source: string | object): Validation;
}

/** What a card is checked against. */
export type Surroundings = Omit<CardContext, "read" | "path">;

/** The built-in cards with the user's over them. A broken file is reported, and costs only the cards that need it. */
export function loadCards(userDir: string | undefined, context: Surroundings): Library {
  const folders = new CardFolders(userDir);
  const compile = (source: string | object, path?: string): Validation => folders.compile(source, context, path);
  const describe = (problem: Problem): string =>
    formatProblem({ ...problem, file: folders.locate(problem.file ?? "") });

  const cards = new Map<string, Compiled>();
  const warnings = new Set<string>();
  for (const [key, path] of folders.list((warning) => warnings.add(warning))) {
    try {
      const { compiled, errors, warnings: remarks } = compile(folders.read(path) ?? "", path);
      if (compiled) cards.set(key, compiled);
      else warnings.add(`The card \`${key}\` was not loaded. ${errors.map(describe).join("\n")}`);
      // A card that is only ever a child is right to have no root context.
      for (const remark of remarks) if (remark.code !== "needs_root_context") warnings.add(describe(remark));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      warnings.add(`The card \`${key}\` was not loaded. ${error.message}`);
    }
  }
  return { cards, warnings: [...warnings], compile: (source) => compile(source) };
}

/** The user's folder laid over the built-in one. */
export class CardFolders {
  readonly #roots: string[];

  constructor(userDir: string | undefined) {
    this.#roots = [...new Set([userDir, shipped("cards")])].filter((dir) => dir !== undefined).filter(existsSync);
  }

  compile(source: string | object, context: Surroundings, path?: string): Validation {
    return compileCard(source, { ...context, path, read: (ref) => this.read(ref) });
  }

  /** The file that `path` stands for. */
  locate(path: string): string | undefined {
    const root = this.#rootOf(path);
    return root && join(root, path);
  }

  read(path: string): string | undefined {
    const root = this.#rootOf(path);
    if (root === undefined) return undefined;
    const file = realpathSync(join(root, path));
    if (file.startsWith(join(realpathSync(root), sep))) return readText(file);
    throw new Failure("path_escape", `${join(root, path)} is a link that leaves the cards folder. Copy the card in.`);
  }

  /** Each card's key and path. */
  list(warn: (warning: string) => void): Map<string, string> {
    const found = new Map<string, string>();
    for (const root of this.#roots.toReversed()) {
      const own = new Map<string, string>();
      for (const path of pathsIn(root, "")) {
        const key = path.slice(0, -extname(path).length);
        const twin = own.get(key);
        if (twin) warn(`${join(root, path)} was not loaded, since ${twin} is the card \`${key}\`. Rename one.`);
        else own.set(key, path);
      }
      for (const [key, path] of own) {
        if (found.has(key)) warn(`${join(root, path)} replaces the built-in card \`${key}\`.`);
        found.set(key, path);
      }
    }
    return found;
  }

  /** The user's card hides the built-in one of the same key, even with another extension. */
  #rootOf(path: string): string | undefined {
    const has = (root: string, it: string): boolean => existsSync(join(root, it)) && statSync(join(root, it)).isFile();
    const root = this.#roots.find((dir) => spellingsOf(path).some((it) => has(dir, it)));
    return root !== undefined && has(root, path) ? root : undefined;
  }
}

/** Linked folders are not entered. Editors and archivers leave hidden twins beside real files. */
function pathsIn(root: string, folder: string): string[] {
  return readdirSync(join(root, folder), { withFileTypes: true })
    .filter(({ name }) => !name.startsWith("."))
    .flatMap((entry) => {
      if (entry.isDirectory()) return pathsIn(root, `${folder}${entry.name}/`);
      return EXTENSIONS.includes(extname(entry.name).toLowerCase()) ? [folder + entry.name] : [];
    })
    .sort();
}
