import { createParser } from "eventsource-parser";
import { endlessReply } from "../faults/fault.ts";

/** Of one response, framing included: about 250,000 tokens at a chunk each. */
const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;
/** Of one event, or of a response that is no stream. The longest reply fits, even with every character escaped. */
const MAX_EVENT_BYTES = 12 * 1024 * 1024;

/**
 * The data of the events in each read, or the whole body where it is no stream. The SDKs' own readers will not do: they
 * hide `[DONE]` and pings, so a stream that broke off looks like one that ended, and a model at work like a dead one.
 */
export async function* payloads(body: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data.trim() && events.push(data.trim()) });
  const decoder = new TextDecoder();
  let streaming = false;
  let whole = "";
  let [size, sinceEvent] = [0, 0];
  for await (const bytes of body) {
    size += bytes.length;
    sinceEvent += bytes.length;
    if (size > MAX_RESPONSE_BYTES || sinceEvent > MAX_EVENT_BYTES) throw endlessReply();
    const text = decoder.decode(bytes, { stream: true });
    parser.feed(text);
    streaming ||= events.length > 0;
    if (!streaming) whole += text;
    if (events.length === 0) continue;
    sinceEvent = 0;
    yield events.splice(0);
  }
  parser.feed("\n\n");
  if (streaming || events.length > 0) yield events;
  else if (/^\s*[^\s:]/.test(whole)) yield [whole];
}
