import { z } from "zod";
import { approvalSettingsSchema } from "./approval.ts";
import { meetingSettingsSchema } from "./meeting/settings.ts";
import { autonomySchema } from "./types.ts";

/** Each level of plans takes two of the ten levels of processes that a card may have by default. */
const MAX_DEPTH = 4;

export const teamSettingsSchema = z.object({
  enabled: z.boolean().default(true),
  autonomy: autonomySchema.default("B"),
  max_decomposition_depth: z.int().min(1).max(MAX_DEPTH).default(3),
  meeting: meetingSettingsSchema.prefault({}),
  approval: approvalSettingsSchema.prefault({}),
});

export type TeamSettings = z.infer<typeof teamSettingsSchema>;
