import { z } from "zod";
import { Failure } from "../../src/lib/failure.ts";
import { artifactSchema, artifactsIn, type Sessions } from "../../src/sessions/index.ts";
import { type Api, pageOf, responses, sessionParams } from "../http/api.ts";

export function artifactRoutes(api: Api, sessions: Sessions): void {
  api.get(
    "/sessions/:id/artifacts",
    {
      schema: {
        summary: "List a session's artifacts",
        params: sessionParams,
        response: responses(pageOf(artifactSchema)),
      },
    },
    async ({ params, caller }) => {
      const artifacts = artifactsIn((await sessions.log(params.id, caller)).entries);
      return {
        data: [...artifacts.values()].map(({ text, ...rest }) => ({ ...rest, size: Buffer.byteLength(text) })),
        has_more: false,
      };
    },
  );

  const params = sessionParams.extend({ "*": z.string() });
  api.get(
    "/sessions/:id/artifacts/*",
    {
      schema: {
        summary: "Download an artifact by its name",
        params,
        produces: ["text/plain"],
        response: responses(z.string()),
      },
    },
    async ({ params: { id, "*": name }, caller }, reply) => {
      const artifact = artifactsIn((await sessions.log(id, caller)).entries).get(name);
      if (!artifact) throw new Failure("not_found", `The session has no artifact ${name}. See its /artifacts.`);
      // A model wrote it, so no browser may take it for a page.
      return reply.type("text/plain; charset=utf-8").header("x-content-type-options", "nosniff").send(artifact.text);
    },
  );
}
