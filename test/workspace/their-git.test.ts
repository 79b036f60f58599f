import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startBaton } from "../support/baton.ts";
import { create, ofType } from "../support/client.ts";
import { createRepo } from "../support/repo.ts";
import { lines, startAgent, startInNewRepo } from "../support/workspace.ts";

test("the user's branches, tags and uncommitted work show, to commands and to the read-only diff", async () => {
  const repo = await createRepo({ a: "one\n" });
  await repo.git("tag", "-am", "First", "v1");
  await repo.git("switch", "-qc", "baton/feature");
  await repo.write("b", "committed\n");
  await repo.git("add", "b");
  await repo.git("commit", "-m", "Add b");
  await repo.write("a", "uncommitted\n");
  const agent = await startAgent(repo);
  const diff = async (since?: string) => (await agent.act({ kind: "diff", since })).output.match(/^\+\w+/gm);

  expect(await agent.run("git diff --name-only main...HEAD; git describe --abbrev=0")).toBe("a\nb\nv1");
  expect([await diff(), await diff("HEAD"), await diff("main")]).toEqual([
    ["+uncommitted"],
    ["+uncommitted"],
    ["+uncommitted", "+committed"],
  ]);
  expect((await agent.act({ kind: "diff", since: "--output=x" })).output).toContain("no branch");

  await repo.git("branch", "later");
  await agent.refresh();
  expect(await agent.run("git rev-parse later")).toBe(await repo.git("rev-parse", "HEAD"));
});

test("objects that maintenance has packed are found", async () => {
  const repo = await createRepo({ a: "one\n" });
  for (let run = 0; run < 2; run++) await repo.git("maintenance", "run", "--task=loose-objects");

  expect(await (await startAgent(repo)).run("git show HEAD:a")).toBe("one");
});

test("a submodule's tracked files can be read and searched, and its ignored ones cannot", async () => {
  const library = await createRepo({ "src/lib": "needle\n", ".gitignore": ".env\n" });
  const repo = await createRepo({});
  await repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "sub");
  await repo.git("commit", "-m", "Add a submodule");
  await repo.write("sub/.env", "needle\n");
  const agent = await startAgent(repo);

  expect((await agent.act({ kind: "search", pattern: "needle" })).output).toBe("sub/src/lib:1:needle");
  expect(await agent.run("ls -A sub; git status --short")).toBe(".gitignore\nsrc");
  expect(await agent.replace("sub/src/lib", "needle", "pin")).toContain("no review will include them");
  expect(await agent.changedPaths()).toEqual([]);
});

async function addSubmodule(repo) {
  const library = await createRepo({ a: "a\n", b: "b\n", c: "c\n", ".gitignore": "*.o\n" });
  await symlink("a", join(library.path, "link"));
  await library.git("add", "link");
  await library.git("commit", "-m", "Add a link");
  await repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "sub");
  await repo.git("commit", "-m", "Add a submodule");
}

test("a change in a submodule is named to the agent by the action that made it, and in the review while it lasts", async () => {
  const repo = await createRepo({});
  await addSubmodule(repo);
  await repo.write("sub/c", "the user's own edit\n");
  const agent = await startAgent(repo);

  expect(await agent.run("touch sub/a sub/built.o; echo x > top")).toBe("");
  expect((await agent.changes()).warnings).toEqual([]);

  expect(await agent.run("echo A > sub/a; rm sub/b; echo new > sub/new")).toMatch(
    /^\[Baton\] .*submodule.*: sub\/a, sub\/b, sub\/new\. /,
  );
  expect(await agent.run("echo y > top")).toBe("");
  expect(await agent.run("echo newer > sub/new; echo a > sub/a")).toMatch(/: sub\/new\. /);
  expect((await agent.changes()).warnings).toEqual([expect.stringMatching(/: sub\/b, sub\/new\.$/)]);
});

test("what the user changes in a submodule meanwhile is not put down to the agent", async () => {
  const repo = await createRepo({});
  await addSubmodule(repo);
  const agent = await startAgent(repo);
  await agent.run("true");

  await repo.git("-C", "sub", "rm", "b");
  for (const path of ["sub/a", "top"]) await repo.write(path, "the user's\n");
  await agent.refresh();

  expect([await agent.run("cat sub/a"), (await agent.changes()).warnings]).toEqual(["the user's", []]);
});

test("a session that changes only a submodule ends with notices that name the files", async () => {
  const { baton, upstream, repo } = await startBaton();
  await addSubmodule(repo);
  upstream.willCall("bash", { command: "echo A > sub/a" }).willCall("file_editor", create("sub/new", "x"));
  upstream.willSay("Fixed.");

  const session = await baton.runUntilPaused("Fix the library");

  expect(session.status).toBe("completed");
  expect(ofType(await baton.events(session), "notice")).toMatchObject([
    { code: "submodule_changed", message: expect.stringMatching(/: sub\/a\.$/) },
    { code: "submodule_changed", message: expect.stringMatching(/: sub\/new\.$/) },
  ]);
  expect(await repo.read("sub/a")).toBe("a\n");
});

test("search finds a tracked file that an ignore rule matches, in any letter case", async () => {
  const { agent } = await startInNewRepo({ ".gitignore": "gen/\n", "gen/a.ts": "Needle\n", "gen/b.js": "Needle\n" });
  await agent.run("echo Needle > gen/untracked.ts");

  const { output } = await agent.act({ kind: "search", pattern: "needle", glob: "*.ts", ignoreCase: true });

  expect(output).toBe("gen/a.ts:1:Needle");
});

test("ignored files are absent and named, unless they are lent; lent ones are no part of a review", async () => {
  const repo = await createRepo({ ".gitignore": "dist\n.env\n*.gen\n" });
  for (const path of ["dist/app.js", ".env", "src/a.gen"]) await repo.write(path, "x\n");
  const agent = await startAgent(repo, { lend: ["dist/", "**/*.gen"] });

  expect(await agent.run("echo y >> dist/app.js; cat dist/app.js src/a.gen; ls .env 2>/dev/null || true")).toBe(
    "x\ny\nx",
  );
  expect((await agent.workspace.overview()).absent).toEqual([".env"]);
  expect((await agent.act({ kind: "view", path: ".env" })).output).toMatch(/`lend`.*secrets/);
  expect([await agent.changes(), await repo.read("dist/app.js")]).toMatchObject([{ files: [], ignored: [] }, "x\n"]);
});

test("a conflict gives markers on the new base, which a review warns of; what is no text stays the user's", async () => {
  const { repo, agent } = await startInNewRepo({ text: lines(), gone: "old\n", binary: "\0old" });
  await agent.run("sed -i 's/line 1/agent/' text; echo agent > gone; printf '\\0agent' > binary; echo new > other");
  await repo.write("text", lines({ 1: "user", 9: "theirs too" }));
  await repo.write("binary", "\0user");
  await repo.git("rm", "gone");

  const { marked } = await agent.refresh();
  agent.checkout = marked.checkout;

  expect(marked.unmarked).toEqual(["binary"]);
  expect(await agent.run("cat text")).toMatch(
    /^<{7} your version\nagent\n={7}\nuser\n>{7} the user's version\n[\s\S]*theirs too$/,
  );
  expect(await agent.changes()).toMatchObject({ warnings: ["Conflict markers are left in gone, text."] });
  expect(await agent.changedPaths()).toEqual(["gone", "other", "text"]);
});

test("a checkout that follows a branch adds to it, takes in others' commits, and leaves the user's files alone", async () => {
  const { repo, agent } = await startInNewRepo({ a: "one\n" });
  await agent.create("b", "b\n");
  await agent.approve({ branch: "fix", follow: true });
  const elsewhere = join(repo.path, ".git/elsewhere");
  await repo.git("worktree", "add", elsewhere, "fix");
  await repo.git("-C", elsewhere, "commit", "--allow-empty", "-m", "Theirs");
  await agent.refresh();
  await agent.replace("b", "b", "better");

  expect(await agent.changes()).toMatchObject({ branch: "fix", warnings: [] });
  await expect(agent.approve()).rejects.toMatchObject({ code: "repository_busy" });
  await repo.git("worktree", "remove", elsewhere);
  expect(await agent.approve({ message: "Second" })).toMatchObject({ branch: "fix" });
  expect(await repo.git("log", "--format=%s", "fix")).toBe("Second\nTheirs\nAgent's work\nInitial commit");
  expect([await repo.log(), await repo.status()]).toEqual([["Initial commit"], []]);

  await repo.git("switch", "fix");
  await agent.create("c", "c\n");
  await agent.approve();
  expect([await repo.read("c"), await repo.status()]).toEqual(["c\n", []]);
});

test("a review warns when the user has gone to another branch", async () => {
  const { repo, agent } = await startInNewRepo({});
  await agent.create("a", "a\n");
  await repo.git("switch", "-c", "other");

  expect(await agent.changes()).toMatchObject({
    branch: "other",
    warnings: [expect.stringMatching(/main, but .* other/)],
  });
});

test.each([
  ["package.json", '{"version": "1", "dependencies": {"a": "1"}}', '{"version": "2", "dependencies": {"a": "1"}}', 0],
  ["package.json", '{"dependencies": {"a": "1"}}', '{"dependencies": {"a": "2"}}', 1],
  ["Cargo.toml", '[package]\nname = "a"\n[dependencies]\n', '[package]\nname = "a"\n[dependencies]\nb = "1"\n', 1],
  ["api/requirements.txt", "a\n", "b\n", 1],
])("a change to %s from %j to %j gives %i warnings to install", async (path, before, after, warnings) => {
  const { agent } = await startInNewRepo({ [path]: before });
  await agent.create(path, after);

  expect((await agent.changes()).warnings).toHaveLength(warnings);
});

test("a diff since a branch that is ahead does not read as if that branch were empty", async () => {
  const repo = await createRepo({ a: "one\n" });
  await repo.git("switch", "-qc", "ahead");
  await repo.write("a", "two\n");
  await repo.git("commit", "-am", "Change a");
  await repo.git("switch", "-q", "main");
  const agent = await startAgent(repo);

  expect((await agent.act({ kind: "diff", since: "ahead" })).output).toBe(
    "No changes. Commits that ahead has and your copy lacks are not shown.",
  );
});
