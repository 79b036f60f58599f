import { setTimeout } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, onTestFinished } from "vitest";
import type { Client } from "../../support/client.ts";

const RECONNECT_MS = 200;

/** Follows a session as a browser's EventSource does: whenever the stream ends, it comes back with Last-Event-ID. */
export function follow(pick: () => Client | Promise<Client>, { id }: { id: string }) {
  const [stored, fragments, errors] = [[], [], []];
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  let [lastId, connections] = ["", 0];

  async function read(): Promise<void> {
    const headers = { accept: "text/event-stream", ...(lastId && { "last-event-id": lastId }) };
    const init = { headers, signal: leave.signal };
    const response = await (await pick()).fetch("GET", `/v1/sessions/${id}/events`, undefined, init);
    if (!response.ok) return void (await response.text());
    connections++;
    const frames = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const frame of frames) {
      const event = JSON.parse(frame.data);
      lastId = frame.id ?? lastId;
      if (event.error) errors.push(event.error);
      else (frame.id ? stored : fragments).push(event);
    }
  }
  async function keepReading(): Promise<void> {
    while (!leave.signal.aborted) {
      await read().catch(() => {});
      await setTimeout(RECONNECT_MS);
    }
  }
  void keepReading();

  return {
    stored,
    fragments,
    errors,
    reconnections: () => connections - 1,
    leave: () => leave.abort(),
    connected: () => expect.poll(() => stored.length).toBeGreaterThan(0),
    /** What it was sent over all its connections is the log, with no gap and no duplicate. */
    async expectToHaveSeen(log: { seq: number }[]): Promise<void> {
      expect(log.map(({ seq }) => seq)).toEqual(log.map((_, index) => index + 1));
      await expect.poll(() => stored.at(-1)?.seq).toBe(log.length);
      expect(stored).toEqual(log);
    },
  };
}
