import { z } from "zod";
import { Failure } from "../src/lib/failure.ts";
import { killModeSchema, killSwitchSchema, type Sessions } from "../src/sessions/index.ts";
import { type Api, responses, STOPS_WORK } from "./http/api.ts";

export function killSwitchRoutes(api: Api, { killSwitch }: Sessions): void {
  const response = responses(killSwitchSchema);

  api.get("/kill-switch", { schema: { summary: "Read the kill switch", response } }, ({ caller }) =>
    killSwitch.read(caller),
  );

  const body = z.object({ mode: z.enum([...killModeSchema.options, "resume"]) });
  api.post(
    "/kill-switch",
    { ...STOPS_WORK, schema: { summary: "Stop all work on every replica, or resume it; for admins", body, response } },
    ({ caller, body }) => {
      if (!caller.admin) throw new Failure("forbidden", "Only an admin's key may use the kill switch.");
      return killSwitch.set(body.mode, caller.name);
    },
  );
}
