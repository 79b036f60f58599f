// What is known of exactly those changes that an approval would take, which may be a part of the review.

import { z } from "zod";
import { Failure } from "../../lib/failure.ts";
import { leavesDoubt, restsOnChangedTests } from "../../lib/showing/evidence.ts";
import { listed } from "../../lib/text.ts";
import type { Approval, Checkout } from "../../workspace/index.ts";
import type { Lease } from "../lease/lease.ts";
import { evidenceSchema, trialSchema } from "../log/evidence.ts";
import { workspaceOf } from "../run/portable.ts";
import { type Services, workspaceNamed } from "../services.ts";
import { gatherEvidence } from "./evidence.ts";
import { expectReview, type OpenReview } from "./open-review.ts";
import { ScratchTrials, trialOf } from "./trials.ts";

export type Selection = Pick<Approval, "paths" | "hunks">;

export const proofSchema = z.object({
  verified: z.boolean().describe("Whether the check passes on exactly this selection"),
  check: trialSchema.partial({ output: true }),
  evidence: evidenceSchema,
});
export type Proof = z.infer<typeof proofSchema>;

/** Runs the check on a selection, and gathers its evidence with no deadline. Runs that were made before are not repeated. */
export async function prove(services: Services, lease: Lease, id: string, selection: Selection): Promise<Proof> {
  const review = expectReview(lease.state, id);
  const workspace = await workspaceOf(services, lease.row);
  if (!(await workspace.info()).check)
    throw new Failure("no_check", "The workspace has no `check`, so nothing can be proved. Set one in baton.yaml.");
  const checkout = await selected(services, lease, review, selection);
  const isWhole = checkout.tree === review.checkout.tree;
  const trials = new ScratchTrials(services, lease, lease.signal);

  const check = isWhole && review.request.check ? { ...review.request.check, tree: checkout.tree } : await tried();
  async function tried(): Promise<Proof["check"]> {
    const verdict = await trials.run("the selection", checkout);
    if (verdict.trial) return verdict.trial;
    throw new Failure("not_verified", verdict.why ?? "");
  }
  const passes = check.exit_code === 0;
  const evidence = await gatherEvidence(trials, { checkout, changes: await workspace.changes(checkout), passes });
  if (isWhole) lease.add({ kind: "evidence", evidence, check: { command: check.command, exit_code: check.exit_code } });
  return { verified: passes, check, evidence };
}

/** Whether the check has passed on exactly `tree`, which is the review's or a part of it. */
export function isVerified({ log }: Lease, { request, checkout }: OpenReview, tree: string, check?: string): boolean {
  if (tree === checkout.tree && request.check) return request.verified;
  const command = check ?? request.check?.command;
  return command !== undefined && trialOf(log, tree, command)?.exit_code === 0;
}

export async function expectEvidence(services: Services, lease: Lease, id: string, part: Selection): Promise<void> {
  const { verified, evidence } = await prove(services, lease, id, part);
  if (verified && !restsOnChangedTests(evidence) && !leavesDoubt(evidence)) return;
  const cure = "Read the changes and approve without `require_evidence`, or send the agent back to work.";
  throw new Failure("no_evidence", `${evidence.summary} ${cure}`, { evidence });
}

export async function expectVerified(
  services: Services,
  lease: Lease,
  review: OpenReview,
  selection: Selection,
): Promise<void> {
  const refusal = (message: string): Failure => new Failure("not_verified", message);
  const workspace = await workspaceOf(services, lease.row);
  const [{ tree }, { check }] = [await selected(services, lease, review, selection), await workspace.info()];
  if (!isVerified(lease, review, tree, check ?? undefined)) {
    if (tree === review.checkout.tree || !check)
      throw refusal("The workspace's `check` has not passed on these changes. See the review's `checks`.");
    const { files } = await workspace.changes({ ...review.checkout, base: tree });
    const left = `This approval leaves out changes to ${listed(files.map(({ path }) => path))}`;
    throw refusal(
      trialOf(lease.log, tree, check)
        ? `${left}, and the check fails without them. Select more, or drop \`require_verified\`.`
        : `${left}, and the check has not run without them. POST the same selection to …/review/check first, select everything, or drop \`require_verified\`.`,
    );
  }
  const now = await workspace.refresh(review.checkout);
  if (now.kind === "refreshed" && now.moved.length > 0 && now.checkout.head !== review.checkout.head) {
    throw refusal(
      "You have committed since the check ran, so the merged result is unchecked. Send the session a message to have it checked again, or drop `require_verified`.",
    );
  }
  const { conflicted } = await workspace.changes({ ...review.checkout, tree });
  if (conflicted) throw refusal(`Conflict markers are left in ${listed(conflicted)}. Tell the agent to resolve them.`);
}

async function selected(
  services: Services,
  { state }: Lease,
  { checkout }: OpenReview,
  { paths, hunks }: Selection,
): Promise<Checkout> {
  const workspace = workspaceNamed(services, state.workspace);
  // A workspace that an older Baton serves composes nothing, and a plain approval has no need to.
  if (!paths && !hunks && !(await workspace.changes(checkout)).files.some(({ withheld }) => withheld)) return checkout;
  return { ...checkout, ...(await workspace.compose(checkout, { kind: "selection", paths, hunks })) };
}
