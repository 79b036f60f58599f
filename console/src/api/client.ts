import { EventSourceParserStream } from "eventsource-parser/stream";
import { ApiError, get, hasCode, post, send } from "./http.ts";
import type {
  Agent,
  Answer,
  Approval,
  Artifact,
  Card,
  CompletionRequest,
  Content,
  ErrorBody,
  Page,
  Process,
  Proof,
  Review,
  Round,
  Selection,
  Session,
  SessionEvent,
  SinceLast,
  Workspace,
} from "./types.ts";

const SESSIONS_PER_PAGE = 200;

async function list<Item>(path: string): Promise<Item[]> {
  return (await get<Page<Item>>(path)).data;
}

export const catalogue = {
  models: (): Promise<{ id: string }[]> => list("/models"),
  agents: (): Promise<Agent[]> => list("/agents"),
  cards: (): Promise<Card[]> => list("/cards"),
  workspaces: (): Promise<Workspace[]> => list("/workspaces"),
};

export function listSessions(query: Record<string, string | undefined>): Promise<Page<Session>> {
  const given = Object.entries(query).flatMap(([name, value]) => (value?.trim() ? [[name, value]] : []));
  return get(`/sessions?${new URLSearchParams([["limit", String(SESSIONS_PER_PAGE)], ...given])}`);
}

let lastCompletion: AbortController | undefined;

/**
 * Resolves once the server has stored the request; `ended` follows when its step is over. What the step does is read
 * from the session's events. A browser has six connections to a host, so each completion hangs up on the one before,
 * whose step goes on regardless.
 */
export async function complete(
  request: CompletionRequest,
  idempotencyKey?: string,
): Promise<{ sessionId: string; ended: Promise<void> }> {
  const connection = new AbortController();
  const body = { ...request, stream: true };
  const response = await send("/chat/completions", { method: "POST", body, idempotencyKey, signal: connection.signal });
  lastCompletion?.abort();
  lastCompletion = connection;
  const sessionId = response.headers.get("x-session-id");
  if (!sessionId) {
    throw new ApiError({ code: "no_session", message: "Baton took this for a chat frontend's errand. Reword it." });
  }
  return { sessionId, ended: Promise.resolve(response.body?.pipeTo(new WritableStream())).catch(() => {}) };
}

/** With an id that is made from the action's key, a repeat finds the session and makes no other. */
function sessionIdFrom(key: string): string {
  return `ses_${key}`;
}

/** Resolves to the new session's id. */
export async function startSession(request: CompletionRequest, key: string): Promise<string> {
  const id = sessionIdFrom(key);
  try {
    if (!(await exists(id))) await complete({ ...request, session_id: id }, key);
  } catch (error) {
    if (!hasCode(error, "session_busy")) throw error;
  }
  return id;
}

async function exists(id: string): Promise<boolean> {
  try {
    return Boolean(await new SessionApi(id).get());
  } catch (error) {
    if (hasCode(error, "session_not_found")) return false;
    throw error;
  }
}

/** The routes of one session. */
export class SessionApi {
  readonly id: string;
  readonly #path: string;

  constructor(id: string) {
    this.id = id;
    this.#path = `/sessions/${encodeURIComponent(id)}`;
  }

  get(): Promise<Session> {
    return get(this.#path);
  }

  async delete(): Promise<void> {
    await send(this.#path, { method: "DELETE" });
  }

  events(after: number, signal: AbortSignal): Promise<Page<SessionEvent>> {
    return get(`${this.#path}/events?after=${after}&readings=true`, signal);
  }

  /** Resolves once connected, to the events after the given `seq`: first the stored ones, then live. */
  async follow(after: number, signal: AbortSignal): Promise<AsyncIterable<SessionEvent>> {
    return eventsIn(
      await send(`${this.#path}/events?after=${after}&readings=true`, { accept: "text/event-stream", signal }),
    );
  }

  answer(request_id: string, answer: Answer): Promise<Session> {
    return post(`${this.#path}/answer`, { request_id, ...answer });
  }

  say(content: Content, key: string, request_id?: string): Promise<Session> {
    return post(`${this.#path}/messages`, { content, request_id }, key);
  }

  retry(): Promise<Session> {
    return post(`${this.#path}/retry`);
  }

  resume(): Promise<Session> {
    return post(`${this.#path}/resume`);
  }

  pause(): Promise<Session> {
    return post(`${this.#path}/pause`);
  }

  cancel(): Promise<Session> {
    return post(`${this.#path}/cancel`);
  }

  /** A repeat with the same `key` makes no second fork. */
  fork(step: number, key: string): Promise<Session> {
    return post(`${this.#path}/fork`, { step, session_id: sessionIdFrom(key) });
  }

  review(): Promise<Review> {
    return get(`${this.#path}/review`);
  }

  sinceLastReview(): Promise<SinceLast> {
    return get(`${this.#path}/review/since-last`);
  }

  check(selection: Selection): Promise<Proof> {
    return post(`${this.#path}/review/check`, selection);
  }

  approve(approval: Approval): Promise<{ session: Session }> {
    return post(`${this.#path}/review/approve`, approval);
  }

  reject(review_id: string, feedback: string): Promise<{ session: Session }> {
    return post(`${this.#path}/review/reject`, { review_id, feedback });
  }

  /** By default, the latest round. */
  attempts(round?: number): Promise<Round> {
    return get(`${this.#path}/attempts${round ? `?round=${round}` : ""}`);
  }

  choose(attempt: string): Promise<{ session: Session }> {
    return post(`${this.#path}/attempts/${encodeURIComponent(attempt)}/choose`);
  }

  async output(id: string): Promise<string> {
    return (await get<{ output: string }>(`${this.#path}/outputs/${id}`)).output;
  }

  processes(): Promise<Process[]> {
    return list(`${this.#path}/processes`);
  }

  signal(name: string, payload: unknown): Promise<Session> {
    return post(`${this.#path}/signals/${encodeURIComponent(name)}`, payload);
  }

  artifacts(): Promise<Artifact[]> {
    return list(`${this.#path}/artifacts`);
  }

  async artifact(name: string): Promise<string> {
    return (await send(`${this.#path}/artifacts/${name.split("/").map(encodeURIComponent).join("/")}`)).text();
  }
}

async function* eventsIn({ body }: Response): AsyncGenerator<SessionEvent> {
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const frame: SessionEvent | ErrorBody = JSON.parse(read.value.data);
    if (!("type" in frame)) throw new ApiError(frame.error);
    yield frame;
  }
}
