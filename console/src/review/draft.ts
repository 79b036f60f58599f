import type { Signal } from "@preact/signals";
import { forget, stored } from "../ui/stored.ts";
import type { Comments } from "./comments.ts";
import type { ChangedFile } from "./diff.ts";

/** What the user has made of a review so far. It survives a reload, and its choices last as long as the work does. */
export class ReviewDraft {
  readonly reviewId: string;
  readonly feedback: Signal<string>;
  readonly comments: Signal<Comments>;
  readonly message: Signal<string>;
  readonly destination: Signal<string>;
  readonly branch: Signal<string>;
  /** The paths whose box the user has touched, and whether each is ticked. */
  readonly #ticks: Signal<[string, boolean][]>;
  readonly #ofWork: string;
  readonly #ofReview: string;

  constructor(sessionId: string, reviewId: string, message: string) {
    this.reviewId = reviewId;
    this.#ofWork = `draft/${sessionId}/work/`;
    this.#ofReview = `${this.#ofWork}${reviewId}/`;
    this.feedback = stored(`${this.#ofReview}feedback`, "");
    this.comments = stored(`${this.#ofReview}comments`, {});
    this.message = stored(`${this.#ofWork}message`, message);
    this.destination = stored(`${this.#ofWork}destination`, "commit");
    this.branch = stored(`${this.#ofWork}branch`, "");
    this.#ticks = stored<[string, boolean][]>(`${this.#ofWork}files`, []);
  }

  includes({ path, withheld }: ChangedFile): boolean {
    return this.#ticks.value.find(([ticked]) => ticked === path)?.[1] ?? !withheld;
  }

  toggle(file: ChangedFile): void {
    this.#ticks.value = [...new Map(this.#ticks.value).set(file.path, !this.includes(file))];
  }

  /** The `paths` of an approval: none while the choice is the server's own. */
  pathsAmong(files: ChangedFile[]): string[] | undefined {
    if (files.every((file) => this.includes(file) === !file.withheld)) return undefined;
    return files.filter((file) => this.includes(file)).map(({ path }) => path);
  }

  close({ keepsWork }: { keepsWork: boolean }): void {
    forget(keepsWork ? this.#ofReview : this.#ofWork);
  }
}
