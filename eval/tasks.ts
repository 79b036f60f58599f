import { cp, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { Failure } from "../src/lib/failure.ts";
import { shipped } from "../src/lib/runtime/package.ts";
import { createScratchRepository, FALLBACK_IDENTITY, Git, isolatedEnvironment } from "../src/workspace/index.ts";

const TASKS = shipped("eval", "tasks");
/** The tests that each task's repository has itself. */
export const CHECK = "npm test --silent";

export interface Task {
  name: string;
  /** All that the agent is told. */
  text: string;
  repo: string;
  /** The hidden files' contents, by name. */
  hidden: Map<string, string>;
  /** The titles of the hidden tests. */
  tests: string[];
}

/** The named tasks, or all of them if none is named. */
export async function loadTasks(names: readonly string[]): Promise<Task[]> {
  const entries = await readdir(TASKS, { withFileTypes: true });
  const known = entries.flatMap((entry) => (entry.isDirectory() ? entry.name : [])).sort();
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Failure("invalid_request", `There is no task \`${unknown}\`. Choose from: ${known.join(", ")}.`);
  }
  return Promise.all((names.length > 0 ? [...new Set(names)] : known).map(loadTask));
}

async function loadTask(name: string): Promise<Task> {
  const folder = join(TASKS, name);
  const hidden = new Map<string, string>();
  for (const file of await readdir(join(folder, "hidden"))) {
    hidden.set(file, await readFile(join(folder, "hidden", file), "utf8"));
  }
  const tests = [...[...hidden.values()].join("\n").matchAll(/^test\("([^"]+)"/gm)].flatMap((match) => match.slice(1));
  if (tests.length === 0) {
    throw new Failure("bad_config", `${join(folder, "hidden")} has no tests. Start a line with test("its title".`);
  }
  const text = (await readFile(join(folder, "task.md"), "utf8")).trim();
  return { name, text, repo: join(folder, "repo"), hidden, tests };
}

/** Makes `path` a git repository whose one commit holds the task's files. */
export async function copyRepository(task: Task, path: string): Promise<void> {
  await cp(task.repo, path, { recursive: true });
  await createScratchRepository(path);
  // In the repository's own settings, so that the user's signing and hooks stay out of Baton's commit too.
  const settings = {
    "user.name": FALLBACK_IDENTITY.name,
    "user.email": FALLBACK_IDENTITY.email,
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/no-hooks",
  };
  const git = new Git(
    path,
    isolatedEnvironment(),
    Object.entries(settings).map((setting) => setting.join("=")),
  );
  for (const setting of Object.entries(settings)) await git.text(["config", ...setting]);
  await git.text(["add", "."]);
  await git.text(["commit", "--message", "Initial commit"]);
}
