import { onTestFinished } from "vitest";
import {
  type ChatBody,
  promptTokens,
  type Script,
  type ScriptedReply,
  startScriptedUpstream,
  type UpstreamRequest,
} from "../../src/demo/upstream.ts";
import { isObject, parseJson } from "../../src/json.ts";

export type { ScriptedReply, UpstreamRequest };
export type Answer = ScriptedReply | Script;

/** Replies to `step` requests, each used once and in order. */
export class Queue {
  readonly #answers: Answer[] = [];

  will(answer: Answer): this {
    this.#answers.push(answer);
    return this;
  }

  willCall(name: string, args: object, text?: string): this {
    return this.will({ text, calls: [{ name, args }] });
  }

  willSay(text: string): this {
    return this.will({ text });
  }

  take(): Answer | undefined {
    return this.#answers.shift();
  }
}

/** A model provider that says what the test told it to, and refuses what a strict real one would. */
export class Upstream extends Queue {
  url = "";
  /** In tokens. Longer requests are refused, and use up no queued reply. */
  contextWindow: number | undefined;
  readonly requests: UpstreamRequest[] = [];
  /** What was wrong with each request that was refused as malformed. */
  readonly invalid: string[] = [];
  readonly #agents = new Map<string, Queue>();
  readonly #standing = new Map<string, Answer>([
    ["summary", { text: '{"task":"Working on the task","details":"The agent takes a step.","tags":["THINK"]}' }],
    ["commit", { text: "Fix the bug" }],
    ["compact", { text: "A summary of the work so far." }],
    ["utility", { text: "A short title" }],
  ]);

  get steps(): UpstreamRequest[] {
    return this.requests.filter((request) => request.purpose === "step");
  }

  /** One agent's own queue, which is used before the general one. */
  for(agent: string): Queue {
    const queue = this.#agents.get(agent) ?? new Queue();
    this.#agents.set(agent, queue);
    return queue;
  }

  /** Answers every request with this purpose; for `step`, once the queues are empty. */
  on(purpose: string, answer: Answer): this {
    this.#standing.set(purpose, answer);
    return this;
  }

  answer(request: UpstreamRequest): ScriptedReply | Promise<ScriptedReply> {
    const { purpose, agent, body } = request;
    this.requests.push(request);

    const flaw = flawIn(body.messages);
    if (flaw) {
      this.invalid.push(flaw);
      return refusal("invalid_messages", flaw);
    }
    const tokens = promptTokens(body);
    if (this.contextWindow !== undefined && tokens > this.contextWindow) {
      const message = `The maximum context length is ${this.contextWindow} tokens, and this request has ${tokens}.`;
      return refusal("context_length_exceeded", message);
    }
    const queued = purpose === "step" ? (this.#agents.get(agent ?? "")?.take() ?? this.take()) : undefined;
    const answer = queued ?? this.#standing.get(purpose);
    if (!answer)
      return refusal("not_scripted", `Nothing is scripted for this ${purpose}${agent ? ` of ${agent}` : ""}.`);
    return typeof answer === "function" ? answer(request) : answer;
  }
}

/** Starts an upstream that closes when the test ends. */
export async function startUpstream(): Promise<Upstream> {
  const upstream = new Upstream();
  const server = await startScriptedUpstream((request) => upstream.answer(request));
  onTestFinished(() => server.close());
  upstream.url = server.url;
  return upstream;
}

function refusal(code: string, message: string): ScriptedReply {
  return { status: 400, body: { error: { message, type: "invalid_request_error", code, param: "messages" } } };
}

function flawIn(messages: ChatBody["messages"]): string | undefined {
  const seen = new Set<string>();
  const unanswered = new Set<string>();
  for (const [position, { role, content, tool_calls: calls = [], tool_call_id: answered = "" }] of messages.entries()) {
    const at = `messages[${position}]`;
    if (role === "tool") {
      if (!unanswered.delete(answered)) return `${at} is a result for ${answered}, which is not an open call.`;
      continue;
    }
    if (unanswered.size > 0) return `${at} comes before the result of ${[...unanswered].join(", ")}.`;
    if (role === "developer" || (role === "system" && position > 0)) return `${at} is a misplaced ${role} message.`;
    const said = typeof content === "string" ? content.trim() : content;
    if (role === "assistant" && !said?.length && calls.length === 0) return `${at} is an empty assistant turn.`;
    for (const { id, function: called } of calls) {
      if (seen.has(id)) return `${at} uses the call id ${id} again.`;
      if (!isObject(parseJson(called.arguments))) return `${at} has arguments that are not a JSON object.`;
      seen.add(id);
      unanswered.add(id);
    }
  }
  return unanswered.size > 0 ? `There is no result for ${[...unanswered].join(", ")}.` : undefined;
}
