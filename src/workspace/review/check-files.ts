import { posix } from "node:path";
import { isObject, parseJson } from "../../lib/json.ts";
import { breathe } from "../../lib/timing/pace.ts";
import type { Site } from "../checkout/commands.ts";
import { isAtOrUnder } from "../disk.ts";
import { type Edit, readBlobs } from "../store/trees.ts";
import { type Trace, traceCheck } from "./check-trace.ts";
import type { Shown } from "./shown.ts";

/** Past either of these, a file that may configure tests counts as changed without being read. */
const MAX_COMPARED = { files: 200, bytes: 500_000 };

/** Files that say nothing but how tests run. */
const CONFIGURATIONS = [
  /^(vitest|jest|playwright|cypress|ava|karma|wdio|web-test-runner)\b[\w.-]*\.(config|conf|workspace|projects|setup)\b[\w.-]*\.([cm]?[jt]s|json)$/,
  /^(\.(mocharc|nycrc|c8rc|taprc)(\.\w+)?|mocha\.opts|jasmine\.(json|mjs))$/,
  /^(\.?pytest\.(ini|toml)|conftest\.py|tox\.(ini|toml)|noxfile\.py|\.coveragerc)$/,
  /^(phpunit(\.dist)?\.xml(\.dist)?|Pest\.php|\.rspec|(spec|rails|test)_helper\.(rb|exs)|dart_test\.yaml|nextest\.toml)$/,
  /^(testng\.xml|junit-platform\.properties|xunit\.runner\.json|CTest(Config|Custom)\.cmake)$|\.(runsettings|xctestplan)$/,
];

/** Files that say more, each with the part of it that is about tests. */
const PARTS: [name: RegExp, part: (text: string) => unknown][] = [
  [/^package\.json$/, keys("jest", "mocha", "ava", "vitest", "tap", "jasmine", "c8", "nyc")],
  [/^\.npmrc$/, lines(/^(script-shell|node-options|ignore-scripts)\b/)],
  [/^vite\.config\.[cm]?[jt]s$/, block(/\btest ?: ?[{\w]/)],
  [/^pyproject\.toml$/, tables(/^\[+tool\.(pytest|tox|coverage)\b/, /^(tool\.)?pytest\./)],
  [/^setup\.cfg$/, tables(/^\[(tool:pytest|pytest|tox:|testenv|coverage:)/)],
  [/^bunfig\.toml$/, tables(/^\[test\b/)],
  [/^Cargo\.toml$/, tables(/^\[\[test\]\]/, /^(autotests|test|doctest|harness|default-members) ?=/)],
  [/^pom\.xml$/, lines(/<(skipTests|skipITs|skip|maven\.test\.\w+|testFailureIgnore|(ex|in)clude|excludedGroups)>/)],
  [/^build\.gradle(\.kts)?$/, block(/^(tasks\.)?test\b|\bwithType[(<]Test\b|\bnamed(<Test>)?\(["']test["']/)],
  [/^CMakeLists\.txt$/, lines(/^(enable_testing|set_tests_properties|gtest_discover_tests)\b/i)],
];

/** Settings that matter only to a check that runs the program. */
const SETTINGS: Readonly<Record<string, RegExp>> = {
  tsc: /^tsconfig(\.[\w-]+)*\.json$/,
  eslint: /^(eslint\.config\.\w+|\.eslintrc(\.\w+)?|\.eslintignore)$/,
  biome: /^biome\.jsonc?$/,
  ruff: /^\.?ruff\.toml$/,
  mypy: /^\.?mypy\.ini$/,
  rake: /^Rakefile$/,
  task: /^Taskfile\.ya?ml$/,
  turbo: /^turbo\.json$/,
};

/** The edits to files that decide what the workspace's `check` runs. */
export async function changedCheckFiles({ store, settings }: Site, shown: Shown): Promise<Edit[]> {
  if (!settings.check || shown.edits.length === 0) return [];
  const trace = await traceCheck(store, shown, settings.check, settings.folder ?? ".");
  const names = [
    ...CONFIGURATIONS,
    ...Object.entries(SETTINGS).flatMap(([program, name]) => (trace.words.has(program) ? name : [])),
  ];
  const partOf = ({ path }: Edit) => PARTS.find(([name]) => name.test(posix.basename(path)))?.[1];
  const near = shown.edits.filter(({ path }) => isInReach(trace, path));
  const changed = new Set(
    near.filter((edit) => partOf(edit) || names.some((name) => name.test(posix.basename(edit.path)))),
  );

  const compared = near.filter(partOf).slice(0, MAX_COMPARED.files);
  const blobs = await readBlobs(
    store,
    compared.flatMap(({ before, after }) => [before?.oid ?? store.emptyTree, after?.oid ?? store.emptyTree]),
  );
  for (const [at, edit] of compared.entries()) {
    const [old, now] = [edit.before, edit.after].map((entry, side) => {
      const blob = entry ? blobs[at * 2 + side] : Buffer.alloc(0);
      return blob && blob.length <= MAX_COMPARED.bytes ? JSON.stringify(partOf(edit)?.(blob.toString())) : null;
    });
    if (old !== null && old === now) changed.delete(edit);
    await breathe();
  }
  return shown.edits.filter((edit) => changed.has(edit) || trace.files.has(edit.path));
}

/** Test runners look for settings below the folder in which they run, and in each folder above it. */
function isInReach({ folders }: Trace, path: string): boolean {
  const home = posix.dirname(path);
  return [...folders].some(
    (folder) => folder === "." || home === "." || isAtOrUnder(home, folder) || isAtOrUnder(folder, home),
  );
}

function keys(...names: string[]): (text: string) => unknown[] {
  return (text) => {
    const manifest = parseJson(text.trim());
    return names.map((name) => (isObject(manifest) ? manifest[name] : undefined));
  };
}

function lines(pattern: RegExp): (text: string) => string[] {
  return (text) => meaningfulLines(text).filter((line) => pattern.test(line));
}

/** The tables of a TOML or INI file that `heading` matches, and elsewhere the lines that `key` does. */
function tables(heading: RegExp, key?: RegExp): (text: string) => string[] {
  return (text) => {
    let isInside = false;
    return meaningfulLines(text).filter((line) => {
      if (/^\[+ ?[a-z]/i.test(line)) isInside = heading.test(line.replace(/[ "']/g, ""));
      return isInside || key?.test(line);
    });
  };
}

/** Each line that `start` matches, with those up to its closing brace. */
function block(start: RegExp): (text: string) => string[] {
  return (text) => {
    let depth = 0;
    return meaningfulLines(text).filter((line) => {
      if (depth <= 0 && !start.test(line)) return false;
      depth = Math.max(depth, 0) + line.split("{").length - line.split("}").length;
      return true;
    });
  };
}

function meaningfulLines(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter((line) => line !== "" && !/^(#|;|\/\/)/.test(line));
}
