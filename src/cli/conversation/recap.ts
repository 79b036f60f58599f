import { inert } from "../../lib/showing/inert.ts";
import type { SessionEvent } from "../../sessions/index.ts";
import { withoutFiles } from "../terminal/attachments.ts";
import { painted } from "../terminal/paint.ts";

const MAX_ITEMS = 20;

export function userLine(text: string): string {
  return `\n${painted("cyan", `› ${text}`)}`;
}

/** The last of what was said and committed in a session that is opened again. */
export async function recapOf(events: AsyncIterable<SessionEvent>): Promise<string[]> {
  const items: string[] = [];
  let question: string | undefined;
  for await (const event of events) {
    // One that is still open is asked again, so each is shown with its answer.
    if (event.type === "input_request") question = event.kind === "question" ? event.prompt : undefined;
    if (event.type === "input_resolved" && question && event.text) items.push(inert(question), userLine(event.text));
    if (event.type === "review_resolved" && event.commit) items.push(painted("green", `Committed ${event.commit}.`));
    if (event.type === "message" && !event.agent)
      items.push(event.role === "user" ? userLine(withoutFiles(event.content)) : `\n${inert(event.content)}`);
  }
  const earlier = items.length > MAX_ITEMS ? [painted("dim", "Earlier messages are not shown.")] : [];
  return [...earlier, ...items.slice(-MAX_ITEMS)];
}
