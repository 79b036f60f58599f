import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.ts";
import { tempDir } from "../support/repo.ts";

const LOOPS = [
  { language: "bash", file: "loop.sh", runner: "bash" },
  { language: "python", file: "loop.py", runner: "python3" },
  { language: "ts", file: "loop.mts", runner: process.execPath },
];

/** Saves the page's code block in this language, and returns the file to run. */
async function extract(language: string, file: string): Promise<string> {
  const page = await readFile("docs/clients.md", "utf8");
  const path = join(await tempDir(), file);
  await writeFile(path, page.split(`\n\`\`\`${language}\n`)[1].split("\n```\n")[0]);
  if (language !== "ts") return path;
  const types = ["--types", "node", "--typeRoots", resolve("node_modules/@types"), "--skipLibCheck"];
  await execa("tsc", ["--ignoreConfig", "--strict", "--module", "nodenext", ...types, path], { preferLocal: true });
  return path.replace(/\.mts$/, ".mjs");
}

test.for(LOOPS)("the documented $language loop commits a task, and stops at a question or an error", async (loop) => {
  const { baton, repo, upstream } = await startBaton({ config: { permissions: [{ tool: "bash", action: "ask" }] } });
  const script = await extract(loop.language, loop.file);
  const run = (task: string, key = baton.key) =>
    execa(loop.runner, [script, task], {
      env: { BATON_URL: `${baton.origin}/v1`, BATON_API_KEY: key, no_proxy: "127.0.0.1" },
      reject: false,
    });
  upstream
    .willCall("bash", { command: "echo hello > a.txt" })
    .willCall("task_done", { summary: "Wrote a.txt." })
    .willCall("ask_user", { question: "Which file?" });

  const done = await run('Write "hello" to a.txt');
  expect(done.exitCode, done.stderr).toBe(0);
  expect(done.stdout).toContain("Wrote a.txt.");
  expect(done.stdout).toContain(await repo.git("rev-parse", "HEAD"));
  expect(await repo.git("show", "HEAD:a.txt")).toBe("hello");

  expect(await run("Delete it")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Which file?") });
  expect(await run("Hi", "wrong")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("key is wrong") });
});
