import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isObject, parseForeignJson, parseJson } from "../../lib/json.ts";
import { excessOf, JsonGauge } from "../../lib/reading/json-gauge.ts";
import { oneLine } from "../../lib/text.ts";
import { wellFormed } from "../characters.ts";
import { CALL_ID_LENGTH } from "../request/call-ids.ts";
import type { ToolCall } from "../types.ts";
import { Kept } from "../wires/kept.ts";
import type { AssembledCall, CallFragment } from "../wires/wire.ts";

const MAX_QUOTED_ARGUMENTS = 200;

interface OpenCall {
  index: number | undefined;
  id: string;
  name: string;
  arguments: string;
  /** Follows the arguments, until it is plain that no more text could make them whole. */
  gauge?: JsonGauge;
  endsInBrace?: boolean;
  extra?: unknown;
  /** The finished call whose name this one began by repeating. It may prove to be no call of its own. */
  after?: OpenCall;
}

/** Assembles tool calls from fragments whose `index` and `id` may each be missing, empty or repeated. */
export class Calls {
  readonly #tools: readonly string[];
  readonly #calls: OpenCall[] = [];
  readonly #kept = new Kept();

  constructor(tools: readonly string[]) {
    this.#tools = tools;
  }

  get count(): number {
    return this.#calls.length;
  }

  /** Returns the text that the fragment added. */
  push(fragment: CallFragment): string {
    const name = fragment.name ?? "";
    const given = fragment.arguments ?? "";
    const piece = typeof given === "string" ? given : JSON.stringify(given);
    if (!fragment.id && !name && !piece && !fragment.extra) return "";

    const call = this.#callFor(fragment.index ?? undefined, fragment.id ?? "", name);
    if (call.name !== name) call.name += name;
    call.arguments += piece;
    call.gauge?.add(piece);
    if (piece.trim()) call.endsInBrace = piece.trimEnd().endsWith("}");
    if (fragment.extra && !isDeepStrictEqual(fragment.extra, call.extra)) this.#kept.part(fragment.extra);
    call.extra = fragment.extra ?? call.extra;
    return name + piece;
  }

  /** `cutOff` says that the reply stopped at the token limit. */
  finish(cutOff: boolean): AssembledCall[] {
    const ids = new Set<string>();
    return this.#calls
      .filter((open) => !isRepetition(open))
      .map((open) => {
        const id = open.id && !ids.has(open.id) ? open.id : randomUUID().replaceAll("-", "").slice(0, CALL_ID_LENGTH);
        ids.add(id);
        return { call: close(open, id, cutOff && open === this.#calls.at(-1)), extra: open.extra };
      });
  }

  #callFor(index: number | undefined, id: string, name: string): OpenCall {
    const known = this.#calls.findLast(
      (call) => (!id || call.id === id) && (index === undefined || (call.index ?? index) === index),
    );
    const current = known ?? (name ? undefined : this.#calls.findLast((call) => !id || call.id === id));
    if (current && this.#continues(current, name)) return current;
    const opened = {
      index,
      id,
      name: "",
      arguments: "",
      gauge: new JsonGauge(),
      ...(current?.name === name && { after: current }),
    };
    this.#kept.text(id);
    this.#calls.push(opened);
    return opened;
  }

  #continues(call: OpenCall, name: string): boolean {
    if (!name || !call.name) return true;
    if (name === call.name) return !isWhole(call);
    return !call.arguments && this.#tools.some((tool) => tool.startsWith(call.name + name));
  }
}

/** Some servers repeat the name with every fragment, so the arguments are parsed once at most. */
function isWhole(call: OpenCall): boolean {
  if (!call.endsInBrace || !call.gauge?.isBalanced) return false;
  if (parseJson(call.arguments) === undefined) call.gauge = undefined;
  return call.gauge !== undefined;
}

/** Some servers end a call by sending its name, or all of it, once more. */
function isRepetition({ after, id, arguments: text }: OpenCall): boolean {
  return after !== undefined && (text === "" || (id !== "" && text === after.arguments));
}

function close(open: OpenCall, id: string, cutOff: boolean): ToolCall {
  const json = cutOff && !open.arguments.trim() ? undefined : objectText(open.arguments);
  const call = { id, name: wellFormed(open.name.trim()) || "unnamed", arguments: json?.toWellFormed() ?? "{}" };
  if (!open.name.trim()) return { ...call, defect: "The call names no tool. Make it again with a tool's name." };
  if (json !== undefined) return call;
  const excess = !cutOff && excessOf(open.arguments);
  if (excess)
    return { ...call, defect: `The call did not run, because its JSON ${excess}. Do the work in smaller calls.` };
  const quoted = wellFormed(oneLine(open.arguments, MAX_QUOTED_ARGUMENTS));
  const defect = cutOff
    ? "The arguments were cut off at the output limit, so the call did not run. Do the work in smaller calls."
    : `The arguments are not a valid JSON object, so the call did not run. Correct them and call again: ${quoted}`;
  return { ...call, defect };
}

/** Undoes the encodings that leave no doubt about what was meant. Broken JSON is never guessed at. */
function objectText(raw: string): string | undefined {
  const text = raw
    .trim()
    .replace(/^```(?:json)?(.*)```$/s, "$1")
    .replace(/^\{\}(?=\s*\{)/, "")
    .trim();
  if (["", "null", "[]"].includes(text)) return "{}";
  const value = parseForeignJson(text);
  if (typeof value === "string") return objectText(value);
  return isObject(value) ? text : undefined;
}
