import { signal } from "@preact/signals";
import { listSessions } from "../api/client.ts";
import type { Page, Session } from "../api/types.ts";
import { messageOf } from "../ui/async.ts";
import { paced } from "../ui/pacing.ts";

const POLL_MS = 5_000;
const REFRESH_GAP_MS = 300;

/** The sessions that the key can see, newest first. */
export class SessionList {
  readonly loaded = signal<Page<Session>>();
  readonly error = signal<string>();
  #pages = 1;

  readonly refresh = paced(REFRESH_GAP_MS, async () => {
    try {
      this.loaded.value = await this.#read();
      this.error.value = undefined;
    } catch (error) {
      this.error.value = messageOf(error);
    }
  });

  /** Returns the function that ends the watch. */
  watch(): () => void {
    this.refresh();
    const timer = setInterval(this.refresh, POLL_MS);
    return () => clearInterval(timer);
  }

  showOlder(): void {
    this.#pages += 1;
    this.refresh();
  }

  /** Takes fresher news of one session than the last poll had. */
  update(session: Session): void {
    const page = this.loaded.peek();
    if (!page?.data.some(({ id }) => id === session.id)) return;
    this.loaded.value = { ...page, data: page.data.map((known) => (known.id === session.id ? session : known)) };
  }

  async #read(): Promise<Page<Session>> {
    let all = await listSessions();
    for (let pages = 1; pages < this.#pages && all.has_more; pages += 1) {
      const next = await listSessions(all.data.at(-1)?.id);
      all = { ...next, data: [...all.data, ...next.data] };
    }
    return all;
  }
}
