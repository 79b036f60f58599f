import type { z } from "zod";

/** Up to this many values, every problem is worth finding. */
const MAX_THOROUGH_VALUES = 1_000;
/** zod's `validate` stops early by this option, but does not say what was wrong. */
const FIRST_PROBLEM = { abortEarly: true, reportInput: false };

/** `safeParse` for what others send. A large value gets only its first problem, since each takes zod long to word. */
export function validated<T>(schema: z.ZodType<T>, value: unknown): z.ZodSafeParseResult<T> {
  return schema.safeParse(value, roomAfter(value, MAX_THOROUGH_VALUES) < 0 ? FIRST_PROBLEM : undefined);
}

function roomAfter(value: unknown, room: number): number {
  let left = room - 1;
  if (typeof value !== "object" || value === null) return left;
  for (const inner of Array.isArray(value) ? value : Object.values(value)) {
    if (left < 0) break;
    left = roomAfter(inner, left);
  }
  return left;
}
