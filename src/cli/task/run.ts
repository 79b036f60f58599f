import { text } from "node:stream/consumers";
import { Failure, messageOf } from "../../lib/failure.ts";
import { isObject, parseJson } from "../../lib/json.ts";
import { isCard } from "../../lib/showing/is-card.ts";
import { untilStopped } from "../signals.ts";
import { imageAt } from "../terminal/attachments.ts";
import { plainDisplay } from "../terminal/display.ts";
import { painted } from "../terminal/paint.ts";
import { personAtTerminal } from "../terminal/prompt.ts";
import { type Ending, type Fields, Run } from "../terminal/run.ts";
import { Screen } from "../terminal/screen.ts";
import { EXIT_CODES, type Outcome, reportOf, spentBy, wayOn } from "./report.ts";
import { openingOf, type Start, type StartFlags, start, warningsOf } from "./start.ts";

export interface RunFlags extends StartFlags {
  follow?: boolean;
  push?: boolean;
  pullRequest?: boolean;
  approve?: boolean;
  requireEvidence?: boolean;
  autonomy?: string;
  input?: string;
  image?: string[];
  wait?: string;
}

/** `baton run`. Whatever happens, it ends in one report and one of the documented exit codes. */
export async function run(words: string[], flags: RunFlags): Promise<void> {
  const screen = new Screen(plainDisplay(flags.json ? process.stderr : process.stdout));
  let started: Start | undefined;
  let run: Run | undefined;

  async function work(): Promise<Ending> {
    const task = (words.join(" ") === "-" ? await text(process.stdin) : words.join(" ")).trim();
    const [fields, waitSeconds] = [fieldsOf(task, flags), secondsIn(flags.wait)];
    const images = await Promise.all((flags.image ?? []).map(imageAt));
    const person = flags.json ? undefined : personAtTerminal();
    started = await start(flags, flags.approve ? undefined : person);
    for (const line of await warningsOf(started)) screen.print(line);
    const { client, workspace } = started;
    const { approve = false, branch, follow, push, pullRequest, requireEvidence } = flags;
    // Approval checks this too, but only after all the work.
    if (pullRequest && workspace.forge === false) {
      const cause = `--pull-request needs \`workspaces.${workspace.name}.forge\` in baton.yaml.`;
      throw new Failure("invalid_request", `${cause} Without it, you can still --push to a remote.`);
    }
    const terms = { workspace, person, approve, branch, follow, push, pullRequest, requireEvidence, waitSeconds };
    run = new Run(client, screen, terms);
    return run.drive(task, { ...openingOf(workspace, started.flags), ...fields }, images);
  }

  const ending = await Promise.race([
    untilStopped().then((): Ending => {
      const meanwhile = started?.elsewhere ? " The server finishes any step that is under way." : "";
      return { outcome: "error", message: `Stopped. Nothing is lost.${meanwhile}` };
    }),
    new Promise<never>((_, reject) => process.once("uncaughtException", reject)),
    work(),
  ]).catch((error: unknown): Outcome => {
    if (!(error instanceof Failure)) console.error(error);
    return { outcome: "error", message: messageOf(error), code: error instanceof Failure ? error.code : undefined };
  });

  screen.doing("");
  const report = flags.json
    ? JSON.stringify(reportOf(ending, screen.answer, run))
    : closingWords(ending, started?.flags ?? flags, run);
  const out = ending.outcome === "error" && !flags.json ? process.stderr : process.stdout;
  // Before closing, which may fail, or be cut short by a second Ctrl-C.
  await new Promise((resolve) => out.write(`${report}\n`, resolve));
  await started?.close().catch(console.error);
  // A step that was stopped on another server still has its stream open.
  process.exit(EXIT_CODES[ending.outcome]);
}

function fieldsOf(task: string, flags: RunFlags): Partial<Fields> {
  if (!task && !flags.session && !flags.continue && !flags.input) {
    throw new Failure(
      "invalid_request",
      'Give a task, as in `baton run "Fix the failing test"`, or go on with --continue or a --session.',
    );
  }
  if (!task && flags.image) throw new Failure("invalid_request", "--image needs a task that says what to do with it.");
  if (flags.follow && !flags.branch) throw new Failure("invalid_request", "--follow needs the --branch to stay on.");
  const input = flags.input === undefined ? undefined : parseJson(flags.input);
  if (flags.input !== undefined && !isObject(input))
    throw new Failure("invalid_request", "--input needs a JSON object.");
  return { autonomy: flags.autonomy?.toUpperCase(), input };
}

function secondsIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new Failure("invalid_request", "--wait needs a number of seconds, such as 60.");
}

function closingWords({ outcome, message }: Ending, flags: RunFlags, run?: Run): string {
  const style = (
    { committed: "green", error: "red", check_failed: "red", needs_human: "yellow", no_changes: "dim" } as const
  )[outcome];
  const lines = [painted(style, outcome === "error" ? `baton: ${message}` : message)];
  if (outcome !== "committed" && run?.landed) lines.push(`Committed before that: ${run.landed.commit}.`);
  const isDone = run?.session?.status === "completed";
  // A card runs once in a session.
  if (isDone && run.session && isCard(run.session.model)) lines.push(painted("dim", spentBy(run.session).trim()));
  else if (run?.sessionId) {
    const isAsking = outcome === "needs_human" && run.session?.pending?.kind === "question";
    const task = isDone ? ' "The next task"' : isAsking ? ' "Your answer"' : "";
    const command = wayOn(
      "baton run",
      run.sessionId,
      run.landed ? { ...flags, branch: undefined, follow: undefined } : flags,
    );
    lines.push(painted("dim", `${spentBy(run.session)}To go on: ${command}${task}`));
  }
  return lines.join("\n");
}
