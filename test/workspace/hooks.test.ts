import { chmod } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createRepo, type Repo } from "../support/repo.ts";
import { startAgent, startInNewRepo } from "../support/workspace.ts";

async function script(repo: Repo, path: string, body: string): Promise<string> {
  await repo.write(path, `#!/bin/sh\n${body}\n`);
  await chmod(join(repo.path, path), 0o755);
  return join(repo.path, path);
}

test("a failing hook sees the candidate staged on the same branch, and its output is returned", async () => {
  const { repo, agent } = await startInNewRepo({});
  await script(repo, ".git/hooks/pre-commit", "git branch --show-current; git diff --cached --name-only; exit 3");
  await agent.run("echo a > a; echo b > b");

  await expect(agent.approve({ paths: ["a"] })).rejects.toMatchObject({
    code: "hook_failed",
    details: { output: "main\na\n" },
  });

  expect(await repo.log()).toHaveLength(1);
  expect(await repo.status()).toEqual([]);
  expect(await agent.approve({ apply: true })).toMatchObject({ kind: "landed" });
});

test("hooks in an ignored folder run with the dependencies, and may edit the message", async () => {
  const repo = await createRepo({ ".gitignore": "node_modules\n.husky/_\n" });
  await repo.git("config", "core.hooksPath", ".husky/_");
  await repo.write("node_modules/trailer", "Checked: yes\n");
  await script(repo, ".husky/_/commit-msg", 'echo junk > hook.log; (echo; cat node_modules/trailer) >> "$1"');
  const agent = await startAgent(repo);
  await agent.create("a", "a\n");

  await agent.approve();

  expect(await repo.git("show", "--format=%B", "--name-only")).toBe("Agent's work\n\nChecked: yes\n\n\na");
  expect(await repo.status()).toEqual([]);
});

test("a hook that rewrites files commits nothing until the result is approved", async () => {
  const { repo, agent } = await startInNewRepo({});
  await script(repo, ".git/hooks/pre-commit", "echo tidy > a; echo made > made; git add a made; echo formatted");
  await agent.create("a", "messy\n");

  expect(await agent.approve()).toMatchObject({ kind: "rewritten", output: "formatted\n" });
  expect(await repo.log()).toHaveLength(1);
  expect((await agent.changes()).diff).toContain("+tidy");

  expect(await agent.approve()).toMatchObject({ kind: "landed", paths: ["a", "made"] });
  expect(await repo.git("show", "HEAD:a")).toBe("tidy");
});

test("a commit that the user makes while the hooks run is built upon", async () => {
  const { repo, agent } = await startInNewRepo({}, { sandbox: "off" });
  const commit = `env -i PATH="$PATH" git -C '${repo.path}' commit -q --no-verify --allow-empty -m Mine`;
  await script(repo, ".git/hooks/pre-commit", `git log --format=%s | grep -q Mine || ${commit}`);
  await agent.create("a", "a\n");

  await agent.approve();

  expect(await repo.log()).toEqual(["Agent's work", "Mine", "Initial commit"]);
});

test("a hook that hangs and a signer that prompts are both ended", async () => {
  const { repo, agent } = await startInNewRepo({}, { hookTimeoutSeconds: 0.5 });
  const timedOut = { code: "hook_failed", message: expect.stringContaining("did not finish within 0.5 s") };
  await agent.create("a", "a\n");

  await script(repo, ".git/hooks/pre-commit", "sleep 600");
  await expect(agent.approve()).rejects.toMatchObject(timedOut);

  await repo.git("config", "core.hooksPath", "none");
  await repo.git("config", "commit.gpgSign", "true");
  await repo.git("config", "gpg.program", await script(repo, ".git/signer", "sleep 600"));
  await expect(agent.approve()).rejects.toMatchObject(timedOut);
  expect(await repo.status()).toEqual([]);
});

test("the commit is signed when the user's configuration asks for it", async () => {
  const { repo, agent } = await startInNewRepo({});
  const signer = `cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature`;
  await repo.git("config", "commit.gpgSign", "true");
  await repo.git("config", "gpg.program", await script(repo, ".git/signer", signer));
  await agent.create("a", "a\n");

  await agent.approve();

  expect(await repo.git("cat-file", "commit", "HEAD")).toContain("gpgsig signature");
});
