import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const manifest = createRequire(import.meta.url).resolve("baton/package.json");

/** The path of a file that ships with Baton, whether it runs from source, from `dist` or from an installed package. */
export function shipped(...parts: string[]): string {
  return join(dirname(manifest), ...parts);
}
