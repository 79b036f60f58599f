import { en, ru } from "chrono-node";
import { z } from "zod";

/** The calendar date in `timeZone`, as YYYY-MM-DD. */
export function dayIn(timeZone: string, at: Date): string {
  return new Intl.DateTimeFormat("sv", { timeZone }).format(at);
}

/** The date that an ISO date, or words such as "tomorrow" and "в пятницу", name when said on the day `today`. */
export function resolveDate(words: string, today: string): string | undefined {
  const [iso] = /^\d{4}-\d\d-\d\d/.exec(words) ?? [];
  if (iso) return iso >= "1000" ? z.iso.date().safeParse(iso).data : undefined;

  const noon = { instant: new Date(`${today}T12:00Z`), timezone: 0 };
  // The longest reading wins: "5 March 2027" holds the year in one language only.
  const [found] = [en, ru]
    .flatMap((language) => language.casual.parse(words, noon, { forwardDate: true }))
    .sort((a, b) => b.text.length - a.text.length);
  if (!found) return undefined;
  const parts = (["year", "month", "day"] as const).map((part) => String(found.start.get(part)).padStart(2, "0"));
  return z.iso.date().safeParse(parts.join("-")).data;
}
