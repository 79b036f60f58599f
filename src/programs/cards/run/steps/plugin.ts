import { allOf } from "../../../../lib/timing/together.ts";
import { filled } from "../../compile/expressions/references.ts";
import type { Consulted, Job, StepContext, Values } from "../../plugin.ts";
import { remainingFor } from "../budget.ts";
import { consult, saidTo } from "../consult.ts";
import { asStored, beforeStep, blaming, infoOf } from "../hooks.ts";
import { backgroundOf, lineageOf } from "../tree/tree.ts";
import { announce, type Done, faultOf, StepFailure, storeArtifact, type Visit, type VisitTo } from "../visit.ts";
import { withWorkingActions } from "./actions.ts";
import { runCard } from "./subprocess.ts";

export async function runPluginStep(visit: VisitTo<"plugin">): Promise<Done | undefined> {
  const { sweep, node, scope, key } = visit;
  const plugin = sweep.engine.plugins.find(({ stepTypes = {} }) => Object.hasOwn(stepTypes, node.name));
  if (!plugin)
    throw new StepFailure("no_agent", `No plugin offers the step type \`${node.name}\`. List it under \`plugins\`.`);
  const params = await sweep.step.once(key("params"), () => beforeStep(visit, filled(node.params, scope)));
  const context = contextOf(visit, params);
  const done = await blaming(plugin, sweep.step, async () => plugin.stepTypes?.[node.name]?.(context));
  return done && { output: asStored(done.output) };
}

function contextOf(visit: Visit, params: Values): StepContext {
  const { sweep, key } = visit;
  const { step } = sweep;
  let chosen: unknown;
  let scope: Visit["scope"] | undefined;
  /** The first piece of work that gets the node's go in this step keeps it. */
  const doing = (piece: unknown): Visit => ({
    ...visit,
    claim() {
      if (visit.claim()) chosen ??= piece;
      return chosen === piece;
    },
  });
  return {
    ...infoOf(visit),
    params: structuredClone(params),
    // A waiting step is visited again and again, and its scope may hold all of the card's values.
    get scope() {
      scope ??= structuredClone(visit.scope);
      return scope;
    },
    depth: visit.process.depth,
    step,
    key,
    once: (name, task) => step.once(key(name), task),
    ask: visit.ask,
    slept: (name, ms) => step.slept(key(name), ms),
    complete: step.complete,
    async work(name, task) {
      if (!step.hasValue(key(name)) && !doing(name).claim()) return undefined;
      return { value: await step.once(key(name), task) };
    },
    async consult(jobs) {
      const ask = async ([name, job]: [string, Job]): Promise<[string, Consulted][]> => {
        const working = consult(doing(jobs), name, async () => job, job.advisory);
        const done = await working.catch((error: unknown) => ({ fault: faultOf(error) }));
        return done ? [[name, done]] : [];
      };
      const answers = (await allOf(Object.entries(jobs).map(ask))).flat();
      return answers.length === Object.keys(jobs).length ? Object.fromEntries(answers) : undefined;
    },
    run: (compiled, input, options) => runCard(visit, compiled, input, { supervised: false, ...options }),
    nodes: async () => withWorkingActions(visit, await sweep.engine.registry.nodes(step.session.owner)),
    background: backgroundOf(visit.process),
    meetingRules: lineageOf(visit.process).find(({ card }) => card.meetings)?.card.meetings,
    said: () => saidTo(visit),
    remaining: () => remainingFor(visit),
    announce: (name, type, message, more) => announce(visit, name, type, message, more),
    store: (path, text) => storeArtifact(visit, `artifact ${path}`, path, text),
  };
}
