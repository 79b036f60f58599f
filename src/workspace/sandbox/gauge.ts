import { readFileSync, statSync } from "node:fs";
import { readdir, readFile, stat, statfs } from "node:fs/promises";
import { join } from "node:path";
import { breathe } from "../../lib/timing/pace.ts";
import { type Limit, type Limits, MEGABYTE } from "./limits.ts";

const IN_MEMORY = ["/", "/dev/shm"];

/**
 * The limit on processes or memory that a sandbox is over, if any. `pid` is its first process, through whose root the
 * sandbox's own /proc shows all the others, however they have detached themselves. The kernel has no such limits to
 * offer: it counts memory for each process alone, and exempts root from the count of processes.
 */
export async function excessIn(pid: number, limits: Limits): Promise<Limit | undefined> {
  const root = `/proc/${pid}/root`;
  const proc = join(root, "proc");
  // Until the sandbox has closed, this is the host's.
  if ((await stat(proc)).dev === statSync("/proc").dev) return undefined;
  const folders = (await readdir(proc)).filter((name) => /^\d+$/.test(name)).map((name) => join(proc, name));
  if (folders.length > limits.processes) return "processes";

  const statuses: string[] = [];
  for (const folder of folders) {
    statuses.push(statusOf(folder));
    await breathe();
  }
  if (sumOf(statuses, /^Threads:\s+(\d+)/gm) > limits.processes) return "processes";

  const inFiles = (await Promise.all(IN_MEMORY.map((path) => bytesUsedOn(root + path)))).reduce((a, b) => a + b);
  const isOver = (reports: string[]): boolean => {
    const own = sumOf(reports, /^(?:RssAnon|VmSwap|Pss_Anon|SwapPss):\s+(\d+)/gm) * 1024;
    const shared = sumOf(reports, /^(?:RssShmem|Pss_Shmem):\s+(\d+)/gm) * 1024;
    return own + Math.max(shared, inFiles) > limits.memory_mb * MEGABYTE;
  };
  if (!isOver(statuses)) return undefined;
  // A status counts a page once for each process that shares it, as forked workers do. The exact figure is slow to get.
  const exact: string[] = [];
  for (const folder of folders) {
    const shares = await readFile(join(folder, "smaps_rollup"), "latin1").catch(() => "");
    exact.push(shares.includes("Pss_Anon") ? shares : statusOf(folder));
  }
  return isOver(exact) ? "memory_mb" : undefined;
}

/** Of the whole filesystem that holds `path`. */
export async function bytesUsedOn(path: string): Promise<number> {
  const { blocks, bfree, bsize } = await statfs(path);
  return (blocks - bfree) * bsize;
}

/** Empty for a process that has just ended. */
function statusOf(folder: string): string {
  try {
    return readFileSync(join(folder, "status"), "latin1");
  } catch {
    return "";
  }
}

function sumOf(reports: readonly string[], field: RegExp): number {
  return reports.flatMap((report) => [...report.matchAll(field)]).reduce((sum, [, figure]) => sum + Number(figure), 0);
}
