import { z } from "zod";
import { structured } from "../models/structured.ts";
import type { StepContext } from "../process/context.ts";
import { confirm } from "../process/waits.ts";
import { listTemplates } from "./templates.ts";
import { autonomySchema, type TeamKit } from "./types.ts";

/** A task of one or two steps. */
const TRIVIAL_COMPLEXITY = 3;
const NO_DISCUSSION = /\bjust do it\b|\b(no|skip the|without a) meeting\b|просто сделай|без (совещания|обсуждения)/i;

const paramsSchema = z.object({ request: z.string(), earlier: z.string().nullable(), autonomy: autonomySchema });

const triageSchema = z.object({
  kind: z.enum(["question", "task", "project"]),
  complexity: z.number().min(1).max(10),
  action: z.string().nullish(),
  template: z.string().nullish(),
  skip_meeting: z.boolean().nullish(),
});

const ROUTES = {
  answer: "It is a question, so one agent answers it.",
  direct: "It is small, so one agent does it.",
  plan: "The team plans it, and then carries it out.",
  project: "It is a project, and goes through the nine stages.",
};

/** The team's first look at a request, which decides how much procedure it gets. */
export async function triage(kit: TeamKit, context: StepContext): Promise<{ output: unknown } | undefined> {
  const { request, earlier, autonomy } = paramsSchema.parse(context.params);
  const { step } = context;
  const looked = await context.work("triage", async () => {
    const [templates, nodes] = await Promise.all([listTemplates(kit.sql, step.session.owner), context.nodes()]);
    const actions = [...new Set(nodes.flatMap(({ capabilities }) => capabilities))];
    const content = kit.prompts.render("team/triage", { request, earlier, templates, actions: actions.join(", ") });
    const found = await structured(
      step.complete,
      kit.prompts,
      { model: "fast", purpose: "triage", messages: [{ role: "user", content }] },
      triageSchema,
    );

    const template = templates.find(({ name }) => name === found.template) ?? null;
    const route = routeOf(found, template !== null);
    const suited = found.action && actions.includes(found.action) ? found.action : "edit_code";
    const meet = !template && !found.skip_meeting && !NO_DISCUSSION.test(request);
    return {
      kind: found.kind,
      complexity: found.complexity,
      route,
      action: route === "answer" ? "analyze" : suited,
      template,
      meet,
    };
  });
  if (!looked) return undefined;

  const { route, kind, complexity } = looked.value;
  context.announce("triaged", "process.triaged", ROUTES[route], { kind, complexity, route });
  if (
    autonomy === "C" &&
    route !== "answer" &&
    !confirm({ sweep: context, key: context.key }, `${ROUTES[route]} Go on?`)
  )
    return undefined;
  return { output: looked.value };
}

function routeOf({ kind, complexity }: z.infer<typeof triageSchema>, hasTemplate: boolean): keyof typeof ROUTES {
  if (kind === "question") return "answer";
  if (hasTemplate) return "plan";
  if (kind === "project") return "project";
  return complexity <= TRIVIAL_COMPLEXITY ? "direct" : "plan";
}
