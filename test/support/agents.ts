import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Options, startBaton } from "./baton.ts";
import { tempDir } from "./repo.ts";

/** A folder of agent files. A string is written as it is. */
export async function agentsDir(files: Record<string, object | string>) {
  const dir = await tempDir();
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
  return dir;
}

/** A server with one more agent, `mine`. */
export async function startWithAgent(agent: object, options: Options = {}) {
  const BATON_AGENTS_DIR = await agentsDir({ "mine.json": { id: "mine", ...agent } });
  return startBaton({ ...options, env: { ...options.env, BATON_AGENTS_DIR } });
}
