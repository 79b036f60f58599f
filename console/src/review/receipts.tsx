import { Check, ShieldAlert, ShieldCheck, X } from "lucide-preact";
import type { VNode } from "preact";
import type { Review } from "../api/types.ts";

export function Receipts({ checks, verified }: Pick<Review, "checks" | "verified">): VNode {
  return (
    <div class="receipts">
      <p data-tone={verified ? "good" : "attention"}>
        {verified ? <ShieldCheck /> : <ShieldAlert />}
        {verified ? "The check passed on exactly these changes" : "No check has passed on these changes"}
      </p>
      {checks.map(({ command, exit_code }, index) => (
        <p key={index}>
          <span data-tone={exit_code === 0 ? "good" : "bad"}>{exit_code === 0 ? <Check /> : <X />}</span>
          <code class="truncated" title={command}>
            {command}
          </code>
          <small>exit {exit_code}</small>
        </p>
      ))}
      {checks.length === 0 && <small>No command has run since the last edit.</small>}
    </div>
  );
}
