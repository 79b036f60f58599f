import { Command } from "commander";
import type { Flags } from "../config/config.ts";
import { Failure, isFailure } from "../lib/failure.ts";
import { VERSION } from "../lib/runtime/package.ts";
import { inert } from "../lib/showing/inert.ts";
import type { CardFlags } from "./cards.ts";
import type { GcFlags } from "./gc.ts";
import { reportOf } from "./task/report.ts";
import type { RunFlags } from "./task/run.ts";
import type { SessionsFlags } from "./task/sessions.ts";
import type { StartFlags } from "./task/start.ts";
import type { WorkspaceFlags } from "./workspace.ts";

const baton = new Command("baton").description("A team of AI agents behind the OpenAI chat API").version(VERSION);

function configured(name: string, description: string): Command {
  return baton
    .command(name)
    .description(description)
    .option(
      "--workspace <dir>",
      "the git repository to work on, as a folder or a URL (default: the one around this folder)",
    )
    .option("--config <file>", "settings (default: the nearest baton.yaml in the repository)");
}

configured("serve", "start the server")
  .option("--port <n>", "the port to listen on (default: 8420)")
  .action(async (flags: Flags) => (await import("./serve.ts")).serve(flags));

/** A command that talks to a server. */
function connected(name: string, description: string): Command {
  return configured(name, description).option(
    "--url <url>",
    "the server to use (default: a running one that has this repository, else one in this process)",
  );
}

/** A command that takes a session forward. */
function driving(name: string, description: string): Command {
  return connected(name, description)
    .option("--model <id>", "an agent, team or card/<name> (default: coder); with --session, an agent to take over")
    .option("--session <id>", "continue this session")
    .option("-c, --continue", "continue this repository's latest session")
    .option("--check <command>", "run this on the changes before the review")
    .option("--attempts <n>", "try the task so many times, or with these models, as in main,fast, and take the best")
    .option("--branch <name>", "commit to this new branch, and leave the working tree alone")
    .option("--base <ref>", "in a workspace by URL: the branch, tag or commit to start from");
}

driving("chat", "talk with an agent in this repository; on a terminal, `baton` alone does the same").action(
  async (flags: StartFlags) => (await import("./task/chat.ts")).chat(flags),
);

driving("run", "do a task in this repository, and review the result")
  .argument("[task...]", "what to do, or a continued session's next message; - reads it from standard input")
  .option("--image <file>", "show the agent this image; may be repeated", (file, all: string[] = []) => [...all, file])
  .option("--approve", "commit without asking, unless the check fails")
  .option("--require-evidence", "commit nothing if the check passes only because tests were changed")
  .option("--follow", "with --branch: stay on it, so that later approvals add to it")
  .option("--push", "push the approved commit, to --branch or to a branch that Baton names")
  .option("--pull-request", "push, and open a pull request")
  .option("--wait <seconds>", "wait at most so long for a signal, a timer or another client, and then exit with 2")
  .option("--json", "ask nothing, and print one JSON object at the end")
  .option("--autonomy <mode>", "for the team: A, B or C")
  .option("--input <json>", "for a card: its inputs")
  .exitOverride(({ exitCode, message }) => {
    if (exitCode === 0 || !process.argv.includes("--json")) return;
    const refusal = { outcome: "error", message: message.replace(/^error: /, ""), code: "invalid_request" } as const;
    console.log(JSON.stringify(reportOf(refusal)));
  })
  .addHelpText("after", "\nExit codes: 0 committed, 1 error, 2 needs a human, 3 no changes, 4 check failed")
  .action(async (task: string[], flags: RunFlags) => (await import("./task/run.ts")).run(task, flags));

connected("sessions", "list this repository's sessions, newest first")
  .option("--search <words>", "only those that match these words")
  .option("--status <status>", "only those with this status, such as needs_review")
  .option("--all", "those of other repositories too")
  .option("--limit <n>", "at most so many", "20")
  .option("--json", "print them as a JSON list")
  .action(async (flags: SessionsFlags) => (await import("./task/sessions.ts")).listSessions(flags));

configured("worker", "run background sessions, and serve only probes and metrics")
  .option("--port <n>", "the port for those (default: 8422, or a free one)")
  .action(async (flags: Flags) => (await import("./worker.ts")).worker(flags));

configured("gc", "apply retention now, and give back the disk that no session needs")
  .option("--port <n>", "the port of the server that has the embedded database (default: 8420)")
  .option("--json", "print the report as JSON")
  .action(async (flags: GcFlags) => (await import("./gc.ts")).gc(flags));

configured("export", "write all that the database holds to a new file")
  .argument("<file>")
  .action(async (file: string, flags: Flags) => (await import("./transfer.ts")).exportTo(file, flags));

configured("import", "fill an empty database from a file that `baton export` wrote")
  .argument("<file>")
  .action(async (file: string, flags: Flags) => (await import("./transfer.ts")).importFrom(file, flags));

configured("doctor", "check the settings, git, the sandbox, the stores and the model").action(async (flags: Flags) =>
  (await import("./doctor/doctor.ts")).doctor(flags),
);

baton
  .command("trust")
  .description("let the nearest baton.yaml run programs, send keys elsewhere and weaken the sandbox")
  .option("--revoke", "use only its safe settings from now on")
  .action(async (flags: { revoke?: boolean }) => (await import("./trust.ts")).trust(flags));

baton
  .command("workspace")
  .description("offer a repository to a Baton server on another machine")
  .command("serve <dir>")
  .description("serve the git repository around <dir> over MCP, behind a token")
  .option("--port <n>", "the port to listen on", "8421")
  .option("--host <address>", "the address to listen on", "127.0.0.1")
  .option("--config <file>", "settings (default: the nearest baton.yaml in the repository)")
  .action(async (dir: string, flags: WorkspaceFlags) => (await import("./workspace.ts")).serveWorkspace(dir, flags));

const cards = baton.command("cards").description("check and draw Process Cards, with no server");

cards
  .command("validate <files...>")
  .description("report all that is wrong with each card; exit with 1 if any has an error")
  .option("--json", "print the problems as JSON")
  .option("--config <file>", "settings (default: the nearest baton.yaml in the repository)")
  .action(async (files: string[], flags: CardFlags) => (await import("./cards.ts")).validateCards(files, flags));

cards
  .command("graph <file>")
  .description("print a card as a Mermaid flowchart")
  .option("--json", "print the compiled graph instead")
  .option("--config <file>", "settings (default: the nearest baton.yaml in the repository)")
  .action(async (file: string, flags: CardFlags) => (await import("./cards.ts")).graphCard(file, flags));

baton
  .command("demo")
  .description("watch a bug being fixed, with a scripted model and no key")
  .option("--once", "exit when the story is over")
  .option("--port <n>", "the port to listen on (default: a free one)")
  .action(async (flags: { once?: boolean; port?: string }) => (await import("./demo/demo.ts")).demo(flags));

const args = process.argv.slice(2);
const [first] = args;
const isOwnFlag = ["-h", "--help", "-V", "--version"].includes(first ?? "");
const namesNoCommand = first === undefined || (first.startsWith("-") && !isOwnFlag);
const converses = namesNoCommand && process.stdin.isTTY && process.stdout.isTTY;

try {
  await baton.parseAsync(converses ? ["chat", ...args] : args, { from: "user" });
} catch (error) {
  if (first === undefined && isFailure(error, "not_a_repository")) baton.outputHelp({ error: true });
  console.error(error instanceof Failure ? `baton: ${inert(error.message)}` : error);
  process.exit(1);
}
