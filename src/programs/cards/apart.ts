// A large card takes a few tenths of a second to compile, so one that a request brings is compiled in a thread.

import { inThread } from "../../lib/runtime/threads.ts";
import type { Validation } from "./compile/compile.ts";
import { CardFolders, type Surroundings } from "./library.ts";

export type CompileApart = (source: string | object, owner: string) => Promise<Validation>;

/** @public The thread calls it by name. */
export function compileHere(task: { source: string | object; userDir?: string; context: Surroundings }): Validation {
  return new CardFolders(task.userDir).compile(task.source, task.context);
}

const compile = inThread("src/programs/cards/apart.ts", compileHere);

export function compilerApart(userDir: string | undefined, context: Surroundings): CompileApart {
  return (source, owner) => compile({ source, userDir, context }, owner);
}
