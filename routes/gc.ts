import { Failure } from "../src/lib/failure.ts";
import { gcReportSchema, type Upkeep } from "../src/sessions/index.ts";
import { type Api, responses } from "./http/api.ts";

export function gcRoutes(api: Api, upkeep: Upkeep): void {
  const summary = "Apply retention now, and give back the disk that no session needs; for admins";
  api.post("/gc", { schema: { summary, response: responses(gcReportSchema) } }, ({ caller }) => {
    if (!caller.admin) throw new Failure("forbidden", "Only an admin's key may collect garbage.");
    return upkeep.tidy({ force: true });
  });
}
