// Follows a check's command through package scripts, Makefiles and shell scripts, as they are before and after a change.

import { posix } from "node:path";
import { isObject, parseJson } from "../../lib/json.ts";
import { breathe } from "../../lib/timing/pace.ts";
import { ancestorsOf, isAtOrUnder } from "../disk.ts";
import type { Store } from "../store/store.ts";
import { readBlobs } from "../store/trees.ts";
import { commandsIn, recipesFor } from "./commands.ts";
import type { Shown } from "./shown.ts";

/** How much of a check is followed. */
const LIMITS = {
  /** Each is one git process. */
  readings: 30,
  /** The characters that are parsed, and `STEP_WORK` for each step. */
  work: 3_000_000,
  fileBytes: 200_000,
  /** Of one command. */
  words: 100,
  packages: 100,
  folders: 20,
};
const STEP_WORK = 100;

/** What comes before a command's program. */
const PRELUDE =
  /^(-.*|\w+=.*|\d+[smh]?|[!{]|if|then|else|elif|do|while|env|exec|time|timeout|nice|command|xvfb-run|cross-env|npx|uv|poetry|pipenv|bundle|run|c8|nyc)$/;
const SHELL = /^((ba|da|z|k)?sh|source)$/;
const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|pwsh|elixir)$/;
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|composer|run-[sp]|npm-run-all|concurrently|turbo|lerna|nx)$/;
const ALL_PACKAGES = /^(turbo|lerna|nx|workspaces?|-r|-w|-ws|-F|--(recursive|workspaces?|filter)(=.*)?)$/;
const FILE_OPTION = /^(-[cr]|--(config|config-file|configuration|rcfile|require|import|loader|settings|env-file))$/;
const FOLDER_OPTION = /^(-C|--(prefix|cwd|dir|directory|working-dir))$/;
const MAKEFILE_OPTION = /^(-f|--(file|makefile|justfile))$/;
const MAKEFILES: ReadonlyMap<string, string[]> = new Map([
  ["make", ["GNUmakefile", "makefile", "Makefile"]],
  ["gmake", ["GNUmakefile", "makefile", "Makefile"]],
  ["just", ["justfile", "Justfile", ".justfile"]],
]);

export interface Trace {
  /** The files that the check runs or is configured by. A manifest is here only if a script that runs has changed. */
  files: Set<string>;
  /** Where its commands run; "." is the root. */
  folders: Set<string>;
  /** The words of its commands, each without a folder. */
  words: Set<string>;
}

export async function traceCheck(store: Store, shown: Shown, check: string, folder: string): Promise<Trace> {
  const tracer = new Tracer(store, shown);
  await tracer.follow(check, within(".", folder));
  return tracer.trace;
}

class Tracer {
  readonly trace: Trace = { files: new Set(), folders: new Set(), words: new Set() };
  readonly #store: Store;
  readonly #shown: Shown;
  readonly #texts = new Map<string, string[]>();
  readonly #seen = new Set<string>();
  #readings = 0;
  #work = 0;
  #changedFolders: string[] | undefined;

  constructor(store: Store, shown: Shown) {
    this.#store = store;
    this.#shown = shown;
  }

  /** `file` is the one that holds the script, if any. */
  async follow(script: string, start: string, file = "."): Promise<void> {
    if (!this.#affords(script) || !this.#isNew(script, start, file)) return;
    let folder = this.#runsIn(start);
    const outer: string[] = [];
    for (const command of commandsIn(script, `/${posix.dirname(file)}`)) {
      if (!this.#affords()) return;
      const words = command.slice(0, LIMITS.words).flatMap((word) => /^(--[\w-]+)=(.*)/.exec(word)?.slice(1) ?? word);
      const [program = "", operand = ""] = words.filter((word) => !PRELUDE.test(word));
      if (program === "(") outer.push(folder);
      else if (program === ")") folder = outer.pop() ?? folder;
      else if (program === "cd") folder = this.#runsIn(operand.includes("$") ? folder : within(folder, operand));
      else if (program === ".") await this.#run(operand, folder);
      else if (/[/.]/.test(program)) await this.#run(program, folder);
      await this.#followWords(words, folder);
      await breathe();
    }
  }

  /** A program is looked for in every word, so that wrappers such as `npx` and `uv run` need not be known. */
  async #followWords(words: readonly string[], folder: string): Promise<void> {
    for (const [at, word] of words.entries()) {
      if (!this.#affords(word)) return;
      const [name, args] = [posix.basename(word), words.slice(at + 1)];
      const makefiles = MAKEFILES.get(name);
      this.trace.words.add(name);
      if (FILE_OPTION.test(word) && args[0]) this.trace.files.add(within(folder, args[0]));
      if (makefiles) await this.#make(makefiles, args, folder);
      if (SHELL.test(name)) await this.#shell(args, folder);
      if (INTERPRETER.test(name))
        for (const path of scriptsAmong(name, args)) this.trace.files.add(within(folder, path));
      if (SCRIPT_RUNNER.test(name) || (name === "node" && args.includes("--run")))
        await this.#scripts(name, args, folder);
    }
  }

  async #shell(args: readonly string[], folder: string): Promise<void> {
    const inline = optionValue(/^-\w*c$/, args);
    const script = args.find((word) => !/^([+-]|pipefail$)/.test(word));
    if (inline !== undefined) await this.follow(inline, folder);
    else if (script !== undefined) await this.#run(script, folder);
  }

  async #run(name: string, folder: string): Promise<void> {
    const path = within(folder, name);
    this.trace.files.add(path);
    if (path.includes("node_modules/") || !/^(\.(ba|z)?sh)?$/.test(posix.extname(path))) return;
    await this.#read([path]);
    for (const text of this.#texts.get(path) ?? []) {
      if (!text.startsWith("#!") || /^#!.*sh\b/.test(text)) await this.follow(text, folder, path);
    }
  }

  async #make(names: readonly string[], args: readonly string[], from: string): Promise<void> {
    const folder = within(from, optionValue(FOLDER_OPTION, args) ?? ".");
    const named = optionValue(MAKEFILE_OPTION, args);
    const usual = (home: string): string[] => names.map((name) => within(home, name));
    // Only just looks in the folders above.
    const homes = names.includes("justfile") ? upwardsFrom(folder) : [folder];
    const paths = named ? [within(folder, named)] : homes.flatMap(usual);
    if (!this.#isNew(...paths, ...args)) return;
    await this.#read(paths);
    const nearest = paths.find((path) => this.#has(path)) ?? "";
    for (const path of paths.filter((each) => posix.dirname(each) === posix.dirname(nearest))) {
      this.trace.files.add(path);
      const home = named ? folder : posix.dirname(path);
      for (const text of this.#texts.get(path) ?? []) {
        if (!this.#affords(text)) return;
        for (const [, included = ""] of text.matchAll(/^(?:-?include|import) (.*)/gm)) {
          for (const name of commandsIn(included).flat()) this.trace.files.add(within(home, name));
        }
        for (const line of recipesFor(text, args)) await this.follow(line, home);
      }
    }
  }

  async #scripts(runner: string, args: readonly string[], from: string): Promise<void> {
    const folder = within(from, optionValue(FOLDER_OPTION, args) ?? ".");
    if (!this.#isNew(runner, folder, ...args)) return;
    const manifestIn = (home: string): string => within(home, runner === "composer" ? "composer.json" : "package.json");
    const above = upwardsFrom(folder).map(manifestIn);
    const below = [runner, ...args].some((word) => ALL_PACKAGES.test(word))
      ? this.#changedBelow(folder).map(manifestIn)
      : [];
    await this.#read([...above, ...below]);

    const wanted = args.map((word) => (word === "t" ? "test" : word.replace(/^(npm|pnpm|yarn):/, "")));
    const isWanted = (name: string): boolean =>
      wanted.some((word) => name === word || (word.endsWith("*") && name.startsWith(word.replace(/\*.*/, ""))));
    for (const path of new Set([above.find((each) => this.#has(each)) ?? "", ...below])) {
      const texts = this.#texts.get(path) ?? [];
      if (!this.#affords(...texts)) return;
      const [old = new Map<string, string>(), now = old] = texts.map(scriptsOf);
      for (const name of new Set([...old.keys(), ...now.keys()])) {
        if (!isWanted(name) && !isWanted(name.replace(/^(pre|post)/, ""))) continue;
        if (old.get(name) !== now.get(name)) this.trace.files.add(path);
        for (const script of [old.get(name), now.get(name)]) await this.follow(script ?? "", posix.dirname(path));
      }
      await breathe();
    }
  }

  /** The folders under `folder` that hold a change, the highest first. */
  #changedBelow(folder: string): string[] {
    this.#changedFolders ??= [...new Set(this.#shown.edits.flatMap(({ path }) => ancestorsOf(path)))].sort(
      (a, b) => a.length - b.length,
    );
    this.#work += this.#changedFolders.length;
    return this.#changedFolders.filter((home) => folder === "." || isAtOrUnder(home, folder)).slice(0, LIMITS.packages);
  }

  /** Gets the old and the new text of each path. One that is missing, binary or too long is empty. */
  async #read(paths: readonly string[]): Promise<void> {
    const unread = paths.filter((path) => !this.#texts.has(path) && !/^\.\.(\/|$)|[$\0]/.test(path));
    if (unread.length === 0 || ++this.#readings > LIMITS.readings) return;
    const { base, tree } = this.#shown;
    const blobs = await readBlobs(
      this.#store,
      unread.flatMap((path) => [`${base}:${path}`, `${tree}:${path}`]),
    );
    const textOf = (blob: Buffer | null): string =>
      blob && blob.length <= LIMITS.fileBytes && !blob.includes(0) ? blob.toString() : "";
    for (const [at, path] of unread.entries()) this.#texts.set(path, blobs.slice(at * 2, at * 2 + 2).map(textOf));
  }

  #has(path: string): boolean {
    return this.#texts.get(path)?.some(Boolean) ?? false;
  }

  #runsIn(folder: string): string {
    if (this.trace.folders.size < LIMITS.folders) this.trace.folders.add(folder);
    return folder;
  }

  #affords(...texts: string[]): boolean {
    this.#work += texts.reduce((sum, { length }) => sum + length, STEP_WORK);
    return this.#work <= LIMITS.work;
  }

  #isNew(...parts: string[]): boolean {
    const size = this.#seen.size;
    return this.#seen.add(parts.join("\0")).size > size;
  }
}

/** The files that an interpreter may run, given these arguments. Those after `--test` are tests, and no scripts. */
function scriptsAmong(interpreter: string, args: readonly string[]): string[] {
  if (/^(bun|deno)$/.test(interpreter) && args[0] === "test") return [];
  const at = args.findIndex((word, index) => !/^(-|run$)/.test(word) && !FILE_OPTION.test(args[index - 1] ?? ""));
  const [script, options] = [args[at], args.slice(0, at)];
  if (script === undefined || options.includes("--test")) return [];
  const module = script.replaceAll(".", "/");
  return options.at(-1) === "-m" ? [`${module}.py`, `${module}/__main__.py`] : [script, `${script}.js`];
}

function scriptsOf(text: string): Map<string, string> {
  const manifest = parseJson(text.trim());
  const scripts = isObject(manifest) && isObject(manifest.scripts) ? Object.entries(manifest.scripts) : [];
  return new Map(
    scripts.map(([name, script]) => [
      name,
      [script]
        .flat()
        .filter((it) => typeof it === "string")
        .join("\n"),
    ]),
  );
}

function optionValue(option: RegExp, args: readonly string[]): string | undefined {
  return args.find((_word, at) => option.test(args[at - 1] ?? ""));
}

/** A path from the repository's root. One that begins with a slash or a variable is taken to start there. */
function within(folder: string, path: string): string {
  const plain = path.replace(/^\$\{?\w+\}?\//, "/");
  return posix.join(plain.startsWith("/") ? "." : folder, plain, ".");
}

function upwardsFrom(folder: string): string[] {
  return [...new Set([folder, ...ancestorsOf(folder).reverse(), "."])];
}
