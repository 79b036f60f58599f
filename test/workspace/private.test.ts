import { expect, test } from "vitest";
import { startInNewRepo } from "../support/workspace.ts";

test("a command's variables reach it alone: not its arguments, the setup or the next command", async () => {
  const { agent } = await startInNewRepo({}, { setup: 'echo "setup:$SECRET" > seen' });
  const command = 'cat seen; echo "command:$SECRET"; echo "$BASH_EXECUTION_STRING $*" | grep -c "hunter[2]"; true';
  const { output } = await agent.act({ kind: "shell", command, timeoutSeconds: 30, env: { SECRET: "hunter2" } });
  expect(output).toBe("setup:\ncommand:hunter2\n0\n");
  expect(await agent.run('echo "next:$SECRET"')).toBe("next:");
});

test.each([
  ["writes it", {}, "echo notes > scratchpad.md"],
  ["writes it although it is ignored", { ".gitignore": "scratchpad.md\n" }, "echo notes > scratchpad.md"],
  ["changes the user's own", { "scratchpad.md": "mine\n" }, "echo notes > scratchpad.md"],
  ["deletes the user's own", { "scratchpad.md": "mine\n" }, "rm scratchpad.md"],
  [
    "makes a folder of it",
    { "scratchpad.md": "mine\n" },
    "rm scratchpad.md; mkdir scratchpad.md; touch scratchpad.md/a",
  ],
])("scratchpad.md is neither reviewed nor committed when a command %s", async (_name, files, command) => {
  const { repo, agent } = await startInNewRepo(files);
  await agent.run(`${command}; mkdir docs; echo x > docs/kept.md`);
  await agent.act({ kind: "add", path: "scratchpad.md" });
  expect(await agent.changes()).toMatchObject({ files: [{ path: "docs/kept.md" }], ignored: [] });

  await agent.approve();
  expect(await repo.git("show", "--name-only", "--format=")).toBe("docs/kept.md");
  expect(await repo.status()).toEqual([]);
});
