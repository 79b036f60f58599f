import { Check, ShieldAlert, ShieldCheck, X } from "lucide-preact";
import type { VNode } from "preact";
import type { Review } from "../api/types.ts";

export function Receipts({ checks, check, verified }: Pick<Review, "checks" | "check" | "verified">): VNode {
  const distinct = new Map(checks.map((receipt) => [`${receipt.exit_code} ${receipt.command}`, receipt]));
  const verdict = check ? `The check ${verified ? "passed on exactly" : "fails on"}` : "No check has run on";
  return (
    <div class="receipts">
      <p data-tone={verified ? "good" : check ? "bad" : "attention"}>
        {verified ? <ShieldCheck /> : <ShieldAlert />}
        {verdict} these changes
      </p>
      {[...distinct].map(([key, { command, exit_code }]) => (
        <p key={key}>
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
