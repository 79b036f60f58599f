import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { shipped, VERSION } from "../../src/lib/runtime/package.ts";
import { surroundings } from "../support/baton.ts";
import { runBaton, spawnBaton } from "../support/process.ts";
import { tempDir } from "../support/repo.ts";
import { fixTheFailingTest, SHOP } from "../support/story.ts";

const INSTALL_TIMEOUT_MS = 600_000;

/** Installs Baton into an empty project outside the checkout, and returns the path of its command. */
async function install(source: string): Promise<string> {
  const cwd = await tempDir();
  await writeFile(join(cwd, "package.json"), '{ "private": true }');
  await execa("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", source], { cwd });
  const bin = join(cwd, "node_modules/.bin/baton");
  expect((await execa(bin, ["--version"], { cwd })).stdout).toBe(VERSION);
  return bin;
}

async function serveTheStory(bin: string) {
  const world = { ...(await surroundings({ files: SHOP, env: { BATON_FAST_MODEL: "quick" } })), bin };
  let server = await spawnBaton(world);
  const { baton } = server;
  async function restart() {
    expect((await server.stop("SIGTERM")).exitCode).toBe(0);
    server = await spawnBaton(world);
    baton.origin = server.baton.origin;
  }
  await fixTheFailingTest({ ...world, baton, restart });
  await server.stop();
}

test("installed from `npm pack`, it serves the story and runs the demo", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const folder = await tempDir();
  await execa("npm", ["pack", "--ignore-scripts", "--pack-destination", folder], { cwd: shipped() });
  const [tarball] = await readdir(folder);
  const bin = await install(join(folder, tarball));

  expect(await readdir(join(bin, "../../baton/docs"))).toContain("tutorial.md");
  await serveTheStory(bin);

  const demo = await runBaton(["demo", "--once"], { cwd: folder, env: {}, bin });
  expect(demo.exitCode, demo.all).toBe(0);
  expect(demo.stdout).toMatch(/^[0-9a-f]+ \[AI\] Charge for every unit in the cart$/m);
});

test("installed from a git URL, it builds itself and serves the story", { timeout: INSTALL_TIMEOUT_MS }, async () => {
  const clone = await tempDir();
  await execa("git", ["clone", "--quiet", shipped(), clone]);

  await serveTheStory(await install(`git+${pathToFileURL(clone)}`));
});
