import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { SETTINGS_FILE } from "../lib/reading/document.ts";

/** The baton.yaml in `cwd` or in a folder above it, up to the root of its repository. Outside one, only `cwd` counts. */
export function nearestFile(cwd: string): string | undefined {
  const here = resolve(cwd);
  const folders = [here];
  for (let last = here; !existsSync(join(last, ".git")) && last !== dirname(last); last = dirname(last))
    folders.push(dirname(last));
  const isInRepository = folders.some((folder) => existsSync(join(folder, ".git")));
  return (isInRepository ? folders : [here]).map((each) => join(each, SETTINGS_FILE)).find((file) => existsSync(file));
}

export function locate(from: string, path: string): string {
  return resolve(from, path.replace(/^~(?=$|\/)/, homedir()));
}
