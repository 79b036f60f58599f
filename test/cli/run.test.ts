import { once } from "node:events";
import { expect, test } from "vitest";
import { startBaton, surroundings } from "../support/baton.ts";
import { v2, withCards } from "../support/cards.ts";
import { create, gate } from "../support/client.ts";
import { runBaton, spawnBaton } from "../support/process.ts";
import { createRemote } from "../support/remote.ts";
import { createRepo, tempDir } from "../support/repo.ts";

/** `baton run` beside a server that has its repository. It has no model of its own, so it can work through no other. */
async function withServer(options = {}) {
  const world = await startBaton(options);
  const env = {
    BATON_PORT: new URL(world.baton.origin).port,
    BATON_API_KEY: world.env.BATON_API_KEY,
    BATON_DATA_DIR: await tempDir(),
  };
  return { ...world, env, run: (...args) => runBaton(["run", ...args], { cwd: world.repo.path, env }) };
}

test("with no terminal it shows the steps and the diff and asks nothing, and --approve then commits", async () => {
  const { run, upstream, repo } = await withServer({ env: { BATON_FAST_MODEL: "quick" } });
  upstream.willCall("file_editor", create("a.txt", "safe\u001b[2Khidden\n")).willSay("Done.\u001b]0;x\u0007");

  const first = await run("Add a");
  expect(first.exitCode).toBe(2);
  expect(first.stdout).toMatch(
    /^Session ses_\S+\n {3}1 ✓ Working on the task.*\n {3}2 ✓ [\s\S]*\+safe␛\[2Khidden[\s\S]*Review: \[AI\] Fix the bug/,
  );
  expect(first.all).not.toContain("\u001b");

  const second = await run(
    "--session",
    /--session (\S+)/.exec(first.stdout)[1],
    "--approve",
    "--branch",
    "work",
    "--json",
  );
  expect(JSON.parse(second.stdout)).toMatchObject({
    outcome: "committed",
    branch: "work",
    commit: await repo.git("rev-parse", "work"),
  });
  expect([second.exitCode, await repo.status()]).toEqual([0, []]);
});

test("a question needs a human, its answer is the next task, and no change is its own exit code", async () => {
  const { run, upstream } = await withServer();
  upstream.willCall("ask_user", { question: "Which file?" }).willSay("It is fine.");

  const asked = JSON.parse((await run("Look", "--approve", "--json")).stdout);
  expect(asked).toMatchObject({ exit_code: 2, session: { pending: { prompt: "Which file?" } } });
  expect((await run("--session", asked.session_id)).stdout).toMatch(
    /for your answer\.\n.*--session \S+ "Your answer"$/,
  );

  const answered = await run("--json", "--session", asked.session_id, "The README");
  expect([answered.exitCode, JSON.parse(answered.stdout).answer]).toEqual([3, "It is fine."]);
});

test("a permission is given with the task `approve`, a failing check says why, and the way on keeps the flags", async () => {
  const other = await createRepo({ a: "a" });
  const { run, env, upstream } = await withServer({
    config: {
      permissions: [{ tool: "bash", action: "ask" }],
      review: { check_retries: 0 },
      workspaces: { default: { check: "echo $((6 * 7)) are wrong; false" }, other: { path: other.path } },
    },
  });
  upstream.willCall("bash", { command: "touch a" }).willSay("Done.");

  const { session_id } = JSON.parse((await run("Add a", "--json")).stdout);
  const elsewhere = await runBaton(["run", "--session", session_id, "approve"], { cwd: other.path, env });
  const { stdout, exitCode } = await run("--session", session_id, "approve", "--branch", "work");

  expect(elsewhere.stderr).toContain("belongs to");
  expect(exitCode).toBe(4);
  expect(stdout).toMatch(/42 are wrong[\s\S]*The check FAILS[\s\S]*--session \S+ --branch 'work'$/);
});

test("--approve after a new commit asks for a new check, and names no field of the API", async () => {
  const { env, upstream, repo } = await surroundings();
  const run = (...args) => runBaton(["run", ...args], { cwd: repo.path, env });
  upstream.willCall("file_editor", create("a")).willSay("Done.");
  await run("Add a", "--check", "true");
  await repo.write("b", "b");
  await repo.git("add", "b");
  await repo.git("commit", "--message", "Add b");

  const { stdout, exitCode } = await run("--continue", "--approve");

  expect(exitCode).toBe(2);
  expect(stdout).toContain("Send the session a message to have it checked again, and give --check with it.\n");
});

test("--push says where it commits, stays in the way on, and claims no commit for a task that made none", async () => {
  const { run, upstream, repo } = await withServer();
  await repo.git("remote", "add", "origin", (await createRemote()).path);
  upstream.willCall("file_editor", create("a")).willSay("Done.").willSay("It is empty.");

  const { stdout } = await run("Add a", "--push", "--require-evidence");
  expect(stdout).toContain("Approving commits to a branch of this session's own.\nApproving also pushes it.");
  expect(stdout).toMatch(/--session \S+ --push --require-evidence$/);
  expect((await run("--continue", "--push", "--approve")).stdout).toMatch(/on baton\/\S+, and pushed it/);
  expect((await run("--continue", "--push", "What is in it?")).exitCode).toBe(3);
});

test("--pull-request without a forge is refused before the task starts", async () => {
  const { run, upstream } = await withServer();

  const { stderr } = await run("Add a", "--pull-request");

  expect([stderr, upstream.steps]).toEqual([expect.stringContaining("workspaces.default.forge"), []]);
});

test("errors exit with 1 and name their cause, in JSON too", async () => {
  const { run, env, baton } = await withServer();
  const other = await createRepo({ a: "a" });

  const results = await Promise.all([
    run(),
    run("Hi", "--model", "nobody", "--json"),
    run("Hi"),
    runBaton(["run", "Hi"], { cwd: await tempDir(), env }),
    runBaton(["run", "Hi", "--url", baton.origin], { cwd: other.path, env }),
    run("Hi", "--branch", "main"),
  ]);

  expect(results.map(({ exitCode }) => exitCode)).toEqual([1, 1, 1, 1, 1, 1]);
  expect(JSON.parse(results[1].stdout)).toMatchObject({ outcome: "error", error_code: "model_not_found" });
  expect(results.map(({ stderr }) => stderr)).toEqual([
    expect.stringContaining("Give a task"),
    "",
    expect.stringMatching(/Nothing is scripted.*\nTo go on: baton run --session/),
    expect.stringContaining("git init"),
    expect.stringContaining("Choose with --workspace: default"),
    expect.stringMatching(/^baton: The branch "main" exists[^\n]*$/),
  ]);
});

test("beside a server for another repository it runs its own, and --approve never commits a failing check", async () => {
  const world = await surroundings({ config: { review: { check_retries: 0 } } });
  const server = await spawnBaton(world);
  const repo = await createRepo({ a: "a" });
  const env = { ...world.env, BATON_PORT: new URL(server.baton.origin).port, BATON_WORKSPACE: repo.path };
  const run = async (...args) =>
    JSON.parse((await runBaton(["run", "--approve", "--json", ...args], { cwd: world.cwd, env })).stdout);
  world.upstream
    .willCall("file_editor", create("b"))
    .willSay("Done.")
    .willCall("file_editor", create("c"))
    .willSay("Done.");

  const { session_id, ...failed } = await run("Add b", "--check", "test -e c");
  expect(failed).toMatchObject({ exit_code: 4, commit: null, review: { check: { exit_code: 1 } } });

  const unchecked = await run("--session", session_id, "Add c too");
  expect(unchecked).toMatchObject({ exit_code: 2, message: expect.stringContaining("`test -e c` has not run") });

  world.upstream.willSay("Done.");
  expect((await run("--session", session_id, "--check", "test -e c", "Submit again")).exit_code).toBe(0);
  expect([(await repo.log()).length, (await world.repo.log()).length]).toEqual([2, 1]);
});

test("a running server that lacks the repository's check or rules is passed over, and with --url it is said", async () => {
  const world = await surroundings({ config: { permissions: [{ tool: "search", action: "deny" }] } });
  const { origin } = (await spawnBaton(world)).baton;
  const { repo, upstream } = world;
  const env = { ...world.env, BATON_PORT: new URL(origin).port };
  const run = (...args) => runBaton(["run", "Go", ...args], { cwd: repo.path, env });
  const rule = "permissions: [{ tool: bash, match: touch denied*, action: deny }]";
  await repo.write("baton.yaml", `${rule}\nreview: { check_retries: 0 }\nworkspaces: { default: { check: "false" } }`);

  upstream.willCall("bash", { command: "touch denied" }).willCall("bash", { command: "touch ok" }).willSay("Done.");
  const own = await run("--approve", "--json");
  expect(JSON.parse(own.stdout)).toMatchObject({ outcome: "check_failed", review: { files: [{ path: "ok" }] } });
  expect(own.stderr).toContain("is not used");

  upstream.willSay("Fine.").willSay("Fine.");
  const named = await run("--url", origin);
  expect(named.stdout).toContain("WITHOUT the check `false`, the deny rule `bash: touch denied*`");

  await repo.write("baton.yaml", "permissions: [{ tool: search, action: ask }]");
  expect(await run()).toMatchObject({ exitCode: 3, all: expect.not.stringContaining("The server at") });
});

test("--continue and `baton sessions` keep to this repository, though another shares its database", async () => {
  const { upstream, cwd, env, repo } = await surroundings();
  const other = await createRepo({ "package.json": '{"scripts": {"test": "node --test"}}', "yarn.lock": "" });
  const baton = (where, ...args) => runBaton(args, { cwd, env: { ...env, BATON_WORKSPACE: where.path } });
  upstream.on("step", { text: "Hello." });

  const { session_id } = JSON.parse((await baton(repo, "run", "--json", "Mine")).stdout);
  const theirs = await baton(other, "run", "Theirs");
  const continued = await baton(repo, "run", "--continue", "--json", "More");
  const listed = await baton(repo, "sessions", "--json");
  const all = await baton(repo, "sessions", "--all");

  expect((await baton(repo, "sessions", "--status", "wating")).stderr).toContain("--status needs one of: ready");
  expect(theirs.stdout).toContain("This repository suggests --check 'yarn test'");
  expect(JSON.parse(continued.stdout)).toMatchObject({ session_id, session: { step: 2 } });
  expect(JSON.parse(listed.stdout)).toMatchObject([{ id: session_id, title: "Mine" }]);
  expect(all.stdout).toMatch(/^ses_\S+ +completed\n {2}Theirs .*\nses_\S+ +completed\n {2}Mine .*$/);
});

test("--image reaches the model, and the session's id is printed before a kill can lose it", async () => {
  const { run, upstream, repo, baton } = await withServer();
  await repo.write("shot.png", Buffer.from("89504e470d0a1a0a", "hex"));
  const reply = gate({ text: "A cart." });
  upstream.will(reply.answer);

  const child = run("What is this?", "--image", "shot.png");
  const [printed] = await once(child.stdout, "data");
  await reply.waitFor();
  child.kill("SIGKILL");
  reply.open();

  expect(`${printed}`).toBe(`Session ${(await baton.get("/sessions")).data[0].id}\n`);
  expect(JSON.stringify(upstream.steps[0].body)).toContain("data:image/png;base64,iVBORw0KGgo=");
});

test("--json prints its object after a wrong flag, a signal to stop, and a wait that --wait has ended", async () => {
  const card = v2([{ id: "hold", type: "wait", event: "go" }]);
  const { run } = await withServer(await withCards({ test: card }));
  const waiting = ["--json", "--model", "card/test", "--input", "{}"];
  const stopped = run(...waiting);
  stopped.stderr.once("data", () => stopped.kill("SIGTERM"));

  const results = await Promise.all([
    run("--json", "--aprove", "Hi"),
    run("--json", "--image", "README.md", "Hi"),
    run("--json", "--continue", "--session", "a"),
    stopped,
    run(...waiting, "--wait", "0"),
  ]);

  expect(results.map(({ exitCode }) => exitCode)).toEqual([1, 1, 1, 1, 2]);
  expect(results.map(({ stdout }) => JSON.parse(stdout))).toMatchObject([
    { error_code: "invalid_request", message: expect.stringContaining("--aprove") },
    { message: expect.stringContaining("README.md is no PNG") },
    { message: expect.stringContaining("either --continue") },
    { session_id: expect.any(String), message: expect.stringMatching(/^Stopped.*server finishes any step/) },
    { outcome: "needs_human", message: expect.stringContaining("the signal `go`"), session: { status: "waiting" } },
  ]);
});

test("with no terminal, `baton` alone prints the help", async () => {
  const repo = await createRepo({ a: "a" });

  const { stderr, exitCode } = await runBaton([], { cwd: repo.path, env: {} });

  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^Usage: baton/)]);
});
