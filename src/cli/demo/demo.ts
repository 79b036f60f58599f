import { cp, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { simpleGit } from "simple-git";
import { stringify } from "yaml";
import { openBaton } from "../../app.ts";
import { loadConfig } from "../../config/config.ts";
import { newId } from "../../lib/ids.ts";
import { shipped } from "../../lib/runtime/package.ts";
import { curlFor } from "../curl.ts";
import { untilStopped } from "../signals.ts";
import { CHECK, RIVALS_TASK, script, TASK } from "./script.ts";
import { heading, showRivals, tellStory } from "./story.ts";
import { startScriptedUpstream } from "./upstream.ts";

/** The real server, on copies of a sample repository: one for each story, and one left broken for the user. */
export async function demo({ once = false, port = "0" }): Promise<void> {
  console.log(
    "Baton demo. The model is a SCRIPT with fixed lines; the server, git, the tests and the commit are real.",
  );
  const folder = await mkdtemp(join(tmpdir(), "baton-demo-"));
  const upstream = await startScriptedUpstream(script());
  try {
    const [story, yours] = [await sampleRepository(folder, "story"), await sampleRepository(folder, "yours")];
    const paths = { story, rivals: await sampleRepository(folder, "rivals"), default: yours };
    const workspaces = Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, { path, check: CHECK }]));
    await writeFile(
      join(folder, "baton.yaml"),
      stringify({ workspaces, data_dir: "data", summaries: "rules", log_level: "warn" }),
    );
    const key = newId("demo-");
    const env = {
      OPENAI_BASE_URL: upstream.url,
      BATON_MODEL: "scripted-demo",
      BATON_API_KEY: key,
      BATON_SANDBOX: process.env.BATON_SANDBOX,
    };
    const baton = await openBaton(loadConfig({ port, config: "baton.yaml" }, env, folder));
    try {
      const origin = await baton.listen();
      await tellStory(origin, key, "story");
      console.log(`\n$ git log --oneline\n${await simpleGit(story).raw("log", "--oneline")}`);
      console.log(
        `$ git status --short    # your own draft is as you left it\n${await simpleGit(story).raw("status", "--short")}`,
      );
      await showRivals(origin, key, "rivals");
      console.log(`\n$ git log --oneline\n${await simpleGit(paths.rivals).raw("log", "--oneline")}`);
      if (once) return;

      heading(`Your turn. The same bug waits in ${yours}; Ctrl-C stops the server and removes it.`);
      console.log(
        `\nIn the console, start a session with "${TASK}",\nor give best-of-3 "${RIVALS_TASK}":\n\n  ${origin}/#key=${key}\n\nOr with curl:\n\n${curlFor(origin, key, TASK)}\n\nFor each further step, send {"model":"coder","stream":true,"session_id":"…"}.`,
      );
      await untilStopped();
    } finally {
      await baton.close();
    }
  } finally {
    await upstream.close();
    await rm(folder, { recursive: true, force: true });
  }
}

async function sampleRepository(folder: string, name: string): Promise<string> {
  const path = join(folder, name);
  await cp(shipped("demo", "shop"), path, { recursive: true });
  const git = simpleGit(path, { allowConfig: ["commit.gpgsign"] });
  await git.init();
  await git
    .addConfig("user.name", "Baton demo")
    .addConfig("user.email", "demo@example.com")
    .addConfig("commit.gpgsign", "false");
  await git.add(".").commit("Add the cart", ["--no-verify"]);
  await writeFile(join(path, "ideas.md"), "Gift cards?\n");
  return path;
}
