import { inert } from "../../../lib/showing/inert.ts";
import { code, escaped, fenced } from "../../../lib/showing/markdown.ts";
import { clip, oneLine } from "../../../lib/text.ts";
import type { Due } from "../dates.ts";
import type { Status, Task } from "../tasks.ts";
import { type Fact, isChange, isFailure, type Listing, type Proposal } from "./facts.ts";
import type { Language } from "./language.ts";

const MAX_OUTPUT_CHARS = 4_000;
const MAX_ARGUMENTS_CHARS = 300;

/** The facts in words that no model wrote. Each begins with a mark, which holds even if the language is the wrong one. */
export function accountOf(facts: readonly Fact[], language: Language): string {
  return facts.map((fact) => `${markOf(fact)} ${plainly(fact, language)}`).join("\n\n");
}

/** The account that stands beside a model's words. It also says what did not happen, since they may claim that it did. */
export function fullAccountOf(facts: readonly Fact[], language: Language): string {
  const { untouched, unchanged } = language.phrases;
  if (facts.length === 0) return `ℹ️ ${untouched}`;
  return accountOf(facts, language) + (facts.some(isChange) ? "" : `\n\nℹ️ ${unchanged}`);
}

export function confirmationOf(proposal: Proposal, language: Language): string {
  return `${language.phrases.confirm} ${proposed(proposal, language)}`;
}

export function nameOf({ id, title }: { id: number; title?: string }): string {
  return title === undefined ? `#${id}` : `#${id} ${literal(title)}`;
}

function literal(text: string): string {
  return escaped(inert(text));
}

function markOf(fact: Fact): string {
  if (isFailure(fact)) return "❌";
  if (isChange(fact)) return "✅";
  return fact.kind === "output" ? "🔧" : "📋";
}

function plainly(fact: Fact, language: Language): string {
  const { phrases } = language;
  const naming = (proposal: Proposal): string => proposed(proposal, language, MAX_ARGUMENTS_CHARS);
  switch (fact.kind) {
    case "created":
      return `${phrases.created} ${nameOf(fact.task)}${notesOn(fact.task, language, "active")}`;
    case "updated": {
      const { task, old_title } = fact;
      const name = old_title ? `${nameOf({ id: task.id, title: old_title })} → ${literal(task.title)}` : nameOf(task);
      return `${phrases.updated} ${name}${notesOn(task, language)}`;
    }
    case "listed":
    case "found": {
      const lines = fact.tasks.map((task) => `- ${nameOf(task)}${notesOn(task, language, fact.status)}`).join("\n");
      return [headingOf(fact, language), lines, isPartial(fact) && phrases.partial].filter(Boolean).join("\n\n");
    }
    case "looked_up":
      return headingOf(fact.listing, language);
    case "unseen":
      return `${phrases.unseen}: ${fact.count}.`;
    case "missing":
      return `${phrases.missing} #${fact.id}.`;
    case "output":
    case "tool_failed":
      return `${phrases[fact.kind]} ${code(fact.tool)}:\n\n${fenced(clip(fact.output, MAX_OUTPUT_CHARS))}`;
    case "refused":
    case "skipped":
    case "invalid":
      return fact.proposal ? `${phrases[fact.kind]}: ${naming(fact.proposal)}` : phrases.partly;
    case "over_limit":
      return `${phrases.over_limit}: ${fact.count}${fact.proposal ? ` (${naming(fact.proposal)} …)` : "."}`;
    case "undone":
      return fact.quote ? `${phrases.undone}: “${literal(fact.quote)}”` : phrases.partly;
    default:
      return phrases[fact.kind];
  }
}

/** A call that is to be confirmed is shown whole. */
function proposed(proposal: Proposal, language: Language, most?: number): string {
  const { phrases } = language;
  switch (proposal.kind) {
    case "add":
      return `${phrases.add} ${literal(proposal.title)}${bracketed([dueIn(proposal.due, language)])}`;
    case "change": {
      const { title, status, due } = proposal.to;
      const parts = [
        title && literal(title),
        status && phrases.status[status],
        due && (dueIn(due, language) || phrases.noDue),
      ];
      return `${nameOf(proposal)} → ${parts.filter(Boolean).join(", ")}`;
    }
    case "call": {
      const args = JSON.stringify(proposal.args);
      return `${code(proposal.tool)} ${code(most ? oneLine(args, most) : args)}`;
    }
  }
}

function isPartial({ tasks, total }: Listing): boolean {
  return total > tasks.length;
}

function headingOf(listing: Listing, language: Language): string {
  const words = [language.phrases.heading[listing.status ?? "all"], filterOf(listing, language)];
  return `${words.filter(Boolean).join(" ")}: ${listing.total}.`;
}

function filterOf(listing: Listing, { phrases, tag }: Language): string {
  if (listing.kind === "found") return `${phrases.matching} ${code(listing.query)}`;
  const { due_from, due_by } = listing;
  if (due_by && due_by === due_from) return `${phrases.due} ${dateIn(tag, due_by)}`;
  const bounds = [
    due_from && `${phrases.dueFrom} ${dateIn(tag, due_from)}`,
    due_by && `${phrases.dueBy} ${dateIn(tag, due_by)}`,
  ];
  return bounds.filter(Boolean).join(", ");
}

function notesOn(task: Task, language: Language, goesWithoutSaying?: Status): string {
  const status = task.status === goesWithoutSaying ? "" : language.phrases.status[task.status];
  return bracketed([status, dueIn(task, language)]);
}

function bracketed(notes: string[]): string {
  const note = notes.filter(Boolean).join(", ");
  return note && ` (${note})`;
}

function dueIn({ due_date, due_time }: Due, { phrases, tag }: Language): string {
  return due_date ? `${phrases.due} ${dateIn(tag, due_date, due_time)}` : "";
}

/** With its weekday, by which a user sees that a model has miscounted. */
function dateIn(tag: string, date: string, time?: string | null): string {
  return new Date(`${date}T${time ?? "00:00"}Z`).toLocaleString([tag, "en"], {
    timeZone: "UTC",
    weekday: "short",
    year: "numeric",
    month: "short",
    day: "numeric",
    ...(time ? { hour: "numeric", minute: "2-digit" } : {}),
  });
}
