/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}

/** Runs `work` at once, and never twice at a time or within `gapMs`. Calls made meanwhile become one more run. */
export function paced(gapMs: number, work: () => Promise<void>): () => void {
  let [busy, wanted] = [false, false];
  async function drain(): Promise<void> {
    busy = true;
    while (wanted) {
      wanted = false;
      await work();
      await sleep(gapMs);
    }
    busy = false;
  }
  return () => {
    wanted = true;
    if (!busy) void drain();
  };
}
