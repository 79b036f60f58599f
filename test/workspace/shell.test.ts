import { expect, test } from "vitest";
import { startShell, writeFiles } from "../support/shell.ts";
import { testShellContract } from "./shell-contract.ts";

testShellContract("off");

test("a virtual environment is not borrowed without a sandbox", async () => {
  const { run, repository } = await startShell("off");
  await writeFiles(repository, { ".venv/a": "", "env/pyvenv.cfg": "", "node_modules/a": "" });
  expect((await run("ls -A", { dependencies: [".venv", "env", "node_modules"] })).output).toBe("node_modules\n");
});

test("a daemon that keeps the output open does not hold the command up", async () => {
  const { run } = await startShell("off");
  const daemon = "child_process.spawn('sleep', ['600'], { detached: true, stdio: 'inherit' })";
  const { output, exitCode } = await run(`node -e "const c = ${daemon}; c.unref(); console.log(c.pid)"`);
  expect(exitCode).toBe(0);
  expect(output).toMatch(/^\d+\n$/);
  process.kill(Number(output));
});
