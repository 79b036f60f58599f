import { expect } from "vitest";
import { ofType } from "../../support/client.ts";

/** A model turn that was asked for: a `mark` that shows in the log if it was stored, and its place in a conversation. */
export interface Reply {
  mark: string;
  place: string;
}

export function storedReplies(log, replies: Reply[]): Reply[] {
  const marks = new Set(ofType(log, "thought").map(({ content }) => content));
  return replies.filter(({ mark }) => marks.has(mark));
}

export function expectNoStoredReplyRepeated(log, replies: Reply[]): void {
  const stored = storedReplies(log, replies);
  expect(stored).not.toEqual([]);
  expect(stored).toEqual(stored.map(({ place }) => replies.findLast((reply) => reply.place === place)));
}

/** A completion has the log's own events, except that it presents a child's answer as a thought. */
export function expectShownAsStored(shown: { seq: number }[], log): void {
  const presented = (event) =>
    event.type === "message" && event.role === "assistant" && event.run ? { ...event, type: "thought" } : event;
  expect(shown).toEqual(shown.map(({ seq }) => presented(log[seq - 1])));
}
