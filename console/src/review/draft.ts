import { type Signal, signal } from "@preact/signals";
import type { Proof, Review, Selection } from "../api/types.ts";
import { draft, forgetDrafts } from "../ui/state/drafts.ts";
import type { Comments } from "./comments.ts";
import type { ChangedFile } from "./diff.ts";
import type { Checked } from "./receipts.tsx";

/** All of a file, none of it, or the hunks with these ids. */
type Tick = boolean | string[];

/** What the user has made of a review so far. It lasts as long as the work does, through any number of reviews. */
export class ReviewDraft {
  readonly reviewId: string;
  readonly feedback: Signal<string>;
  readonly comments: Signal<Comments>;
  readonly message: Signal<string>;
  /** Empty until the user chooses one. */
  readonly destination: Signal<string>;
  readonly branch: Signal<string>;
  /** The paths whose boxes the user has touched, and what is ticked of each. */
  readonly #ticks: Signal<[string, Tick][]>;
  /** It names its selection, because the ticks can change while the check runs. */
  readonly #proved = signal<{ selection: string; proof: Proof }>();

  /** A message is for one commit, so it goes by the number of `approvals` before it, which other clients make too. */
  constructor(sessionId: string, reviewId: string, message: string, approvals: number) {
    this.reviewId = reviewId;
    const work = workPrefix(sessionId);
    this.feedback = draft(`${work}feedback`, "");
    this.comments = draft(`${work}comments`, {});
    this.message = draft(`${work}message/${approvals}`, message);
    this.destination = draft(`${work}destination`, "");
    this.branch = draft(`${work}branch`, "");
    this.#ticks = draft<[string, Tick][]>(`${work}files`, []);
  }

  /** Hunks get new ids when their file changes, so a file that was ticked in part is then not ticked at all. */
  tickOf({ path, withheld, hunks }: ChangedFile): Tick {
    const tick = this.#ticks.value.find(([ticked]) => ticked === path)?.[1] ?? !withheld;
    return Array.isArray(tick) && !hunks.some(({ id }) => id === tick[0]) ? false : tick;
  }

  /** Whether any of the file is ticked, or else the hunk with this id. */
  includes(file: ChangedFile, hunk?: string): boolean {
    const tick = this.tickOf(file);
    return Array.isArray(tick) ? hunk === undefined || tick.includes(hunk) : tick;
  }

  takesAll(files: ChangedFile[]): boolean {
    return files.every((file) => this.tickOf(file) === true);
  }

  toggle(file: ChangedFile): void {
    this.#tick(file, this.tickOf(file) !== true);
  }

  toggleHunk(file: ChangedFile, hunk: string): void {
    const ids = file.hunks.map(({ id }) => id).filter((id) => this.includes(file, id) !== (id === hunk));
    this.#tick(file, ids.length === file.hunks.length || (ids.length > 0 && ids));
  }

  #tick({ path }: ChangedFile, tick: Tick): void {
    this.#ticks.value = [...new Map(this.#ticks.value).set(path, tick)];
    this.#proved.value = undefined;
  }

  /** For an approval or a check. It names no file while the choice is the server's own. */
  selectionOf(files: ChangedFile[]): Selection {
    const review_id = this.reviewId;
    if (files.every((file) => this.tickOf(file) === !file.withheld)) return { review_id };
    const paths = files.filter((file) => this.tickOf(file) === true).map(({ path }) => path);
    const hunks = files.map((file) => this.tickOf(file)).flatMap((tick) => (Array.isArray(tick) ? tick : []));
    if (hunks.length === 0) return { review_id, paths };
    return { review_id, hunks, ...(paths.length > 0 && { paths }) };
  }

  async prove(files: ChangedFile[], check: (selection: Selection) => Promise<Proof>): Promise<void> {
    const selection = this.selectionOf(files);
    this.#proved.value = { selection: JSON.stringify(selection), proof: await check(selection) };
  }

  proofOf(files: ChangedFile[]): Proof | undefined {
    const proved = this.#proved.value;
    return proved?.selection === JSON.stringify(this.selectionOf(files)) ? proved.proof : undefined;
  }

  /** What has run on exactly the ticked changes. The review's own runs had every file, also the withheld ones. */
  checked(review: Review): Checked {
    const proof = this.proofOf(review.files);
    if (this.takesAll(review.files) && (review.check || !proof))
      return { ...review, evidence: proof?.evidence ?? review.evidence };
    return proof ? { ...proof, checks: [proof.check] } : { checks: [], verified: false };
  }

  /** For when they have been sent. */
  dropComments(): void {
    this.feedback.value = "";
    this.comments.value = {};
  }
}

/** Drops the ticks, the comments and the commit message, when other work has taken the place of theirs. */
export function forgetWork(sessionId: string): void {
  forgetDrafts(workPrefix(sessionId));
}

function workPrefix(sessionId: string): string {
  return `${sessionId}/work/`;
}
