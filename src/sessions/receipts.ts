import { oneLine } from "../text.ts";
import type { Stored } from "./entries.ts";
import type { Receipt } from "./requests.ts";

/** The tool name under which Baton's own runs of the workspace's `check` are logged. No model can call it. */
export const CHECK_TOOL = "baton.check";
const MAX_RECEIPTS = 20;
const MAX_COMMAND_CHARS = 2_000;

export interface Receipts {
  /** The commands that ran on the checkout as it is now, oldest first. */
  checks: Receipt[];
  /** Whether the workspace's `check` was one of them, and passed. */
  verified: boolean;
}

/** Read from the log alone, so that nothing a model says can affect them. */
export function receiptsOf(entries: readonly Stored[]): Receipts {
  let [tree, checks, verified]: [string | undefined, Receipt[], boolean] = [undefined, [], false];
  for (const entry of entries) {
    const next =
      entry.kind === "checkout" ? entry.checkout.tree : entry.kind === "tool_result" ? entry.tree : undefined;
    if (next !== undefined && next !== tree) [tree, checks, verified] = [next, [], false];
    else if (entry.kind === "tool_result" && entry.ran) {
      checks.push(entry.ran);
      if (entry.tool === CHECK_TOOL) verified = entry.ran.exit_code === 0;
    }
  }
  return { checks: checks.slice(-MAX_RECEIPTS).map(shortened), verified };
}

function shortened(receipt: Receipt): Receipt {
  const { command } = receipt;
  return command.length > MAX_COMMAND_CHARS ? { ...receipt, command: oneLine(command, MAX_COMMAND_CHARS) } : receipt;
}
