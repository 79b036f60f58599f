import { readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { type Repo, tempDir } from "../support/repo.ts";
import { type Agent, connect, lines, startInNewRepo } from "../support/workspace.ts";

const HOST = fileURLToPath(new URL("../support/approve-host.mjs", import.meta.url));
const approval = { id: "review", message: "Agent's work" };

async function startWithDraft(): Promise<{ repo: Repo; agent: Agent }> {
  const { repo, agent } = await startInNewRepo({ f: lines(), gone: "g\n" }, { sandbox: "off" });
  await agent.replace("f", "line 1", "agent");
  await agent.run("rm gone; mkdir dir; echo new > dir/new");
  return { repo, agent };
}

/** Approves in a child process whose `git`, on being given `word`, runs `lastAct` and then kills that process. */
async function crashAt({ settings, checkout }: Agent, word: string, lastAct = ":"): Promise<void> {
  const bin = await tempDir();
  const shim = `#!/bin/sh
    PATH="\${PATH#*:}"
    case " $* " in *" ${word} "*) ${lastAct}; kill -9 $PPID; exit 1;; esac
    exec git "$@"`;
  await writeFile(join(bin, "git"), shim, { mode: 0o755 });
  const options = { env: { PATH: `${bin}:${process.env.PATH}` }, reject: false };
  const host = await execa(process.execPath, [HOST, JSON.stringify({ settings, checkout, approval })], options);
  expect(host.signal, host.stderr).toBe("SIGKILL");
}

async function locksIn(repo: Repo): Promise<string[]> {
  return (await readdir(join(repo.path, ".git"), { recursive: true })).filter((name) => /lock|baton/.test(name));
}

test.for([
  ["before the journal", "diff-index", ":"],
  ["between the files and the index", "--refresh", ":"],
  ["inside the update of the ref", "update-ref", "touch .git/HEAD.lock .git/refs/heads/main.lock"],
  ["after the ref has moved", "update-ref", 'git "$@"'],
] as const)("an approval killed %s lands once when repeated", async ([, word, lastAct]) => {
  const { repo, agent } = await startWithDraft();
  await crashAt(agent, word, lastAct);
  expect(await locksIn(repo)).toContain("index.lock");

  const approved = await agent.approve(approval);

  expect(approved).toMatchObject({ kind: "landed", commit: await repo.git("rev-parse", "HEAD") });
  expect(await repo.log()).toEqual(["Agent's work", "Initial commit"]);
  expect(await repo.git("rev-parse", "HEAD^{tree}")).toBe(agent.checkout.tree);
  expect(await repo.status()).toEqual([]);
  expect(await locksIn(repo)).toEqual([]);
});

test("starting again finishes the approval, around what the user has typed since", async () => {
  const { repo, agent } = await startWithDraft();
  await crashAt(agent, "checkout-index");
  await repo.write("f", lines({ 9: "mine" }));

  await connect(agent.settings);

  expect(await repo.log()).toHaveLength(2);
  expect(await repo.read("f")).toBe(lines({ 1: "agent", 9: "mine" }));
  expect(await repo.status()).toEqual([" M f"]);
});

test("if the user has committed since the crash, the repeated approval goes on top", async () => {
  const { repo, agent } = await startWithDraft();
  await crashAt(agent, "--refresh");
  await rm(join(repo.path, ".git/index.lock"));
  await repo.git("commit", "--allow-empty", "-m", "Mine");

  await agent.approve(approval);

  expect(await repo.log()).toEqual(["Agent's work", "Mine", "Initial commit"]);
  expect(await repo.status()).toEqual([]);
});

test("when the last step fails, the files and the index are put back", async () => {
  const { repo, agent } = await startWithDraft();
  await repo.write(".git/refs/heads/main.lock", "theirs");

  await expect(agent.approve(approval)).rejects.toMatchObject({ code: "repository_busy" });

  expect(await repo.status()).toEqual([]);
  expect(await readdir(repo.path)).toEqual([".git", "f", "gone"]);
  expect(await locksIn(repo)).toEqual(["refs/heads/main.lock"]);
});
