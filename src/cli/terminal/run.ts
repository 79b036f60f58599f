import { setTimeout } from "node:timers/promises";
import { Failure, isFailure } from "../../lib/failure.ts";
import { inert } from "../../lib/showing/inert.ts";
import type { HumanRequest, Landed, ReviewView, SessionView } from "../../sessions/index.ts";
import type { WorkspaceView } from "../../workspace/index.ts";
import type { Attachment } from "./attachments.ts";
import type { BatonClient, Proof, Selection } from "./client.ts";
import { askAbout, askAboutReview, decideUnasked, type ReviewDecision } from "./decisions.ts";
import { type Destination, painted, reviewLines } from "./paint.ts";
import type { Person } from "./prompt.ts";
import type { Screen } from "./screen.ts";

const POLL_MS = 500;

export interface Ending {
  outcome: "committed" | "error" | "needs_human" | "no_changes" | "check_failed";
  message: string;
}

/** Of a request for a step. */
export interface Fields {
  model: string;
  hand_over?: boolean;
  cwd?: string;
  session_id?: string;
  [field: string]: unknown;
}

export interface Terms extends Destination {
  workspace: WorkspaceView;
  approve: boolean;
  follow?: boolean;
  requireEvidence?: boolean;
  /** How long to wait for a timer, a signal or another client. Without it, for as long as that takes. */
  waitSeconds?: number;
  person?: Person;
  /** The person goes on talking afterwards. Their words are never commands, and a refused decision is asked again. */
  conversation?: boolean;
}

/** Takes one session as far as it can go: to its end, or to a decision that nobody here can make. */
export class Run {
  sessionId: string | undefined;
  session: SessionView | undefined;
  /** The last that was shown. */
  review: ReviewView | undefined;
  landed: Landed | undefined;
  readonly #client: BatonClient;
  readonly #screen: Screen;
  readonly #terms: Terms;
  /** The last approval took chosen parts. */
  #isPartial = false;
  #hasTask = false;
  /** What was sent beside the steps, and makes the session as it was last read out of date. */
  #news: Promise<unknown> | undefined;
  #begin = (): void => {};
  /** Resolves when the task is stored, or cannot be. */
  readonly #begun = new Promise<void>((resolve) => {
    this.#begin = resolve;
  });

  constructor(client: BatonClient, screen: Screen, terms: Terms) {
    this.#client = client;
    this.#screen = screen;
    this.#terms = terms;
  }

  async drive(task: string, fields: Fields, attachments: Attachment[] = []): Promise<Ending> {
    try {
      this.#hasTask = task !== "";
      let next = await this.#open(task, fields, attachments);
      while (!("outcome" in next)) {
        this.#name(next.id);
        this.session = await this.#current(next);
        next = await this.#advance(this.session);
      }
      return next;
    } finally {
      this.#begin();
    }
  }

  /** While it drives: the agent hears these words at its next turn. */
  steer(words: string): Promise<void> {
    return this.#aside((id) => this.#client.say(id, words));
  }

  /** While it drives: ends the step under way. The session keeps its changes, and a message reopens it. */
  stop(): Promise<void> {
    return this.#aside((id) => this.#client.cancel(id));
  }

  async #aside(send: (id: string) => Promise<unknown>): Promise<void> {
    const sent = Promise.all([this.#begun, this.#news]).then(() => {
      if (!this.sessionId) throw new Failure("session_not_found", "The session has not started.");
      return send(this.sessionId);
    });
    this.#news = sent.catch(() => {});
    await sent;
  }

  async #current(session: SessionView): Promise<SessionView> {
    const news = this.#news;
    if (!news) return session;
    await news;
    if (this.#news === news) this.#news = undefined;
    return this.#current(await this.#client.session(session.id));
  }

  #name(id: string): void {
    this.sessionId = id;
    this.#screen.nameSession(id);
    this.#begin();
  }

  /** The task `approve` or `reject` decides the request that a session waits at, if it is no question. */
  async #open(task: string, fields: Fields, attachments: Attachment[]): Promise<SessionView | Ending> {
    const content = attachments[0] ? [{ type: "text", text: task }, ...attachments] : task;
    const send = (): Promise<SessionView | Ending> =>
      this.#step({ ...fields, messages: task ? [{ role: "user", content }] : [] });
    const decision = /^(approve|reject)$/.exec(task.toLowerCase())?.[0];
    const isPlain = this.#terms.conversation && !attachments[0] && !fields.hand_over;
    if (!fields.session_id || !(decision || isPlain)) return send();

    const session = await this.#client.session(fields.session_id);
    const { id, pending, background } = session;
    if (isPlain && (!task || (decision && pending?.kind === "review"))) return session;
    // A request for a step would take such words as `continue` for a command.
    if (isPlain && pending?.kind === "question") return this.#client.answer(id, { request_id: pending.id, text: task });
    if (isPlain && !pending && !background) return this.#client.say(id, task);
    if (!decision || !pending || pending.kind === "question") return send();
    this.#name(id);
    if (pending.kind === "review" && decision === "approve") {
      throw new Failure("invalid_request", "A review is approved with the flag --approve.");
    }
    return this.#client.answer(id, {
      request_id: pending.id,
      decision,
      hosts: "hosts" in pending ? pending.hosts : undefined,
    });
  }

  async #advance(session: SessionView): Promise<SessionView | Ending> {
    const { id, model, status, pending, last_error } = session;
    switch (status) {
      case "ready":
        return session.background ? this.#watch(id) : this.#step({ model, session_id: id });
      case "running":
      case "waiting":
        return this.#watch(id);
      case "completed":
        return this.#finish(id);
      case "failed":
      case "cancelled":
        return { outcome: "error", message: last_error?.message ?? "The session was cancelled." };
      default:
        if (!pending) throw new Error(`a session that is ${status} has no request`);
        return pending.kind === "review" ? this.#settleReview(session) : this.#settleRequest(id, pending);
    }
  }

  /** `--push` with no task and a session that has committed already pushes that commit. */
  async #finish(id: string): Promise<Ending> {
    const { branch, push, pullRequest } = this.#terms;
    const isOnlySending = !this.#hasTask && !this.landed && !this.review && (push || pullRequest);
    const review_id = isOnlySending && (await this.#client.lastApproved(id));
    if (review_id) this.landed = await this.#client.approve(id, { review_id, branch, push, pull_request: pullRequest });
    const rest = this.#isPartial ? " Anything that you left out stays in the session, uncommitted." : "";
    return this.landed
      ? { outcome: "committed", message: sentenceOf(this.landed, this.#terms) + rest }
      : { outcome: "no_changes", message: "Nothing was committed." };
  }

  async #step(fields: Fields): Promise<SessionView | Ending> {
    try {
      const session = await this.#client.step(fields, (piece) => {
        this.#name(piece.sessionId);
        this.#screen.take(piece);
      });
      this.#screen.endStep(session);
      return session;
    } catch (error) {
      this.#screen.endStep();
      if (!isFailure(error, "session_busy") || fields.session_id === undefined) throw error;
      // With no message to deliver, the status says what to do. It may have met only this run's own steering.
      if (!fields.messages) return this.#client.session(fields.session_id);
      const freed = await this.#watch(fields.session_id);
      return "outcome" in freed
        ? { ...freed, message: `${freed.message} Nothing was sent to it.` }
        : this.#step(fields);
    }
  }

  /** Waits while a timer, a signal, a worker or another client has the session. */
  async #watch(id: string): Promise<SessionView | Ending> {
    const { waitSeconds = Infinity } = this.#terms;
    const deadline = Date.now() + waitSeconds * 1000;
    this.#name(id);
    for (let isSaid = false; ; isSaid = true) {
      await setTimeout(POLL_MS);
      this.session = await this.#client.session(id);
      const { status, background, awaited_signals: signals = [] } = this.session;
      if (status !== "running" && status !== "waiting" && !(status === "ready" && background)) return this.session;
      const awaited = signals[0]
        ? `the signal ${signals.map((name) => `\`${name}\``).join(" or ")}`
        : "a signal or a timer";
      const state = status === "waiting" ? `waits for ${awaited}` : "is busy elsewhere";
      if (!isSaid) this.#screen.print(painted("dim", `     The session ${state}…`));
      if (Date.now() >= deadline)
        return { outcome: "needs_human", message: `The session still ${state} after ${waitSeconds} s.` };
    }
  }

  async #settleRequest(id: string, request: HumanRequest): Promise<SessionView | Ending> {
    this.#screen.print("", inert(request.prompt));
    if (request.kind === "permission" && request.tool_name !== "bash")
      this.#screen.print(inert(JSON.stringify(request.args, null, 2)));
    const { person, conversation } = this.#terms;
    // In a conversation, the next message answers a question.
    const answer = person && !(conversation && request.kind === "question") && (await askAbout(person, request));
    if (answer)
      return this.#client.answer(id, {
        request_id: request.id,
        ...answer,
        hosts: "hosts" in request ? request.hosts : undefined,
      });
    const message =
      request.kind === "question"
        ? "The agent waits for your answer."
        : `The ${request.kind} request is open. Go on with "approve" or "reject" as the task.`;
    return { outcome: "needs_human", message };
  }

  async #settleReview(session: SessionView): Promise<SessionView | Ending> {
    const { id } = session;
    const { workspace, approve, conversation } = this.#terms;
    const person = approve ? undefined : this.#terms.person;
    const [review, lastCheck, round] = await Promise.all([
      this.#client.review(id),
      this.#client.lastCheck(id),
      person && this.#client.attempts(id).catch(() => undefined),
    ]);
    if (this.#news) return session;
    this.review = review;
    this.#screen.print(reviewLines(review, lastCheck?.output, this.#terms).join("\n"));
    const prove = (selection: Selection): Promise<Proof | undefined> => this.#prove(id, review, selection);
    const reviewing = { review, round: round?.can_choose ? round : undefined, prove };
    for (;;) {
      const asked = person && (await askAboutReview(person, this.#screen, reviewing));
      // Leaving out --check on a later run does not let the changes off it.
      const decision = asked ?? decideUnasked(review, workspace.check ?? lastCheck?.command, approve);
      try {
        return await this.#decide(id, review, decision);
      } catch (error) {
        if (!conversation || !(error instanceof Failure)) throw error;
        const now = await this.#client.session(id);
        this.#screen.print(painted("red", error.message));
        if (now.pending?.id !== review.id) return now;
      }
    }
  }

  async #prove(id: string, review: ReviewView, selection: Selection): Promise<Proof | undefined> {
    if (!this.#terms.workspace.check) return undefined;
    this.#screen.doing("Checking what you took");
    try {
      return await this.#client.prove(id, { review_id: review.id, ...selection });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.#screen.print(painted("yellow", `! ${error.message}`));
      return undefined;
    }
  }

  async #decide(id: string, review: ReviewView, decision: ReviewDecision): Promise<SessionView | Ending> {
    switch (decision.kind) {
      case "leave":
        return { outcome: decision.outcome, message: decision.why };
      case "reject":
        return this.#client.reject(id, { review_id: review.id, feedback: decision.text });
      case "comment":
        return this.#client.answer(id, { request_id: review.id, text: decision.text });
      case "attempt":
        this.#screen.doing(`Going on with attempt ${decision.number}`);
        return this.#client.choose(id, decision.number);
      case "approve":
        return this.#approve(id, review, decision);
    }
  }

  async #approve(
    id: string,
    review: ReviewView,
    { message, requireVerified, reach, selection }: Extract<ReviewDecision, { kind: "approve" }>,
  ): Promise<SessionView | Ending> {
    const {
      branch,
      follow,
      requireEvidence,
      push = reach && true,
      pullRequest = reach && reach === "pull_request",
    } = this.#terms;
    const demands = { require_verified: requireVerified, require_evidence: requireEvidence };
    const body = { review_id: review.id, message, branch, follow, push, pull_request: pullRequest, ...demands };
    this.#screen.doing("Committing");
    try {
      const { session, ...landed } = await this.#client.approve(id, { ...body, ...selection });
      [this.landed, this.#isPartial] = [landed, selection !== undefined];
      return session;
    } catch (error) {
      if (isFailure(error, "not_verified", "no_check")) {
        // No flag drops that demand, and a run knows only the check that it was given.
        const cure = this.#terms.workspace.check ? "" : ", and give --check with it";
        return { outcome: "needs_human", message: error.message.replace(/,? or drop `require_verified`/, cure) };
      }
      if (isFailure(error, "no_evidence"))
        return { outcome: "check_failed", message: error.message.replace("`require_evidence`", "--require-evidence") };
      throw error;
    }
  }
}

function sentenceOf({ commit, branch, pushed, pull_request: pull }: Landed, { conversation }: Terms): string {
  const cure = conversation
    ? "To send it, use `baton run --continue --push`"
    : "Go on with --push or --pull-request to send it";
  if (pushed === false) return `Committed ${commit}, which only this session has. ${cure}.`;
  return `Committed ${commit} on ${branch ?? "a detached HEAD"}${pushed ? ", and pushed it" : ""}.${pull ? ` The pull request is ${pull.url}` : ""}`;
}
