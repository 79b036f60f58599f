// What a client brings beside its words: its functions and their outputs, the form of the answer, and its own labels.

import { isDeepStrictEqual } from "node:util";
import { Failure } from "../lib/failure.ts";
import {
  type CallerTerms,
  decide,
  indexMetadata,
  type Lease,
  notice,
  programNamed,
  ROOT,
  type Services,
  type SessionView,
} from "../sessions/index.ts";
import type { Command } from "./command.ts";

const CALL_ID = /^call_([0-9a-f]{24})([0-9a-f]{8})$/;

export interface ClientCall {
  /** It names the reply too, so that an output alone finds its session. */
  id: string;
  name: string;
  arguments: string;
}

/** The calls that a reply hands to its client. */
export function callsIn(replyId: string, session: SessionView | undefined): ClientCall[] {
  return (session?.requests ?? []).flatMap((it) =>
    it.kind === "tool_call"
      ? { id: `call_${replyId}${it.call_id}`, name: it.tool_name, arguments: JSON.stringify(it.args) }
      : [],
  );
}

export function replyOfCall(callId: string | undefined): string | undefined {
  return CALL_ID.exec(callId ?? "")?.[1];
}

/** Throws before anything is added, if the session cannot take the command's terms or outputs. */
export function expectFit(
  services: Services,
  { state, log }: Lease,
  { terms, outputs }: Command,
  created: boolean,
): void {
  const { program } = state.root;
  const param = terms?.schema ? "response_format" : terms?.mustCall && "tool_choice";
  if (param && !programNamed(services, program).takesTerms) {
    const what = param === "tool_choice" ? "call your tools" : "shape its answer";
    throw new Failure("invalid_request", `\`${program}\` cannot ${what}. Only an agent, such as \`coder\`, can.`, {
      param,
    });
  }
  const made = outputs[0]
    ? log.all("asked", ROOT).flatMap(({ request }) => (request.kind === "tool_call" ? request.call_id : []))
    : [];
  const stray = created ? undefined : outputs.find(({ callId }) => !made.includes(CALL_ID.exec(callId)?.[2] ?? ""));
  if (stray) throw new Failure("invalid_request", `This session has made no tool call with the id ${stray.callId}.`);
}

/** An output for a call that has had one is a repeat, and is passed over. */
export async function takeOutputs(services: Services, lease: Lease, { outputs }: Command): Promise<void> {
  for (const { callId, text } of outputs) {
    const own = CALL_ID.exec(callId)?.[2];
    const open = lease.state.requests.find(({ request }) => request.kind === "tool_call" && request.call_id === own);
    if (open) await decide(services, lease, open.request.id, { decision: "reply", text });
  }
}

export function takeTerms(services: Services, lease: Lease, { terms, metadata }: Command): void {
  if (metadata && !isDeepStrictEqual({ ...lease.state.metadata, ...metadata }, lease.state.metadata ?? {})) {
    lease.add({ kind: "metadata", metadata });
    lease.attach((sql) => indexMetadata(sql, lease.row));
  }
  const before: CallerTerms = lease.log.all("caller_terms", ROOT).at(-1)?.terms ?? { tools: [] };
  if (!terms || (!terms.mustCall && JSON.stringify(terms) === JSON.stringify(before))) return;
  lease.add({ kind: "caller_terms", terms });
  if (!programNamed(services, lease.state.root.program).takesTerms) {
    lease.add(notice("client_tools_ignored", "The request's `tools` are not run: only an agent can call them."));
  } else if (!isDeepStrictEqual(terms.schema, before.schema)) {
    const content = services.prompts.render("session/answer-format", { schema: JSON.stringify(terms.schema) ?? "" });
    lease.add({ kind: "input", from: "baton", content, quiet: true });
  }
}
