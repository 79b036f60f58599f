import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";

const require = createRequire(import.meta.url);
const manifest = require.resolve("baton/package.json");

export const VERSION: string = require(manifest).version;

/** The path of a file that ships with Baton, whether it runs from source, from `dist` or from an installed package. */
export function shipped(...parts: string[]): string {
  return join(dirname(manifest), ...parts);
}

/**
 * The module to run for a source file that rolldown.config.ts lists. A bundle starts several times as fast as the
 * compiler's thousands of files, but is out of date once the compiler has run again by itself.
 */
export function built(source: string): string {
  const compiled = source.replace(/\.ts$/, ".js");
  const bundled = shipped("dist/bundle", basename(compiled));
  const timeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? -1;
  return timeOf(bundled) > timeOf(shipped("dist/tsconfig.tsbuildinfo")) ? bundled : shipped("dist", compiled);
}
