// An agent's text can keep a pattern busy for long, so added lines are read in a thread that can be ended.

import { inThread } from "../../lib/runtime/threads.ts";
import type { Flag, WorkspaceSettings } from "../types.ts";
import { sectionsOf } from "./patch.ts";
import { newSkips } from "./skips.ts";
import { testsOf } from "./suite.ts";

const DEADLINE_MS = 20_000;

interface Task extends Pick<WorkspaceSettings, "tests"> {
  patch: string;
}

const scan = inThread("src/workspace/review/scan.ts", scanInThread, DEADLINE_MS);

/** The skipped tests and the secrets that a diff adds. Null if the scan did not finish. */
export function scanApart(task: Task): Promise<Flag[] | null> {
  return scan(task, "").catch(() => null);
}

/** @public The thread calls it by name. */
export async function scanInThread({ patch, tests }: Task): Promise<Flag[]> {
  // Secretlint's profiler keeps every mark for ever and searches them all at each new one. It has no switch.
  Object.assign(performance, { mark: () => undefined });
  const { secretsIn } = await import("./secrets.ts");
  const sections = sectionsOf(patch);
  const secrets: Flag[][] = [];
  for (const section of sections) secrets.push(await secretsIn(section));
  return [...newSkips(sections, testsOf({ tests })), ...secrets.flat()];
}
