import { join } from "node:path";
import { execa } from "execa";
import { shipped } from "../../src/lib/runtime/package.ts";
import { KEY } from "./client.ts";
import { runBaton, spawnBaton } from "./process.ts";
import { tempDir } from "./repo.ts";
import { writeFiles } from "./shell.ts";
import { startUpstream } from "./upstream.ts";

export const TOOLS = process.env.TEST_TOOLS ?? "/var/tmp/baton-tools";
/** Root may do things in a sandbox that users may not. */
const NOBODY = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};

/** An unprivileged user with an empty home folder, a shell, and a repository at ~/shop. */
export async function startAccount(files: Record<string, string>, variables: (home: string) => object = () => ({})) {
  const home = await tempDir();
  const repo = join(home, "shop");
  await writeFiles(repo, files);
  await writeFiles(home, {
    ".ssh/id_ed25519": "private-key",
    ".gitconfig": "[user]\nname = U\nemail = u@example.com\n",
  });
  if (NOBODY.uid) await execa("chown", ["-R", "65534:65534", home]);
  const env = {
    HOME: home,
    PATH: "/usr/bin:/bin",
    GIT_CONFIG_GLOBAL: join(home, ".gitconfig"),
    LANG: "C.UTF-8",
    ...variables(home),
  };
  env.PATH += `:${join(process.execPath, "..")}`;
  const sh = async (script: string) =>
    (await execa("bash", ["-ec", script], { cwd: repo, env, extendEnv: false, ...NOBODY })).stdout;
  await sh("git init -q -b main; git add -A; git commit -qm 'Initial commit'");

  const upstream = await startUpstream();
  const model = { OPENAI_BASE_URL: upstream.url, OPENAI_API_KEY: "private-model-key", BATON_MODEL: "scripted" };
  const settings = { ...env, ...model, BATON_API_KEY: KEY, BATON_PORT: "0", BATON_SANDBOX: "required" };
  const options = { cwd: repo, env: settings, user: NOBODY, bin: shipped("dist/src/cli/main.js") };
  return {
    home,
    repo,
    sh,
    upstream,
    serve: () => spawnBaton(options),
    cli: (args: string[], folder = "") => runBaton(args, { ...options, cwd: join(repo, folder) }),
  };
}
