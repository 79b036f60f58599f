import { setTimeout } from "node:timers/promises";
import { Mutex } from "async-mutex";
import { Failure, isFailure } from "../lib/failure.ts";
import { newId } from "../lib/ids.ts";
import type { Content } from "../models/index.ts";
import type { Sql } from "../storage/database.ts";
import { fork } from "./fork.ts";
import { addressOf, type Caller, expectWorkspace, partsOf, SYSTEM } from "./keys/caller.ts";
import { admit } from "./keys/concurrency.ts";
import { expectRoomInLog } from "./keys/memory.ts";
import { expectFunds } from "./keys/spending.ts";
import { readSession } from "./lease/hot-state.ts";
import { UNATTENDED, viewWithInbox } from "./lease/inbox.ts";
import { KillSwitch, switchedOff } from "./lease/kill-switch.ts";
import type { Lease } from "./lease/lease.ts";
import { Leases } from "./lease/leases.ts";
import type { Log } from "./log/log.ts";
import { type Addressing, type Answer, type InboxMessage, type Landed, wantsText } from "./log/requests.ts";
import { wholeLog } from "./log/tables/batches.ts";
import { fits, listCandidates, type SessionFilter } from "./log/tables/listing.ts";
import { findSession, type InboxItem, postToInbox, type SessionRow, uidOf } from "./log/tables/store.ts";
import { nextWaking, wake } from "./log/tables/waking.ts";
import { type SessionView, viewOf } from "./log/view.ts";
import { type ApprovalOptions, decide } from "./review/decisions.ts";
import { isRefusal, land } from "./review/landing.ts";
import { lostCalls } from "./run/calls.ts";
import { endJobs } from "./run/checkout.ts";
import { type NewSession, opening } from "./run/messages.ts";
import { recordCrash, runSteps } from "./run/runner.ts";
import { EVERYONE, type Services, workspaceNamed } from "./services.ts";
import { erase } from "./upkeep/deletion.ts";

const POLL_MS = 50;
/** How long a decision waits for a lease that is about to be released, such as a twin request's. */
const BRIEF_WAIT_MS = 5_000;

function sessionNotFound(id: string): Failure {
  return new Failure("session_not_found", `There is no session ${id}. Send a user message to start one.`, {
    param: "session_id",
  });
}

export function sessionBusy(session?: SessionView): Failure {
  return new Failure("session_busy", "The session is running a step. Wait for it to end, or cancel it.", { session });
}

/** A session from before its key was confined can still be ended. */
function unconfined(caller: Caller): Caller {
  return { ...caller, workspaces: undefined };
}

function shuttingDown(): Failure {
  return new Failure("shutting_down", "The server is shutting down. Nothing is lost: continue when it is back.");
}

/** The way into sessions, for every route and job. */
export class Sessions {
  readonly services: Services;
  readonly leases: Leases;
  readonly killSwitch: KillSwitch;
  readonly #readers = new Map<string, Mutex>();
  #closing = false;

  constructor(services: Services) {
    this.services = services;
    this.leases = new Leases(services);
    this.killSwitch = new KillSwitch(services, this.leases);
    services.disk.onFull((failure) => {
      for (const lease of this.leases.held) lease.interrupt(failure);
    });
  }

  expectOpen(): void {
    if (this.#closing) throw shuttingDown();
  }

  /** Throws unless this server may start work now. */
  async expectRunning(caller: Caller): Promise<void> {
    this.expectOpen();
    const [, { mode }] = await Promise.all([this.services.disk.expectRoom(), this.killSwitch.read(caller)]);
    if (mode) throw switchedOff(mode);
  }

  async row(id: string, caller: Caller): Promise<SessionRow> {
    const row = await readSession(this.services, id, caller);
    if (!row) throw sessionNotFound(id);
    expectWorkspace(caller, row.state.workspace);
    return row;
  }

  async get(id: string, caller: Caller): Promise<SessionView> {
    return viewWithInbox(await this.row(id, caller));
  }

  /** For work that reads a session's whole log. Each key does one such at a time, which bounds its memory. */
  reading<T>(caller: Caller, work: (sql: Sql) => Promise<T>): Promise<T> {
    const reader = this.#readers.get(caller.name) ?? new Mutex();
    this.#readers.set(caller.name, reader);
    return reader.runExclusive(() => work(this.services.lineOf(caller.name)));
  }

  async log(id: string, caller: Caller): Promise<Log> {
    const { key } = await this.row(id, caller);
    return this.reading(caller, (sql) => wholeLog(sql, key));
  }

  async list(
    caller: Caller,
    after: string | undefined,
    limit: number,
    filter: SessionFilter = {},
  ): Promise<{ data: SessionView[]; has_more: boolean }> {
    let before = after === undefined ? null : (await this.row(after, unconfined(caller))).key;
    for (;;) {
      const { rows, more } = await listCandidates(this.services.lineOf(caller.name), caller, before, limit, filter);
      const data = rows.map(viewWithInbox).filter((session) => fits(session, filter));
      // An empty page would leave the client no id to go on from.
      if (data.length > 0 || !more) return { data, has_more: more };
      before = rows.at(-1)?.key ?? null;
    }
  }

  /** A lease on a new session. It exists once the lease has stored its first entries. */
  async create(address: string | undefined, caller: Caller, session: NewSession): Promise<Lease> {
    const { id, owner = caller.name } = partsOf(address ?? newId("ses_"));
    if (owner !== caller.name) throw sessionNotFound(addressOf({ id, owner }));
    const workspace = this.services.workspaces.nameOf(session.workspace);
    expectWorkspace(caller, workspace);
    const entries = await opening(this.services, owner, { ...session, workspace });
    await expectFunds(this.services, owner);
    const lease = await this.leases.create(id, owner);
    try {
      // Now, so that a wrong `base` refuses the request.
      const checkout =
        session.base && (await workspaceNamed(this.services, workspace).open(uidOf(lease.row), session.base));
      lease.add(...entries);
      if (checkout) lease.add({ kind: "checkout", checkout, fresh: true });
    } catch (error) {
      lease.lose(error);
      throw error;
    }
    return lease;
  }

  /** A repeat with the same `name` gets the fork that the first made. */
  async fork(id: string, caller: Caller, step: number, name?: string): Promise<SessionView> {
    const { disk, lineOf } = this.services;
    const original = await this.row(id, caller);
    const made = name && (await findSession(lineOf(caller.name), name, { ...caller, admin: false }));
    if (made) {
      const from = made.state.forkedFrom;
      if (from?.step === step && partsOf(from.id).id === original.id) return viewOf(made);
      throw new Failure("invalid_request", `Another session is called ${name}.`, { param: "session_id" });
    }
    await disk.expectRoom();
    const { lease } = await fork(this, original, caller, { step }, name);
    await this.release(lease);
    return lease.view();
  }

  /** Takes a session's lease, waiting up to `patienceMs` for it, and tidies up after a holder that died. */
  async acquire(id: string, caller: Caller, patienceMs = 0): Promise<Lease> {
    const deadline = Date.now() + patienceMs;
    if (caller.workspaces) await this.row(id, caller);
    for (;;) {
      const taken = await this.leases.take(id, caller).catch((error: unknown) => {
        if (!isFailure(error, "rate_limited") || Date.now() >= deadline) throw error;
      });
      if (taken) return this.#recover(taken.lease, taken.takenOver);
      const session = await this.get(id, caller);
      if (Date.now() >= deadline) throw sessionBusy(session);
      await setTimeout(POLL_MS);
    }
  }

  /** Runs `work` under the session's lease, and returns its result with the session as it then is. */
  async holding<T>(
    id: string,
    caller: Caller,
    work: (lease: Lease) => T | Promise<T>,
    patienceMs = BRIEF_WAIT_MS,
  ): Promise<{ result: T; session: SessionView }> {
    const lease = await this.acquire(id, caller, patienceMs);
    try {
      return { result: await work(lease), session: lease.view() };
    } finally {
      await this.release(lease);
    }
  }

  /** As `holding`, for work that runs commands or models, and so is under the same limits as a step. */
  async working<T>(
    id: string,
    caller: Caller,
    work: (lease: Lease) => T | Promise<T>,
    patienceMs = BRIEF_WAIT_MS,
  ): Promise<{ result: T; session: SessionView }> {
    await this.expectRunning(caller);
    const admitted = (lease: Lease): Promise<T> => this.#admit(lease.row, caller).then(() => work(lease));
    return this.holding(id, caller, admitted, patienceMs);
  }

  /** Steps until a human is needed or `wanted` says no more, and returns the failure that stopped it, if any. */
  run(lease: Lease, wanted: () => boolean): Promise<Failure | undefined> {
    return runSteps(this.services, lease, () => !this.#closing && !this.killSwitch.mode && wanted());
  }

  /** Lets go, and in the same transaction leaves a job for whatever the session will need next. */
  async release(lease: Lease): Promise<void> {
    const { cancelled, root } = lease.state;
    if ((cancelled || root.status === "failed") && lease.isHeld) await endJobs(this.services, lease);
    const at = nextWaking(lease.state);
    if (at !== undefined) lease.attach((sql) => wake(this.services, sql, lease.row, at === "now" ? undefined : at));
    await lease.release();
  }

  /** Answers a request. It needs no lease unless it is a review, so other children may be stepping meanwhile. */
  async answer(id: string, caller: Caller, requestId: string, answer: Answer): Promise<SessionView> {
    const row = await this.row(id, caller);
    const request = viewWithInbox(row).requests.find((open) => open.id === requestId);
    const closed = new Failure(
      "request_not_open",
      `Request ${requestId} is not open. See the session's \`requests\`.`,
      {
        param: "request_id",
      },
    );
    if (!request) throw closed;
    if (wantsText(request) && answer.decision !== "reject" && !answer.text) {
      throw new Failure("invalid_request", `A ${request.kind.replace("_", " ")} is answered with \`text\`.`, {
        param: "text",
      });
    }
    if (request.kind === "review") return (await this.decide(id, caller, requestId, answer)).session;
    if (!(await this.#post(row, { key: requestId, mail: { kind: "answer", requestId, answer } }))) throw closed;
    return this.#nudge(id, caller, 0);
  }

  /** Settles a request under the session's lease. The result is where an approved review landed. */
  decide(
    id: string,
    caller: Caller,
    requestId: string | undefined,
    answer: Answer,
    options?: ApprovalOptions,
  ): Promise<{ result: Landed | undefined; session: SessionView }> {
    return this.holding(id, caller, (lease) => decide(this.services, lease, requestId, answer, options));
  }

  /** `graceful` lets the step under way finish; `immediate` stops it, and waits briefly to show the result. */
  async cancel(
    id: string,
    caller: Caller,
    mode: Extract<InboxMessage, { kind: "cancel" }>["mode"],
  ): Promise<SessionView> {
    await this.#post(await this.row(id, unconfined(caller)), { key: newId("cancel_"), mail: { kind: "cancel", mode } });
    return this.#nudge(id, unconfined(caller), mode === "immediate" ? BRIEF_WAIT_MS : 0);
  }

  /** Ends a background run once the step under way is over. Unlike a cancellation, it leaves the session as it is. */
  async pause(id: string, caller: Caller): Promise<SessionView> {
    await this.#post(await this.row(id, caller), { key: newId("pause_"), mail: { kind: "pause" } });
    return this.#nudge(id, caller, 0);
  }

  /** Starts a background run: now, or when the step under way is over. */
  async resume(id: string, caller: Caller): Promise<SessionView> {
    try {
      return (await this.working(id, caller, (lease) => lease.add(UNATTENDED), 0)).session;
    } catch (error) {
      if (!isFailure(error, "session_busy")) throw error;
    }
    const row = await this.row(id, caller);
    await this.#admit(row, caller);
    await this.#post(row, { key: newId("resume_"), mail: { kind: "resume" } });
    return this.#nudge(id, caller, 0);
  }

  /** Stores the user's words at once, and the next turn hears them. A repeated `key` is ignored. */
  async say(id: string, caller: Caller, content: Content, key = newId(), to: Addressing = {}): Promise<SessionView> {
    const mail = {
      kind: "message",
      content,
      feedback: this.services.prompts.render("session/feedback"),
      ...to,
    } as const;
    await this.#post(await this.row(id, caller), { key: `message_${key}`, mail });
    return this.#nudge(id, caller, 0);
  }

  async signal(id: string, caller: Caller, name: string, payload: unknown): Promise<SessionView> {
    await this.#post(await this.row(id, caller), { key: newId("signal_"), mail: { kind: "signal", name, payload } });
    return this.#nudge(id, caller, 0);
  }

  /** Once this resolves the reply is stored. A second one to the same command is ignored. */
  async deliver(id: string, mail: Extract<InboxMessage, { kind: "reply" }>): Promise<void> {
    await this.#post(await this.row(id, SYSTEM), { key: mail.key, mail });
  }

  async delete(id: string, given: Caller): Promise<void> {
    const caller = unconfined(given);
    await this.services.disk.measure();
    if ((await this.row(id, caller)).running) await this.cancel(id, caller, "immediate");
    await this.holding(id, caller, (lease) => erase(this.services, lease));
  }

  /** Starts no further step, gives those under way `graceMs` to finish, and then stops them. */
  async close(graceMs: number): Promise<void> {
    this.#closing = true;
    await this.#idle(graceMs);
    for (const lease of this.leases.held) lease.interrupt(shuttingDown());
    await this.#idle(BRIEF_WAIT_MS);
    await Promise.all([this.leases.close(), this.killSwitch.close()]);
  }

  async #idle(patienceMs: number): Promise<void> {
    const deadline = Date.now() + patienceMs;
    while (this.leases.held.length > 0 && Date.now() < deadline) await setTimeout(POLL_MS);
  }

  async #recover(lease: Lease, takenOver: boolean): Promise<Lease> {
    const { checkout, approving } = lease.state;
    try {
      lease.add(...lostCalls(lease.state));
      if (takenOver) {
        if (checkout) lease.add({ kind: "checkout", checkout: { ...checkout, generation: checkout.generation + 1 } });
        recordCrash(lease);
        await lease.stored();
      }
      if (approving && (await this.killSwitch.read()).mode !== "emergency") {
        await land(this.services, lease, approving).catch((error: unknown) => {
          if (!isRefusal(error)) throw error;
        });
      }
      lease.inbox.read(lease);
      return lease;
    } catch (error) {
      await this.release(lease);
      throw error;
    }
  }

  async #admit(row: SessionRow, { name, concurrentSessions: limit }: Caller): Promise<void> {
    expectRoomInLog(row);
    if (limit) await this.services.lineOf(name).transaction((sql) => admit(sql, row, limit));
  }

  async #post(row: SessionRow, item: InboxItem): Promise<boolean> {
    const { lineOf, buses, disk } = this.services;
    if (item.mail.kind === "message" || item.mail.kind === "signal") {
      expectRoomInLog(row);
      await disk.expectRoom();
    }
    const startsRun = item.mail.kind === "resume" || ("from" in item.mail && item.mail.from);
    const posted = await lineOf(row.owner).transaction(async (sql) => {
      if (row.state.background || startsRun) await wake(this.services, sql, row);
      return postToInbox(sql, row, item);
    });
    if (posted) buses.changes.publish(EVERYONE, null);
    return posted;
  }

  /** Has the inbox read now if the session is free. Otherwise its holder reads it when the step ends. */
  async #nudge(id: string, caller: Caller, patienceMs: number): Promise<SessionView> {
    try {
      return (await this.holding(id, caller, () => {}, patienceMs)).session;
    } catch (error) {
      if (isFailure(error, "session_busy", "rate_limited")) return this.get(id, caller);
      throw error;
    }
  }
}
