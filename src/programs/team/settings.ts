import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { seconds } from "../../lib/reading/document.ts";
import { HUMAN, meetingSettingsSchema } from "./meeting/settings.ts";
import { approvalSettingsSchema } from "./planning/approval.ts";
import { autonomySchema } from "./types.ts";

/** Each level of plans takes two of the ten levels of processes that a card may have by default. */
const MAX_DEPTH = 4;

export const teamSettingsSchema = z.object({
  enabled: z.boolean().default(true),
  autonomy: autonomySchema.default("B"),
  max_decomposition_depth: z.int().min(1).max(MAX_DEPTH).default(3),
  step_timeout_seconds: seconds.optional(),
  meeting: meetingSettingsSchema.prefault({}),
  approval: approvalSettingsSchema.prefault({}),
});

export type TeamSettings = z.infer<typeof teamSettingsSchema>;

/** Warnings about agents that the settings name and that do not exist. One on the bus may register later. */
export function unknownMembers(
  { enabled, meeting }: TeamSettings,
  members: readonly { id: string }[],
  busPrefix: string,
): string[] {
  const known = [HUMAN, ...members.map(({ id }) => id)];
  const isUnknown = (id: string): boolean => enabled && !known.includes(id) && !id.startsWith(busPrefix);
  const warning = (id: string): string =>
    `there is no agent \`${id}\` to take part; did you mean \`${closest(id, known)}\`?`;
  return (["participants", "veto_holders"] as const).flatMap((list) =>
    (meeting[list] ?? []).filter(isUnknown).map((id) => `team.meeting.${list}: ${warning(id)}`),
  );
}
