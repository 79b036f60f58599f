import type { Signal } from "@preact/signals";
import { stored } from "../ui/stored.ts";
import type { Comments } from "./comments.ts";
import type { ChangedFile } from "./diff.ts";

/** What the user has made of one review so far. It survives a reload. */
export class ReviewDraft {
  readonly reviewId: string;
  /** What the names of its stored values begin with. */
  readonly prefix: string;
  readonly message: Signal<string>;
  readonly feedback: Signal<string>;
  readonly comments: Signal<Comments>;
  readonly destination: Signal<string>;
  readonly branch: Signal<string>;
  /** The paths whose box the user has changed: a withheld file is then in, and any other out. */
  readonly #toggled: Signal<string[]>;

  constructor(sessionId: string, reviewId: string, message: string) {
    this.reviewId = reviewId;
    this.prefix = `draft/${sessionId}/${reviewId}/`;
    this.message = stored(`${this.prefix}message`, message);
    this.feedback = stored(`${this.prefix}feedback`, "");
    this.comments = stored(`${this.prefix}comments`, {});
    this.destination = stored(`${this.prefix}destination`, "commit");
    this.branch = stored(`${this.prefix}branch`, "");
    this.#toggled = stored<string[]>(`${this.prefix}files`, []);
  }

  includes({ path, withheld }: ChangedFile): boolean {
    return this.#toggled.value.includes(path) === (withheld === true);
  }

  toggle({ path }: ChangedFile): void {
    const toggled = this.#toggled.value;
    this.#toggled.value = toggled.includes(path) ? toggled.filter((other) => other !== path) : [...toggled, path];
  }

  /** The `paths` of an approval: none while the choice is the server's own. */
  pathsAmong(files: ChangedFile[]): string[] | undefined {
    if (this.#toggled.value.length === 0) return undefined;
    return files.filter((file) => this.includes(file)).map(({ path }) => path);
  }
}
