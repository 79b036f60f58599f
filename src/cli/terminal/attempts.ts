import { inert } from "../../lib/showing/inert.ts";
import type { Round } from "./client.ts";
import { fileLine, painted } from "./paint.ts";
import type { Person } from "./prompt.ts";
import type { Screen } from "./screen.ts";

/** Best first, each with the reasons for its rank. */
export function attemptLines({ data }: Round): string[] {
  return data.flatMap(({ number, model, chosen, reasons, error, files }) => [
    painted("bold", `Attempt ${number}${model ? ` (${model})` : ""}${chosen ? ", shown above" : ""}`),
    ...(reasons[0] || !error ? reasons : [error.message]).map((reason) => `  ${inert(reason)}`),
    ...(chosen ? [] : files.map((file) => `  ${fileLine(file)}`)),
  ]);
}

/** The number of another attempt that finished. Undefined if the user goes back. */
export async function askForAttempt(person: Person, screen: Screen, { data }: Round): Promise<number | undefined> {
  const others = data.filter(({ chosen, status }) => !chosen && status === "finished").map(({ number }) => `${number}`);
  screen.print(others[0] ? "Which one? You see its changes before you decide." : "No other attempt has finished.");
  const choice = others[0] && (await person.choose(others.sort(), "back"));
  return choice ? Number(choice) : undefined;
}
