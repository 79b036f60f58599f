import { mkdir, mkdtemp, readFile, realpath, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { removeFolder } from "../../src/workspace/disk.ts";

/** Keeps the machine's git configuration away from the tests, from Baton and from any process they start. */
for (const name of Object.keys(process.env)) if (name.startsWith("GIT_")) delete process.env[name];
process.env.GIT_CONFIG_GLOBAL = devNull;
process.env.GIT_CONFIG_NOSYSTEM = "1";

/** A user's repository. */
export interface Repo {
  path: string;
  write(path: string, text: string | Uint8Array): Promise<void>;
  read(path: string): Promise<string>;
  /** Git's output, trimmed. */
  git(...args: string[]): Promise<string>;
  /** The lines of `git status --porcelain`. */
  status(): Promise<string[]>;
  /** Commit subjects, newest first. */
  log(): Promise<string[]>;
}

/** A folder that is removed when the test ends. */
export async function tempDir(): Promise<string> {
  const path = await realpath(await mkdtemp(join(tmpdir(), "baton-test-")));
  onTestFinished(() => removeFolder(path));
  return path;
}

/** A repository on branch `main` whose one commit, "Initial commit", holds `files`. */
export async function createRepo(files: Record<string, string>): Promise<Repo> {
  const path = await tempDir();
  const run = async (...args: string[]): Promise<string> => (await execa("git", args, { cwd: path })).stdout;
  const lines = (text: string): string[] => text.split("\n").filter((line) => line !== "");
  const repo: Repo = {
    path,
    async write(file, text) {
      await mkdir(dirname(join(path, file)), { recursive: true });
      await writeFile(join(path, file), text);
    },
    read: (file) => readFile(join(path, file), "utf8"),
    git: async (...args) => (await run(...args)).trim(),
    status: async () => lines(await run("--no-optional-locks", "status", "--porcelain", "--untracked-files=all")),
    log: async () => lines(await run("log", "--format=%s")),
  };

  await run("init", "--quiet", "--initial-branch=main");
  const config = `[user]\nname = Test User\nemail = user@example.com\n[core]\nquotePath = false\nexcludesFile = ${devNull}\n`;
  await writeFile(join(path, ".git/config"), config, { flag: "a" });
  for (const [file, text] of Object.entries(files)) await repo.write(file, text);
  await run("add", "--all", "--force");
  await run("commit", "--quiet", "--allow-empty", "--message=Initial commit");
  return repo;
}
