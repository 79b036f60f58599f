import { Agent, type IncomingMessage, request } from "node:http";
import { THOUGHT } from "./script.ts";

export const KEY = "bench";
const agent = new Agent({ keepAlive: true });

export interface Timing {
  /** Milliseconds from the request to the first thought, and to `[DONE]`. */
  thought: number;
  done: number;
}

/** Streams one completion, passing its text to `onText`. Throws unless it ends well. */
export async function complete(origin: string, body: string, onText?: (text: string) => void): Promise<Timing> {
  const headers = { authorization: `Bearer ${KEY}`, "content-type": "application/json" };
  const started = performance.now();
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(`${origin}/v1/chat/completions`, { method: "POST", agent, headers }, resolve).on("error", reject).end(body);
  });
  let [thought, done, last] = [Number.NaN, Number.NaN, ""];
  for await (const text of response.setEncoding("utf8")) {
    const now = performance.now() - started;
    if (Number.isNaN(thought) && text.includes(THOUGHT)) thought = now;
    done = now;
    last = last.slice(-4_000) + text;
    onText?.(text);
  }
  if (response.statusCode !== 200 || !last.trimEnd().endsWith("[DONE]") || last.includes('data: {"error"')) {
    throw new Error(`${response.statusCode} from ${origin}: ${last.slice(-1_000)}`);
  }
  return { thought, done };
}

/** The first request of a session has its task. */
export function stepRequest(session: string, step: number): string {
  const messages = step === 1 ? [{ role: "user", content: "Begin." }] : [];
  return JSON.stringify({ model: "bench", stream: true, session_id: session, messages });
}
