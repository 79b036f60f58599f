import { z } from "zod";
import type { Database } from "../src/storage/database.ts";
import { type Api, responses } from "./api.ts";

export function healthRoutes(api: Api, database: Database): void {
  const response = responses(z.object({ status: z.literal("ok") }));
  const open = { logLevel: "warn" } as const;

  api.get("/healthz", { ...open, schema: { summary: "The process is alive", security: [], response } }, async () => ({
    status: "ok" as const,
  }));

  api.get("/readyz", { ...open, schema: { summary: "The database answers", security: [], response } }, async () => {
    await database.query("select 1");
    return { status: "ok" as const };
  });

  api.get("/openapi.yaml", { schema: { hide: true } }, (_, reply) =>
    reply.type("application/yaml").send(api.swagger({ yaml: true })),
  );
}
