import type { Logger } from "pino";
import { messageOf } from "../failure.ts";

/** Runs a task at intervals and on demand, never two at once. A failure is logged once, until the task succeeds again. */
export class Ticker {
  readonly #task: () => Promise<void>;
  readonly #timer: NodeJS.Timeout;
  #running: Promise<void> | undefined;
  #again = false;

  constructor(name: string, everyMs: number, task: () => Promise<void>, log: Logger) {
    let failing = false;
    this.#task = async () => {
      try {
        await task();
        failing = false;
      } catch (error) {
        if (!failing) log.warn({ cause: messageOf(error) }, `could not ${name}`);
        failing = true;
      }
    };
    this.#timer = setInterval(() => this.#running ?? this.now(), everyMs);
  }

  /** Runs the task now, or once more after the run that is under way, which may have read too early. */
  now(): void {
    this.#again = true;
    this.#running ??= this.#loop();
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#again = false;
    await this.#running;
  }

  async #loop(): Promise<void> {
    while (this.#again) {
      this.#again = false;
      await this.#task();
    }
    this.#running = undefined;
  }
}
