import { z } from "zod";
import { expectWorkspace, mayUse, type Services, workspaceNamed } from "../src/sessions/index.ts";
import { digestsOf, type PermissionRule } from "../src/tools/index.ts";
import { overviewSchema, workspaceView, workspaceViewSchema } from "../src/workspace/index.ts";
import { type Api, pageOf, responses } from "./http/api.ts";

/** For the console's choice of workspace, and for `baton run`, which finds its repository by `path`. */
export function workspaceRoutes(api: Api, services: Services, rules: readonly PermissionRule[]): void {
  const permissions = digestsOf(rules);
  const schema = { summary: "List what `workspace` may name", response: responses(pageOf(workspaceViewSchema)) };
  api.get("/workspaces", { schema }, async ({ caller }) => ({
    data: await Promise.all(
      services.workspaces
        .all()
        .filter(([name]) => mayUse(caller, name))
        .map(async ([name, workspace]) => ({
          ...(await workspaceView(name, workspace, caller.admin)),
          forge: services.pullRequests.canOpen(name),
          permissions,
        })),
    ),
    has_more: false,
  }));

  api.get(
    "/workspaces/:name/skills",
    {
      schema: {
        summary: "List the skills that a workspace's agents are told of",
        params: z.object({ name: z.string().max(500) }),
        response: responses(pageOf(overviewSchema.shape.skills.element)),
      },
    },
    async ({ params: { name }, caller }) => {
      expectWorkspace(caller, name);
      return { data: (await workspaceNamed(services, name).overview())?.skills ?? [], has_more: false };
    },
  );
}
