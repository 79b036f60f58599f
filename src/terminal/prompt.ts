import { createInterface } from "node:readline/promises";
import { painted } from "./paint.ts";

/** A line from the person at the terminal. Undefined if they press Ctrl-C or Ctrl-D. */
export async function askLine(question: string): Promise<string | undefined> {
  const lines = createInterface({ input: process.stdin, output: process.stdout });
  try {
    return await new Promise((resolve) => {
      lines.once("close", () => resolve(undefined));
      lines.question(`${painted("bold", question)} `).then(
        (line) => resolve(line.trim()),
        () => resolve(undefined),
      );
    });
  } finally {
    lines.close();
  }
}

/**
 * One of `choices`, by its first letter or in full; undefined to leave the decision for later. There is no default,
 * so that an Enter pressed while the agent worked decides nothing.
 */
export async function askChoice<Choice extends string>(choices: readonly Choice[]): Promise<Choice | undefined> {
  const all = [...choices, "quit"];
  for (;;) {
    const typed = (await askLine(`${all.map((it) => `[${it[0]}]${it.slice(1)}`).join(", ")}?`))?.toLowerCase();
    const isTyped = (choice: string): boolean => typed === choice || typed === choice[0];
    if (typed === undefined || isTyped("quit")) return undefined;
    const chosen = choices.find(isTyped);
    if (chosen) return chosen;
  }
}
