import { batch, signal } from "@preact/signals";
import { complete, SessionApi } from "../api/client.ts";
import { hasCode } from "../api/http.ts";
import type { Approval, Content, Proof, Selection, Session } from "../api/types.ts";
import { messageOf } from "../ui/state/async.ts";
import { paced, sleep } from "../ui/state/pacing.ts";
import { isWorking } from "../ui/status.tsx";
import { Transcript } from "./transcript.ts";

/** No event tells of a change of status, so the session is read after each event, and this often besides. */
const POLL_MS = { working: 1_000, idle: 5_000 };
const REFRESH_GAP_MS = 300;
const RECONNECT_MS = { first: 500, most: 5_000 };

/** A session as the server has it now, and what a user can do to it. Nothing here is lost with the page. */
export class LiveSession {
  readonly api: SessionApi;
  readonly transcript = new Transcript();
  readonly session = signal<Session>();
  readonly caughtUp = signal(false);
  readonly missing = signal(false);
  /** Why the events are not coming, while they are not. */
  readonly outage = signal<string>();
  /** What went wrong with an action whose own form is gone, such as an approval that closed its review. */
  readonly refusal = signal<string>();
  /** Counts the answers to actions, each of which is newer than any read that began before it. */
  #actions = 0;
  /** Ends the pause before the events are asked for again. What a command prints during it is not sent twice. */
  #pause = new AbortController();

  constructor(id: string) {
    this.api = new SessionApi(id);
  }

  get id(): string {
    return this.api.id;
  }

  /** Keeps it up to date until `signal` aborts. */
  watch(signal: AbortSignal): void {
    void this.#poll(signal);
    void this.#follow(signal);
  }

  get auto(): boolean {
    return this.session.value?.background === true;
  }

  /** Runs the next step. `expected_step` makes sure that a page which is behind, such as a second tab, runs nothing. */
  async advance(): Promise<void> {
    const session = this.session.peek();
    if (!session) return;
    const request = { model: session.model, session_id: this.id, expected_step: session.step };
    const { ended } = await complete(request).finally(this.#refresh);
    this.#accept({ ...session, status: "running" });
    void ended.then(this.#refresh);
  }

  /** The words arrive once for each `key`, also during a step. They reply to the request that they name. */
  say(content: Content, key: string, requestId?: string): Promise<void> {
    return this.decide(this.api.say(content, key, requestId));
  }

  async setAuto(on: boolean): Promise<void> {
    this.#accept(await (on ? this.api.resume() : this.api.pause()));
  }

  async stop(): Promise<void> {
    this.#accept(await this.api.cancel());
  }

  /** Takes an approved commit further, by repeating its approval. */
  async publish(approval: Approval): Promise<void> {
    this.#accept((await this.api.approve(approval).finally(this.#refresh)).session);
  }

  /** Resolves to the id of a new session that begins as this one did. */
  async runAgain(key: string): Promise<string> {
    const twin = await this.api.fork(0, key);
    const live = new LiveSession(twin.id);
    await live.decide(this.auto ? live.api.resume() : Promise.resolve(twin));
    return twin.id;
  }

  /** Of the whole change, this also renews the evidence of the open review, which no event tells of. */
  check(selection: Selection): Promise<Proof> {
    return this.api.check(selection).finally(this.#refresh);
  }

  /** A decision runs no step by itself, and whoever made it wants to see what comes of it. */
  async decide(decision: Promise<Session>): Promise<void> {
    const open = this.session.peek()?.requests ?? [];
    const session = await decision.catch(async (error: unknown) => {
      const now = hasCode(error, "unreachable") ? undefined : await this.api.get().catch(() => undefined);
      if (now) this.#accept(now);
      if (now && open.some(({ id }) => !now.requests.some((it) => it.id === id))) this.refusal.value = messageOf(error);
      throw error;
    });
    this.#accept(session);
    if (session.status !== "ready" || session.background) return;
    // The decision stands even if the step cannot start, and Continue is there to try again.
    await this.advance().catch((error: unknown) => {
      if (!hasCode(error, "session_busy", "step_mismatch", "unreachable")) this.refusal.value = messageOf(error);
    });
  }

  #accept(session: Session): void {
    this.#actions += 1;
    this.refusal.value = undefined;
    this.session.value = session;
    this.#refresh();
  }

  readonly #refresh = paced(REFRESH_GAP_MS, async () => {
    const [actions, seq] = [this.#actions, this.transcript.seq.peek()];
    try {
      const session = await this.api.get();
      if (this.outage.peek()) this.#pause.abort();
      if (actions !== this.#actions) return;
      this.session.value = session;
      this.transcript.noteInterruptions(session, seq);
    } catch (error) {
      // The next poll tries again, and an outage shows where the events fail.
      if (isMissing(error)) this.missing.value = true;
    }
  });

  async #poll(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !this.missing.peek()) {
      this.#refresh();
      const session = this.session.peek();
      await sleep(!session || isWorking(session) ? POLL_MS.working : POLL_MS.idle, signal);
    }
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const { transcript } = this;
    for (let delay = RECONNECT_MS.first; !signal.aborted && !this.missing.peek(); delay *= 2) {
      try {
        await this.#catchUp(signal);
        const events = await this.api.follow(transcript.seq.peek(), signal);
        transcript.dropFragments();
        this.outage.value = undefined;
        delay = RECONNECT_MS.first;
        this.#refresh();
        for await (const event of events) {
          batch(() => transcript.add(event));
          if (!event.partial || this.session.peek()?.status !== "running") this.#refresh();
        }
      } catch (error) {
        if (isMissing(error)) this.missing.value = true;
        else if (!signal.aborted) {
          this.outage.value = error instanceof TypeError ? "The connection was lost." : messageOf(error);
        }
      }
      this.#pause = new AbortController();
      await sleep(Math.min(delay, RECONNECT_MS.most), AbortSignal.any([signal, this.#pause.signal]));
    }
  }

  /** In pages, which are drawn once each; the stream would have the past drawn event by event. */
  async #catchUp(signal: AbortSignal): Promise<void> {
    for (let more = true; more; ) {
      const { data, has_more } = await this.api.events(this.transcript.seq.peek(), signal);
      batch(() => {
        for (const event of data) this.transcript.add(event);
      });
      more = has_more;
    }
    this.caughtUp.value = true;
  }
}

function isMissing(error: unknown): boolean {
  return hasCode(error, "session_not_found", "invalid_request");
}

export interface SessionProps {
  live: LiveSession;
  session: Session;
}
