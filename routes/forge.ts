import { z } from "zod";
import type { Forges } from "../src/protocols/forge/forges.ts";
import { type Api, responses } from "./http/api.ts";

/** It is read before anything shows who sent it. Events about comments, reviews and checks are far smaller. */
const MAX_WEBHOOK_BYTES = 2 ** 20;

/** Needs no key, since each request is signed. Register it as a plugin, so that only its own bodies stay unparsed. */
export async function forgeRoutes(api: Api, { forges }: { forges: Forges }): Promise<void> {
  api.removeAllContentTypeParsers();
  api.addContentTypeParser("*", { parseAs: "string" }, async (_: unknown, body: string) => body);
  const schema = {
    summary: "Take a webhook from a workspace's forge",
    description: "Signed with `X-Hub-Signature-256`. It is acted on after the answer.",
    security: [],
    params: z.object({ workspace: z.string() }),
    response: responses(
      z.object({ queued: z.boolean().describe("False for an event that is of no concern to Baton") }),
    ),
  };
  api.post("/forge/:workspace", { schema, bodyLimit: MAX_WEBHOOK_BYTES }, async ({ params, headers, body }) => ({
    queued: await forges.receive(params.workspace, headers, typeof body === "string" ? body : ""),
  }));
}
