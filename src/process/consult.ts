import { Failure } from "../failure.ts";
import { textOf } from "../sessions/entries.ts";
import { type Brief, REMOTE } from "../sessions/program.ts";
import { withinBudget } from "./budget.ts";
import type { Wanted } from "./registry.ts";
import { lineageOf } from "./tree.ts";
import { asText, StepFailure, takesItsTurn, type Visit, warn } from "./visit.ts";

/** The agent's own trouble, which a card's `retry` is for. Any other error is the server's, and fails the session's step. */
const AGENT_FAULTS = /^(upstream_|context_overflow|bad_reply)/;

export interface Job {
  wanted: Wanted;
  task: string;
  /** What `task` was made from. A remote agent gets these as they are. */
  params?: Record<string, unknown>;
  brief: Brief;
}

/** Has an agent do a job, one step of it in each step of the session. `describe` runs only when the job is handed out. */
export async function consult(
  visit: Visit,
  name: string,
  describe: () => Promise<Job>,
): Promise<{ answer: unknown } | undefined> {
  const { step, working } = visit.sweep;
  const child = visit.key(name);
  // A refusal is stored, since who is available will have changed by the time of a replay.
  if (step.hasValue(`${child}.refused`))
    throw new StepFailure("no_agent", await step.once(`${child}.refused`, async () => ""));
  const assigned = step.children.programOf(child);
  const due = !step.children.news(child) && (assigned === undefined || step.children.canAdvance(child));
  if (due && withinBudget(visit) && takesItsTurn(visit)) {
    working.push(child);
    await stepAgent(
      visit,
      child,
      assigned === undefined ? await handOut(visit, child, await describe()) : { agent: assigned },
    );
  }

  const news = step.children.news(child);
  if (news?.kind === "fail") throw new StepFailure(news.error.code, news.error.message);
  return news?.kind === "done" ? { answer: news.result } : undefined;
}

type Assignment = { agent: string } & Partial<Job>;

async function handOut(visit: Visit, child: string, job: Job): Promise<Assignment> {
  const { sweep, process, node, state } = visit;
  const { engine, step, tree } = sweep;
  await engine.pace.beforeCommand(step, tree.traceId, process);
  const choice = await engine.registry.choose(job.wanted, state.insisted === true);
  if ("refusal" in choice)
    throw new StepFailure("no_agent", await step.once(`${child}.refused`, async () => choice.refusal));
  if (choice.warning) warn(visit, "no_specialist", choice.warning);

  const said = step.entries.flatMap((entry) =>
    entry.kind === "input" && entry.from === "user" ? [textOf(entry.content)] : [],
  );
  const instructions = engine.prompts.render("card/context", {
    card: tree.compiled.card.name,
    goal: tree.compiled.card.description ?? "",
    rootContext: Object.keys(tree.rootContext).length > 0 ? asText(tree.rootContext) : "",
    feedback: lineageOf(process).flatMap(({ feedback }) => (feedback === undefined ? [] : [asText(feedback)])),
    said: said.filter((text) => !Object.values(lineageOf(process).at(-1)?.input ?? {}).includes(text)),
    instructions: step.brief.instructions ?? "",
  });
  const tools = choice.warning ? (job.brief.tools ?? "read") : job.brief.tools;
  const timeoutSeconds = job.brief.timeoutSeconds ?? node.timeoutSeconds;
  const command = choice.agent.startsWith(REMOTE) ? commandOf(visit, job) : undefined;
  return {
    ...job,
    agent: choice.agent,
    brief: { ...job.brief, tools, instructions, timeoutSeconds, command },
  };
}

function commandOf({ sweep: { tree }, process, node }: Visit, { wanted, params }: Job): Brief["command"] {
  const context = { trace_id: tree.traceId, process_id: process.id, step: node.id, root_context: tree.rootContext };
  return { action: wanted.action, params, requirements: wanted.requirements, context };
}

async function stepAgent(
  { sweep: { step, engine } }: Visit,
  child: string,
  { agent, task = "", brief }: Assignment,
): Promise<void> {
  try {
    await engine.registry.busy(agent, () => step.child(child, agent, task, brief));
  } catch (error) {
    if (step.signal.aborted || !(error instanceof Failure && AGENT_FAULTS.test(error.code))) throw error;
    step.children.stop(child, { code: error.code, message: error.message });
  }
  const ending = step.children.news(child)?.kind;
  if (ending === "done" || ending === "fail") await engine.registry.report(agent, ending === "done");
}
