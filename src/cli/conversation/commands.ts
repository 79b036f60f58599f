import { wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { inert } from "../../lib/showing/inert.ts";
import type { Skill } from "../terminal/client.ts";
import { painted } from "../terminal/paint.ts";

const BUILT_IN = [
  { name: "help", description: "List the keys and commands" },
  { name: "diff", description: "Show the changes so far" },
  { name: "new", description: "Start a new session" },
  { name: "model", takes: "NAME", description: "Go on with another agent" },
  { name: "attempts", takes: "N", description: "Start a new session that makes N attempts" },
  { name: "quit", description: "Leave. The session is kept" },
] as const;

const KEY_COLUMNS = 13;
const KEYS = [
  ["Enter", "Send, also while the agent works"],
  ["Ctrl-J", "Start a new line"],
  ["Esc", "Stop the agent, or go back"],
  ["Up", "Recall what you typed before"],
  ["Ctrl-D", "Leave"],
  ["@path", "Attach a file or an image"],
];

export type BuiltIn = (typeof BUILT_IN)[number]["name"];

export type Command = { description: string; takes?: string } & (
  | { kind: "built in"; name: BuiltIn }
  | { kind: "skill"; name: string; skill: Skill }
);

/** A skill that has the name of a built-in command is `/skill:NAME`. */
export function commandsWith(skills: Skill[]): Command[] {
  const own = skills.map((skill): Command => {
    const name = inert(skill.name).replace(/[\s/]+/g, "-");
    const isTaken = BUILT_IN.some((it) => it.name === name);
    return { kind: "skill", name: isTaken ? `skill:${name}` : name, description: inert(skill.description), skill };
  });
  return [...BUILT_IN.map((it): Command => ({ kind: "built in", ...it })), ...own];
}

/** Undefined for other words, which may well begin with a path. */
export function commandIn(text: string, commands: Command[]): { command: Command; rest: string } | undefined {
  const [, name, rest = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
  const command = commands.find((it) => it.name === name);
  return command && { command, rest };
}

/** The message for which a skill's command stands. */
export function invocationOf({ name, path }: Skill, rest: string): string {
  return `Use the skill ${name}. ${rest}`.trim().concat(`\n\nView ${path} first, and follow it.`);
}

export function helpLines(commands: Command[], columns: number): string[] {
  const rows = [...KEYS, ...commands.map(({ name, takes = "", description }) => [`/${name} ${takes}`, description])];
  return rows.map(([key = "", what = ""]) => {
    const lines = wrapTextWithAnsi(what, Math.max(KEY_COLUMNS, columns - KEY_COLUMNS));
    const label = painted("cyan", `${key.trim()} `.padEnd(KEY_COLUMNS));
    const below = `\n${" ".repeat(KEY_COLUMNS)}`;
    return label + (key.trim().length < KEY_COLUMNS ? "" : below) + lines.join(below);
  });
}
