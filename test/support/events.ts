import { createParser } from "eventsource-parser";
import { onTestFinished } from "vitest";

/** Follows a session's live events until the stream or the test ends. */
export async function subscribe(baton, { id }, lastEventId?: number) {
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  const headers = { accept: "text/event-stream", ...(lastEventId && { "last-event-id": String(lastEventId) }) };
  const response = await baton.fetch("GET", `/v1/sessions/${id}/events`, undefined, { headers, signal: leave.signal });
  const [events, stored] = [[], []];
  const parser = createParser({
    onEvent({ id, data }) {
      events.push(JSON.parse(data));
      if (id) stored.push(JSON.parse(data));
    },
  });
  const read = async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text);
  };
  return { events, stored, ended: read().catch(() => {}) };
}
