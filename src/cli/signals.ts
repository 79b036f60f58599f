/** Under `npm start`, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const SAME_PRESS_MS = 500;

/** Resolves at the first SIGINT or SIGTERM. A later one ends the process at once, which loses nothing that is stored. */
export function untilStopped(): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const stop = (): void => {
      firstAt ??= Date.now();
      if (Date.now() - firstAt > SAME_PRESS_MS) process.exit(130);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}
