import { isCard } from "../../../src/lib/showing/is-card.ts";

/** Cards, the team and the assistant pass on only the text of a message. */
export function seesImages(model: string): boolean {
  return !isCard(model) && model !== "team" && model !== "assistant";
}
