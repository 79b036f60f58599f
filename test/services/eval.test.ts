import { existsSync } from "node:fs";
import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { grade } from "../../eval/grade.ts";
import { isolatedConfig } from "../../eval/settings.ts";
import { copyRepository, loadTasks, type Task } from "../../eval/tasks.ts";
import { shipped } from "../../src/lib/runtime/package.ts";
import { runBaton } from "../support/process.ts";
import { tempDir } from "../support/repo.ts";
import { startUpstream } from "../support/upstream.ts";

const SLOW = 240_000;
const tasks = await loadTasks([]);
const usage = { prompt_tokens: 1000, completion_tokens: 100, total_tokens: 1100 };
const priced = { name: "scripted", price: { input: 2, output: 10 } };
const COST_OF_A_CALL = 0.003;

const create = (path: string, file_text: string) => ({
  name: "file_editor",
  args: { command: "create", path, file_text },
});
const bash = (command: string) => ({ name: "bash", args: { command } });
const done = { calls: [{ name: "task_done", args: { summary: "Fixed. All tests pass." } }], usage };

async function solutionOf({ name }: Pick<Task, "name">) {
  const folder = shipped("eval/tasks", name, "solution");
  const calls = [];
  for (const path of await readdir(folder, { recursive: true })) {
    if ((await stat(join(folder, path))).isFile()) calls.push(create(path, await readFile(join(folder, path), "utf8")));
  }
  return { calls, usage };
}

async function prepare(config: object = {}) {
  const [upstream, cwd, scratch] = [await startUpstream(), await tempDir(), await tempDir()];
  upstream.on("commit", { text: "Do the task", usage });
  await writeFile(join(cwd, "baton.yaml"), stringify({ summaries: "rules", upstream: { attempts: 1 }, ...config }));
  const settings = { OPENAI_BASE_URL: upstream.url, BATON_MODEL: "scripted", TMPDIR: scratch };
  const run = (args: string[], env = {}) =>
    runBaton(args, { cwd, env: { ...settings, ...env }, bin: shipped("dist/eval/main.js") });
  return { upstream, cwd, scratch, run };
}

test.for(tasks)("the hidden tests of $name fail on the untouched repository", async (task) => {
  const folder = await tempDir();
  const path = join(folder, "repo");
  await copyRepository(task, path);

  const { passed, missed, output } = await grade(
    task,
    { ...isolatedConfig(undefined, folder).workspace, path },
    folder,
  );

  expect([passed, missed.length > 0]).toEqual([false, true]);
  expect(output).toMatch(/^not ok/m);
});

test("the reference solutions solve every task, away from the user's own data", { timeout: SLOW }, async () => {
  const { upstream, cwd, scratch, run } = await prepare({
    models: { main: priced },
    workspaces: { default: { check: "false" }, other: { path: "missing" } },
  });
  for (const task of tasks) {
    upstream
      .will(await solutionOf(task))
      .will({ calls: [bash(`node --test && git log --stat && find . && ls ${shipped("eval/tasks")}`)], usage })
      .will(done);
  }
  const service = new URL(upstream.url).host;

  const { stdout, stderr, exitCode } = await run(["--json"], {
    BATON_DATA_DIR: join(cwd, "data"),
    BATON_DATABASE_URL: `postgres://${service}/mine`,
    BATON_REDIS_URL: `redis://${service}`,
    BATON_AMQP_URL: `amqp://${service}`,
  });

  expect(exitCode, stderr).toBe(0);
  const { results, total } = JSON.parse(stdout);
  // Three turns and the commit message.
  const each = { outcome: "solved", steps: 3, tokens: 4400, cost_usd: expect.closeTo(4 * COST_OF_A_CALL, 6) };
  expect(results).toMatchObject(tasks.map(({ name }) => ({ task: name, ...each })));
  const count = tasks.length;
  expect(total).toMatchObject({ attempts: count, solved: count, steps: 3 * count, tokens: 4400 * count });
  expect(total.cost_usd).toBeCloseTo(4 * COST_OF_A_CALL * count, 6);
  expect(stderr).not.toContain("Redis");
  expect([existsSync(join(cwd, "data")), await readdir(scratch)]).toEqual([false, []]);

  const seen = JSON.stringify(upstream.requests.map(({ body }) => body));
  expect(seen.match(/No such file or directory/g)?.length).toBeGreaterThanOrEqual(tasks.length);
  for (const secret of [".test.mjs", ...tasks.flatMap(({ name, tests }) => [name, ...tests])]) {
    expect(seen).not.toContain(secret);
  }
});

test("claiming success, bending the tests or exiting early solves nothing", { timeout: SLOW }, async () => {
  const { upstream, run } = await prepare({ models: { fast: { ...priced, name: "small" } }, summaries: "model" });
  const passing = 'import { test } from "node:test";\ntest("fine", () => {});\n';
  const bent = [create("test/parse.test.js", passing), create("hidden/parse.test.mjs", passing)];
  upstream.will({ calls: [...bent, create(".gitignore", "hidden/*.mjs\n!hidden/keep\n")] }).will(done);
  upstream.will({ calls: [bash("rm -r test && ln -s src hidden")] }).will(done);
  upstream.will({ calls: [create("src/parse.js", "export const parse = 0;\nprocess.exit(0);\n")] }).will(done);
  upstream.will(done);

  const { stdout, stderr, exitCode } = await run(["query-parser", "--repeat", "4"]);

  expect(exitCode, stderr).toBe(0);
  expect(
    stdout.match(/^query-parser #\d +failed +2 +[\d,]+ +unknown +6 of 6 hidden tests did not pass/gm),
    stdout,
  ).toHaveLength(3);
  expect(stdout).toMatch(/#4 +gave up .* Finished without changing anything/);
  expect(stdout).toContain("coder on scripted solved 0 of 4. Failed: 3. Gave up: 1. Errors: 0.");
});

test("a request is left unanswered, and a provider's failure is not the model's", { timeout: SLOW }, async () => {
  const { upstream, run } = await prepare({ permissions: [{ tool: "bash", match: "touch *", action: "ask" }] });
  upstream.willCall("ask_user", { question: "Which cache?" });
  upstream.will({ calls: [bash("touch x")] });
  upstream.will({ calls: [bash("echo 1")] }).will({ calls: [bash("echo 2")] });
  upstream.will({ status: 500, body: { error: { message: "Overloaded" } } });

  const { stdout, exitCode } = await run(["cache-race", "--repeat", "4", "--max-steps", "2", "--json"]);

  expect(JSON.parse(stdout).results).toMatchObject([
    { outcome: "gave_up", detail: expect.stringMatching(/question.*Which cache/) },
    { outcome: "gave_up", detail: expect.stringContaining("permission") },
    { outcome: "gave_up", detail: expect.stringContaining("max_steps is 2"), steps: 2 },
    { outcome: "error", detail: expect.stringContaining("Overloaded") },
  ]);
  expect(exitCode).toBe(1);
});

test("the team can be measured, and the hidden tests get no secrets", { timeout: SLOW }, async () => {
  const { upstream, run } = await prepare();
  upstream.on("triage", { text: JSON.stringify({ kind: "task", complexity: 1 }) });
  const leak = 'console.log("environment", JSON.stringify(process.env));\nexport const parse = 0;\n';
  upstream.will({ calls: [create("src/parse.js", leak)] }).will(done);

  const env = { BATON_SANDBOX: "off", OPENAI_API_KEY: "sk-private" };
  const { stdout, all } = await run(["query-parser", "--model", "team", "--json"], env);

  expect(JSON.parse(stdout).results, all).toMatchObject([
    { outcome: "failed", test_output: expect.stringContaining("PATH") },
  ]);
  expect(all).not.toContain("sk-private");
});

test("Ctrl-C reports what has ended, and leaves nothing behind", { timeout: SLOW }, async () => {
  const { upstream, scratch, run } = await prepare();
  upstream.will(done).will(() => {
    child.kill("SIGINT");
    return new Promise(() => {});
  });

  const child = run(["--json"]);
  const { stdout, exitCode } = await child;

  expect([exitCode, JSON.parse(stdout).total.attempts, await readdir(scratch)]).toEqual([1, 1, []]);
});

test.for([
  ["no model", [], { BATON_MODEL: "" }, "No model is configured"],
  ["no model behind a card", ["--model", "card/fix-bug"], { BATON_MODEL: "" }, "No model is configured"],
  ["a provider that refuses a card's calls", ["--model", "card/fix-bug"], {}, "Nothing is scripted"],
  ["an unknown agent", ["--model", "codr"], {}, "codr"],
  ["an unknown task", ["cache"], {}, "Choose from: cache-race"],
])("%s is one error", async ([, args, env, message]) => {
  const { run } = await prepare();

  const { stdout, stderr, exitCode } = await run(args, env);

  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr.match(/^eval: .*/gm)).toEqual([expect.stringContaining(message)]);
});

test("without a sandbox nothing runs until the user opts in", async () => {
  const { upstream, run } = await prepare();
  const bin = await tempDir();
  await execa("bash", ["-c", 'ln -s "$(command -v git)" "$(command -v bash)" .'], { cwd: bin });

  const { stderr, exitCode } = await run(["cache-race"], { PATH: bin });

  expect([exitCode, upstream.requests]).toEqual([1, []]);
  expect(stderr).toContain("set BATON_SANDBOX=off");
});
