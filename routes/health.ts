import { z } from "zod";
import { Failure } from "../src/lib/failure.ts";
import { coalesced, within } from "../src/lib/timing/deadline.ts";
import { PROBE_MS, type Sessions } from "../src/sessions/index.ts";
import { type Api, responses } from "./http/api.ts";

export function healthRoutes(api: Api, sessions: Sessions): void {
  const response = responses(z.object({ status: z.literal("ok") }));
  const open = { logLevel: "warn" } as const;

  api.get("/healthz", { ...open, schema: { summary: "The process is alive", security: [], response } }, async () => ({
    status: "ok" as const,
  }));

  const { database, disk } = sessions.services;
  const probe = coalesced(() => disk.expectRoom().then(() => database.query("select 1")));
  const summary = "The database answers, the disk has room, and the server is not stopping";
  api.get("/readyz", { ...open, schema: { summary, security: [], response } }, async () => {
    sessions.expectOpen();
    await within(PROBE_MS, probe(), () => {
      throw new Failure("database_unavailable", `The database did not answer within ${PROBE_MS / 1000} s.`);
    });
    return { status: "ok" as const };
  });

  const metrics = {
    summary: "Prometheus metrics",
    security: [],
    produces: ["text/plain"],
    response: { 200: z.string() },
  };
  api.get("/metrics", { ...open, schema: metrics }, async (_, reply) => {
    const { type, text } = await sessions.services.metrics.scrape();
    return reply.type(type).send(text);
  });
}
