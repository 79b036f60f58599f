import { existsSync } from "node:fs";
import { Failure } from "../../lib/failure.ts";
import { readText } from "../../lib/reading/document.ts";
import { shipped } from "../../lib/runtime/package.ts";
import { clip, oneLine } from "../../lib/text.ts";
import { lazy } from "../../lib/timing/lazy.ts";
import type { Outcome, Program, Step } from "../../sessions/index.ts";
import { compileCard } from "../cards/compile/compile.ts";
import { type Compiled, DEFAULT_LIMITS } from "../cards/compile/graph.ts";
import { formatProblem } from "../cards/compile/reading/problems.ts";
import type { Extension } from "../cards/open.ts";
import type { Plugin } from "../cards/plugin.ts";
import { cardProgram, listUnder } from "../cards/run/program.ts";
import { wantsRevision } from "../cards/run/revision.ts";
import { suggestionsIn } from "../cards/run/steps/findings.ts";
import { asText } from "../cards/run/visit.ts";
import { meetingPlugin } from "./meeting/plugin.ts";
import { approvalPlugin } from "./planning/approval.ts";
import { cardsOf } from "./planning/outline.ts";
import { learnFromRejection, noteRevision, reflectionPlugin } from "./reflection.ts";
import type { TeamSettings } from "./settings.ts";
import { staff, stage } from "./stages.ts";
import { survey } from "./survey.ts";
import { triage } from "./triage.ts";
import type { TeamKit } from "./types.ts";
import { act, execute, plan, subtask } from "./work.ts";

const MAX_EARLIER_CHARS = 6_000;
const NO_REQUEST = "The team needs a request. Send it as a user message.";

const solve = lazy(() => procedure("solve.yaml"));

export const TEAM_STEP_TYPES = [
  ...["survey", "triage", "plan", "run_plan", "subtask", "staff", "act", "stage"],
  ...["meeting", "approve_plan", "reflect"],
];

/** The team is plugins and the cards in `procedures/`. The orchestrator knows nothing of it. */
export function team(settings: TeamSettings, given: Omit<TeamKit, "compile" | "stepSeconds">): Extension {
  return (compile) => {
    const kit = { ...given, compile, stepSeconds: settings.step_timeout_seconds };
    const planning: Plugin = {
      id: "planning",
      version: "1",
      stepTypes: {
        survey: (context) => survey(kit, context),
        triage: (context) => triage(kit, context),
        plan: (context) => plan(kit, context),
        run_plan: (context) => execute(kit, context),
        subtask: (context) => subtask(context, solve(), settings.max_decomposition_depth),
        staff: (context) => staff(kit, context),
        act,
        stage,
      },
    };
    const plugins = [
      planning,
      meetingPlugin(kit, settings.meeting),
      approvalPlugin(kit, settings.approval),
      reflectionPlugin(kit),
    ];

    return {
      plugins,
      programs(engine) {
        const card = lazy(() =>
          cardProgram(procedure("team.yaml"), engine, (request, before, result) => ({
            ...before,
            request,
            earlier: clip(asText({ request: before.request, result }), MAX_EARLIER_CHARS),
          })),
        );
        const prepare: Program["prepare"] = async (opening) => {
          const { message: request, fields } = opening;
          if (!request) throw new Failure("invalid_request", NO_REQUEST, { param: "messages" });
          const input = { request, autonomy: fields.autonomy ?? settings.autonomy };
          // The user wrote a message, and never saw these inputs.
          return { ...(await card().prepare({ ...opening, fields: { input } })), inputs: undefined };
        };
        return new Map([["team", { models: ["main", "fast"], prepare, step: (step) => takeStep(kit, card(), step) }]]);
      },
    };
  };
}

async function takeStep(kit: TeamKit, card: Program, step: Step): Promise<Outcome> {
  await learnFromRejection(kit, step);
  const outcome = await card.step(step);
  if (outcome.kind !== "done") return outcome;
  if (!wantsRevision(step))
    return { ...outcome, say: `${outcome.say}${listUnder("Suggestions", unsaid(step, outcome.say))}` };
  noteRevision(step);
  return outcome;
}

/** The critics' suggestions, unless the plan's result is their own report. */
function unsaid(step: Step, said = ""): string[] {
  return suggestionsIn(step).filter((text) => !oneLine(said, Infinity).includes(text));
}

function procedure(path: string): Compiled {
  const read = (ref: string): string | undefined =>
    existsSync(shipped("procedures", ref)) ? readText(shipped("procedures", ref)) : undefined;
  const context = { read, path, stepTypes: TEAM_STEP_TYPES, capabilities: [], limits: DEFAULT_LIMITS };
  const { compiled, errors } = compileCard(read(path) ?? "", context);
  if (!compiled) throw new Error(errors.map(formatProblem).join("\n"));
  for (const { graph } of cardsOf(compiled)) graph.quiet = true;
  return compiled;
}
