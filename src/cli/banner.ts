import { inert } from "../lib/showing/inert.ts";
import type { WorkspaceInfo } from "../workspace/index.ts";

export function noSandbox({ problem = "Install bubblewrap (Linux)" }: { problem?: string | null }): string {
  return `There is no sandbox, so Baton asks before each command. ${problem}, or set BATON_SANDBOX=off to run commands unasked.`;
}

export function describe({ sandbox, check }: WorkspaceInfo): string {
  return `sandbox ${sandbox}; ${check ? `check: ${inert(check)}` : "no check, so reviews are unverified"}`;
}

export function withWarnings(lines: readonly string[], warnings: readonly string[]): string {
  return [...lines, ...[...new Set(warnings)].map((text) => `\n! ${inert(text)}`), ""].join("\n");
}
