import { execa } from "execa";
import { onTestFinished } from "vitest";
import { shipped } from "../../src/lib/runtime/package.ts";
import { Client } from "./client.ts";

const BUILT = shipped("dist/src/cli/main.js");

/** Runs the `baton` command with the given settings and no others. It is killed when the test ends. */
export function runBaton(args: string[], { cwd, env, bin = BUILT, user = {}, launcher = [] }) {
  const { PATH, HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM } = process.env;
  const [program, ...rest] = [...launcher, process.execPath, bin, ...args];
  const child = execa(program, rest, {
    cwd,
    ...user,
    env: { PATH, HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_NOSYSTEM, ...env },
    extendEnv: false,
    reject: false,
    all: true,
  });
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await child;
  });
  return child;
}

/** Starts a long-running command, and waits for it to print `ready`. */
export async function spawnBaton(options, args = ["serve"], ready = /(http:\/\/\S+)\/v1[\s\S]*-d '/) {
  const child = runBaton(args, options);
  let output = "";
  const origin = await new Promise<string>((resolve, reject) => {
    child.stdout.on("data", (data) => {
      output += data;
      const match = ready.exec(output);
      if (match) resolve(match[1]);
    });
    child.then(({ all }) => reject(new Error(`baton ${args[0]} ended early:\n${all}`)), reject);
  });
  return {
    baton: new Client(origin),
    pid: child.pid,
    output: () => output,
    signal: (name) => child.kill(name),
    async stop(name = "SIGKILL") {
      child.kill(name);
      return await child;
    },
  };
}
