import type { Baton } from "../app.ts";
import type { Config } from "../config/config.ts";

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

/** A server that waits for its steps without a word looks hung. */
export function announceDraining({ sessions }: Baton, { shutdownMs }: Config): void {
  if (sessions.leases.held.length === 0) return;
  console.log(`Stopping. Steps under way have ${shutdownMs / 1000} s to finish. Press Ctrl-C again to stop at once.`);
}
