import OpenAI from "openai";
import { expect } from "vitest";

export const KEY = "test-key";

/** A user of one Baton server: the stock `openai` client, and plain HTTP for the other routes. */
export class Client {
  origin: string;
  readonly key: string;

  constructor(origin: string, key = KEY) {
    this.origin = origin;
    this.key = key;
  }

  get openai() {
    return new OpenAI({ baseURL: `${this.origin}/v1`, apiKey: this.key, maxRetries: 0 });
  }

  fetch(method: string, path: string, body?: unknown, init: RequestInit = {}) {
    const json = body === undefined ? {} : { "content-type": "application/json" };
    return fetch(this.origin + path, {
      method,
      body: body === undefined ? undefined : JSON.stringify(body),
      ...init,
      headers: { authorization: `Bearer ${this.key}`, ...json, ...init.headers },
    });
  }

  async call(method: string, path: string, body?: unknown, init: RequestInit = {}) {
    const response = await this.fetch(method, path, body, init);
    return { status: response.status, headers: response.headers, body: await response.json() };
  }

  async get(path: string) {
    const { status, body } = await this.call("GET", `/v1${path}`);
    expect(status, JSON.stringify(body)).toBe(200);
    return body;
  }

  post(path: string, body?: unknown, headers = {}) {
    return this.call("POST", `/v1${path}`, body, { headers });
  }

  /** A completion that is not streamed, whatever its status. */
  complete(fields: object, headers = {}) {
    return this.post("/chat/completions", { model: "coder", ...fields }, headers);
  }

  /** A streamed completion, taken apart. */
  async stream(fields: object, options = {}) {
    const chunks = [];
    const body = { model: "coder", messages: [], ...fields, stream: true };
    for await (const chunk of await this.openai.chat.completions.create(body, options)) chunks.push(chunk);
    const deltas = chunks.map((chunk) => chunk.choices[0]?.delta ?? {});
    return {
      chunks,
      events: chunks.flatMap((chunk, index) => chunk.agent_event ?? deltas[index].reasoning ?? []),
      content: deltas.map((delta) => delta.content ?? "").join(""),
      reasoning: deltas.map((delta) => delta.reasoning_content ?? "").join(""),
      session: chunks.findLast((chunk) => chunk.session)?.session,
    };
  }

  start(text: string, fields = {}) {
    return this.stream({ messages: [user(text)], ...fields });
  }

  /** Continues a session, or says `text` to it. */
  step(session, text?: string, fields = {}) {
    return this.stream({ session_id: session.id, messages: text === undefined ? [] : [user(text)], ...fields });
  }

  /** Starts a session and steps it until it is no longer ready. */
  async runUntilPaused(text: string, fields = {}) {
    return (await this.start(text, { max_steps: 100, ...fields })).session;
  }

  async resume(session, text?: string) {
    return (await this.step(session, text, { max_steps: 100 })).session;
  }

  session({ id }) {
    return this.get(`/sessions/${id}`);
  }

  async events({ id }) {
    const events = [];
    for (let page = { has_more: true, data: [] }; page.has_more; events.push(...page.data)) {
      page = await this.get(`/sessions/${id}/events?after=${events.at(-1)?.seq ?? 0}`);
    }
    return events;
  }

  review({ id }) {
    return this.get(`/sessions/${id}/review`);
  }

  approve(session, fields = {}) {
    return this.post(`/sessions/${session.id}/review/approve`, { review_id: session.pending.id, ...fields });
  }

  reject(session, feedback?: string) {
    return this.post(`/sessions/${session.id}/review/reject`, { feedback });
  }

  answer(session, fields: object) {
    return this.post(`/sessions/${session.id}/answer`, { request_id: session.pending.id, ...fields });
  }
}

export const user = (content: unknown) => ({ role: "user", content });
export const create = (path: string, file_text = "x\n") => ({ command: "create", path, file_text });
export const ofType = (events, type: string) => events.filter((event) => event.type === type);

/** A scripted reply that is held back until the test opens the gate. */
export function gate(reply) {
  const handle = { reached: false, open: () => {} };
  const opened = new Promise<void>((resolve) => {
    handle.open = resolve;
  });
  const answer = async () => {
    handle.reached = true;
    await opened;
    return reply;
  };
  return Object.assign(handle, { answer, waitFor: () => expect.poll(() => handle.reached).toBe(true) });
}
