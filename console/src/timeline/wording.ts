import type { EventOf } from "../api/types.ts";
import { words } from "../ui/format.ts";
import type { Lane } from "./steps.ts";

const EDITS = new Map([
  ["view", "Read"],
  ["create", "Write"],
  ["str_replace", "Edit"],
  ["insert", "Edit"],
  ["delete", "Delete"],
]);

/** A call as a verb and what it acts on. */
export function describeCall({ tool_name, args }: EventOf<"tool_call">): { verb: string; subject: string } {
  const arg = (name: string): string => (typeof args[name] === "string" ? args[name] : "");
  switch (tool_name) {
    case "file_editor":
      return { verb: EDITS.get(arg("command")) ?? "Open", subject: arg("path") };
    case "bash":
      return { verb: "Run", subject: arg("command") };
    case "baton.check":
      return { verb: "Check", subject: arg("command") };
    case "search":
      return { verb: "Search", subject: arg("pattern") || arg("glob") || arg("path") };
    case "git_tool":
      return { verb: "Git", subject: `${arg("command")} ${arg("path")}` };
    case "delegate":
      return { verb: "Delegate to", subject: arg("agent") };
    case "ask_user":
      return { verb: "Ask", subject: arg("question") };
    case "task_done":
      return { verb: "Report", subject: "" };
    default:
      return { verb: tool_name, subject: Object.keys(args).map(arg).find(Boolean) ?? "" };
  }
}

export interface Headline {
  task: string;
  details?: string;
  tags?: string;
  ok?: boolean;
}

/** A lane's LakeView summary. Until there is one, or with summaries off, the last thing that happened in it. */
export function headlineOf(lane: Lane): Headline {
  if (lane.summary.value) return lane.summary.value;
  const entries = lane.entries.value;
  const last = entries.findLast(({ kind }) => kind !== "note") ?? entries.at(-1);
  switch (last?.kind) {
    case "agent": {
      const inner = headlineOf(last.lane);
      return { ...inner, task: `${last.lane.agent}: ${inner.task}` };
    }
    case "call": {
      const { verb, subject } = describeCall(last.call.event);
      return { task: `${verb} ${subject}`.trim(), ok: last.call.result.value?.ok };
    }
    case "note":
      return { task: last.text };
    case "report":
      return { task: "Answering" };
    default:
      return { task: "Thinking" };
  }
}

/** `📝WRITE_FIX · 🔥VERIFY_FIX` as "📝 write fix" and "🔥 verify fix". */
export function tagsIn(tags: string): string[] {
  return tags
    .split(" · ")
    .filter(Boolean)
    .map((tag) => tag.replace(/[A-Z_]+/, (name) => ` ${words(name)}`));
}
