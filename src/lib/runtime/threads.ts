import { pathToFileURL } from "node:url";
import { Mutex } from "async-mutex";
import { Tinypool } from "tinypool";
import { built } from "./package.ts";

const IDLE_MS = 60_000;
const MAX_HEAP_MB = 256;
const YOUNG_MB = 6;

/**
 * `work`, which the source file `path` exports, run in a thread of its own so that it holds no request up. Each owner has
 * one task at a time in the queue, and so waits for no more than one of each other's. Past `limitMs` a task is stopped.
 */
export function inThread<Task, Result>(
  path: string,
  work: (task: Task) => Result,
  limitMs?: number,
): (task: Task, owner: string) => Promise<Awaited<Result>> {
  let pool: Tinypool | undefined;
  const [thread, lines] = [new Mutex(), new Map<string, Mutex>()];
  function run(task: Task): Promise<Awaited<Result>> {
    pool ??= new Tinypool({
      filename: pathToFileURL(built(path)).href,
      name: work.name,
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: IDLE_MS,
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB, maxYoungGenerationSizeMb: YOUNG_MB },
    });
    return pool.run(task, { signal: limitMs === undefined ? undefined : AbortSignal.timeout(limitMs) });
  }
  return (task, owner) => {
    const line = lines.get(owner) ?? new Mutex();
    lines.set(owner, line);
    return line.runExclusive(() => thread.runExclusive(() => run(task)));
  };
}
