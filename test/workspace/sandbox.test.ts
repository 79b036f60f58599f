import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { tempDir } from "../support/repo.ts";
import { startShell } from "../support/shell.ts";

afterEach(() => vi.unstubAllEnvs());

test("without bubblewrap, `auto` runs commands and says that they are unconfined", async () => {
  vi.stubEnv("PATH", await tempDir());
  const { shell, run } = await startShell("auto");
  vi.unstubAllEnvs();
  expect(shell.sandbox).toBe("unavailable");
  expect((await run("echo hi")).output).toBe("hi\n");
});

test("without bubblewrap, `required` refuses and names the cure", async () => {
  vi.stubEnv("PATH", await tempDir());
  await expect(startShell("required")).rejects.toMatchObject({
    code: "sandbox_unavailable",
    message: expect.stringContaining("Install the bubblewrap package"),
  });
});

test("when bubblewrap cannot start, `required` passes on its complaint", async () => {
  const bin = await tempDir();
  await writeFile(join(bin, "bwrap"), "#!/bin/sh\necho 'no namespaces here' >&2\nexit 1\n", { mode: 0o755 });
  vi.stubEnv("PATH", bin);
  await expect(startShell("required")).rejects.toThrow(/no namespaces here.*user namespaces/);
});

test("`off` is reported as the user's choice", async () => {
  expect((await startShell("off")).shell.sandbox).toBe("off");
});
