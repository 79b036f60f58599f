import { z } from "zod";
import { Failure } from "../src/lib/failure.ts";
import { modelIds } from "../src/protocols/chat/housekeeping.ts";
import type { Programs } from "../src/sessions/index.ts";
import { type Api, responses } from "./http/api.ts";

const modelSchema = z.object({ id: z.string(), object: z.literal("model"), created: z.int(), owned_by: z.string() });

export function modelRoutes(api: Api, programs: Programs): void {
  const created = Math.floor(Date.now() / 1000);
  const models = modelIds([...programs.keys()]).map((id) => ({
    id,
    object: "model" as const,
    created,
    owned_by: "baton",
  }));

  const list = z.object({ object: z.literal("list"), data: z.array(modelSchema) });
  api.get("/models", { schema: { summary: "List what `model` may name", response: responses(list) } }, async () => ({
    object: "list" as const,
    data: models,
  }));

  const params = z.object({ "*": z.string() });
  api.get(
    "/models/*",
    { schema: { summary: "Get a model", params, response: responses(modelSchema) } },
    async (request) => {
      const model = models.find(({ id }) => id === request.params["*"]);
      if (!model)
        throw new Failure("model_not_found", `There is no model \`${request.params["*"]}\`. See GET /v1/models.`);
      return model;
    },
  );
}
