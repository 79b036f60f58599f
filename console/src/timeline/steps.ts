import { signal } from "@preact/signals";
import type { EventOf, Trial } from "../api/types.ts";

/** How a call was cut short by Stop or a crash. */
export type Ending = "undone" | "unfinished";

/** One with an `ending` stands in for the result of a call that has none. */
export type Result = EventOf<"tool_result"> & { ending?: Ending };

export class Call {
  readonly event: EventOf<"tool_call">;
  /** What it has printed so far. The result replaces it. */
  readonly output = signal("");
  readonly result = signal<Result>();

  constructor(event: EventOf<"tool_call">) {
    this.event = event;
  }

  get ending(): Ending | undefined {
    const result = this.result.value;
    return result?.interrupted ? "undone" : result?.ending;
  }
}

export type Entry =
  | { kind: "call"; call: Call }
  | { kind: "thought" | "brief" | "report" | "note"; text: string }
  | { kind: "trial"; text: string; trial: Trial }
  | { kind: "agent"; lane: Lane };

/** What one agent did in one step, with the lanes of its sub-agents among it. */
export class Lane {
  readonly name: string | undefined;
  readonly entries = signal<readonly Entry[]>([]);
  readonly summary = signal<EventOf<"lakeview_summary">>();
  /** The model's turn as it streams in. The stored turn replaces it. */
  readonly thinking = signal("");
  readonly saying = signal("");

  constructor(name?: string) {
    this.name = name;
  }

  add(entry: Entry): void {
    this.entries.value = [...this.entries.peek(), entry];
  }

  dropFragments(): void {
    this.thinking.value = "";
    this.saying.value = "";
  }
}

export class Step {
  readonly number: number;
  readonly root = new Lane();
  /** By the path of the run, such as `/coder-1/tester-2`. */
  readonly #lanes = new Map([["", this.root]]);

  constructor(number: number) {
    this.number = number;
  }

  /** `names` has the name of each run, because a parent that only waits has no event of its own in this step. */
  lane(run: string, names: ReadonlyMap<string, string>): Lane {
    const known = this.#lanes.get(run);
    if (known) return known;
    const lane = new Lane(names.get(run));
    this.#lanes.set(run, lane);
    this.lane(run.slice(0, run.lastIndexOf("/")), names).add({ kind: "agent", lane });
    return lane;
  }

  dropFragments(): void {
    for (const lane of this.#lanes.values()) lane.dropFragments();
  }
}
