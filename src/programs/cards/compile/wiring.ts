import type { Path } from "../../../lib/reading/spelling.ts";
import type { Draft } from "./draft.ts";
import { END } from "./graph.ts";
import { type Report, suggest } from "./reading/problems.ts";

type Jumps = Partial<Record<"next" | "then" | "else", Draft | typeof END>>;

/** Turns list order, `depends_on`, `parallel_with` and jumps into the edges of the nodes. Returns `Graph.start`. */
export function wire(drafts: Draft[], report: Report): string[] {
  const places = new Map(drafts.map(({ step, node }, place) => [step.id ?? node.id, place]));
  const ids = [...places.keys()];
  const find = (id: string | undefined, from: Draft, at: Path): Draft | undefined => {
    const found = id ? drafts[places.get(id) ?? -1] : undefined;
    if (id && !found) {
      const message = `Step \`${from.node.id}\` has \`${id}\` in \`${String(at[0])}\`, but there is no such step`;
      report("unknown_step", [...from.at, ...at], `${message}; ${suggest(id, ids, "add it")}`);
    }
    return found;
  };
  const order = new Map(drafts.map((draft, place) => [draft, place]));
  const isAfter = (a: Draft, b: Draft): boolean => (order.get(a) ?? 0) > (order.get(b) ?? 0);

  const leaders = new Map<Draft, Draft>();
  const jumps = new Map<Draft, Jumps>();
  for (const draft of drafts) {
    const { node, step } = draft;
    const needs = (step.depends_on ?? []).flatMap((id, index) => find(id, draft, ["depends_on", index])?.node.id ?? []);
    node.waitsFor = [...new Set(needs)];
    node.gated ||= !step.depends_on && !step.parallel_with;

    const twin = find(step.parallel_with, draft, ["parallel_with"]);
    if (twin && !step.depends_on) {
      if (isAfter(draft, twin) || twin.step.depends_on) leaders.set(draft, leaders.get(twin) ?? twin);
      else {
        node.gated = true;
        const message = `Step \`${node.id}\` can only be \`parallel_with\` a step above it. Move it below \`${twin.node.id}\`.`;
        if (twin === draft || twin.step.parallel_with !== step.id)
          report("bad_value", [...draft.at, "parallel_with"], message);
      }
    }

    const keys =
      node.type === "condition" ? (["then", "else"] as const) : node.type === "complete" ? [] : (["next"] as const);
    const targets: Jumps = {};
    for (const key of keys) {
      const target = step[key] === END && !places.has(END) ? END : find(step[key], draft, [key]);
      if (target && target !== END && isAfter(target, draft)) target.node.gated = true;
      targets[key] = target;
    }
    jumps.set(draft, targets);
  }

  const followers = new Map<Draft, string[]>();
  for (const [follower, leader] of leaders) {
    follower.node.waitsFor = leader.node.waitsFor;
    follower.node.gated ||= leader.node.gated;
    if (follower.node.gated) followers.set(leader, [...(followers.get(leader) ?? []), follower.node.id]);
  }
  const turnTo = (target: Draft | typeof END): string[] =>
    target === END ? [END] : [target.node.id, ...(followers.get(target) ?? [])];
  const inListOrder = (draft: Draft | undefined): string[] =>
    draft && !draft.step.depends_on && !leaders.has(draft) ? turnTo(draft) : [];

  for (const [place, draft] of drafts.entries()) {
    const { node } = draft;
    const targets = jumps.get(draft) ?? {};
    if (node.type === "condition") {
      node.ifTrue = turnTo(targets.then ?? END);
      node.ifFalse = turnTo(targets.else ?? END);
    } else if (node.type !== "complete")
      node.next = targets.next ? turnTo(targets.next) : inListOrder(drafts[place + 1]);
  }
  return inListOrder(drafts[0]);
}
