import { batch, signal } from "@preact/signals";
import { listSessions } from "../api/client.ts";
import type { Page, Session } from "../api/types.ts";
import { messageOf } from "../ui/state/async.ts";
import { paced } from "../ui/state/pacing.ts";

const POLL_MS = 5_000;
const REFRESH_GAP_MS = 300;

/** The query of the list's route. A blank value asks for nothing. */
export type Filter = Partial<Record<"q" | "status" | "pending" | "workspace", string>>;

export function isNarrowed(filter: Filter): boolean {
  return Object.values(filter).some((value) => value.trim());
}

/** The sessions that the key can see, newest first. */
export class SessionList {
  readonly filter = signal<Filter>({});
  /** With the filter that it answers, which is behind while the user types. */
  readonly loaded = signal<Page<Session> & { filter: Filter }>();
  /** All that have an open request, however old they are and whatever the filter is. */
  readonly waiting = signal<Session[]>();
  readonly error = signal<string>();
  #pages = 1;

  readonly refresh = paced(REFRESH_GAP_MS, async () => {
    const filter = this.filter.peek();
    try {
      const [page, waiting] = await Promise.all([read(filter, this.#pages), read({ pending: "true" }, Infinity)]);
      const listed = new Set(page.data.map(({ id }) => id));
      const older = isNarrowed(filter) ? [] : waiting.data.filter(({ id }) => !listed.has(id));
      batch(() => {
        this.loaded.value = { ...page, data: [...page.data, ...older], filter };
        this.waiting.value = waiting.data;
        this.error.value = undefined;
      });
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

  narrow(change: Filter): void {
    this.filter.value = { ...this.filter.peek(), ...change };
    this.#pages = 1;
    this.refresh();
  }

  showOlder(): void {
    this.#pages += 1;
    this.refresh();
  }

  /** Takes fresher news of one session than the last poll had. */
  update(session: Session): void {
    const page = this.loaded.peek();
    const known = page?.data.find(({ id }) => id === session.id);
    if (!page || !known) return;
    this.loaded.value = { ...page, data: page.data.map((it) => (it === known ? session : it)) };
    if (known.pending?.id !== session.pending?.id) this.refresh();
  }
}

async function read(filter: Filter, mostPages: number): Promise<Page<Session>> {
  let all = await listSessions(filter);
  for (let pages = 1; pages < mostPages && all.has_more; pages += 1) {
    const next = await listSessions({ ...filter, after: all.data.at(-1)?.id });
    all = { ...next, data: [...all.data, ...next.data] };
  }
  return all;
}
