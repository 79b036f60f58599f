import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import { Readable } from "node:stream";
import { spawnSupervised } from "../../lib/runtime/supervisor.ts";
import type { Live } from "../types.ts";
import { openPipe } from "./pipe.ts";
import { Transcript } from "./transcript.ts";

export interface Launch {
  argv: readonly string[];
  cwd: string;
  /** The whole environment; nothing is inherited. */
  env: Readonly<Record<string, string>>;
  timeoutSeconds: number;
  /** For bubblewrap, which names the sandbox's first process on `INFO_DESCRIPTOR`. */
  onSandbox?: (pid: number, kill: () => void) => void;
}

export interface Exit {
  output: string;
  exitCode: number;
}

export interface Watch extends Live {
  /** Takes the output in place of the result and of `onOutput`. */
  onData?: (text: string) => void;
}

export const INFO_DESCRIPTOR = 4;
const TIMEOUT_EXIT_CODE = 124;
/** How long a command has to clean up after TERM. */
const GRACE_MS = 500;
/** How long to wait for the output to end after the command has, since a daemon that got away may hold it open. */
const DRAIN_MS = 1_000;
/** A longer delay makes a timer fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs a program until it exits, times out or is aborted, and then ends whatever it started. */
export async function supervise(launch: Launch, { signal, onOutput, onData }: Watch = {}): Promise<Exit> {
  const { reader, writer } = await openPipe();
  const transcript = new Transcript(onOutput);
  reader.setEncoding("utf8").on("data", (text: string) => (onData ? onData(text) : transcript.add(text)));
  try {
    const child = start(launch, writer, signal);
    const { timedOut } = await awaitExit(child, launch.timeoutSeconds, signal);
    await drain(child, reader);
    signal?.throwIfAborted();
    if (timedOut) transcript.add(`\n[Timed out after ${launch.timeoutSeconds} s; the command was stopped.]\n`);
    return { output: transcript.toString(), exitCode: timedOut ? TIMEOUT_EXIT_CODE : exitCodeOf(child) };
  } finally {
    reader.destroy();
  }
}

/** One pipe for output and errors keeps them in order. Baton closes its copy, so that it ends with the last process. */
function start({ argv, cwd, env, onSandbox }: Launch, output: number, signal?: AbortSignal): ChildProcess {
  try {
    signal?.throwIfAborted();
    const info = onSandbox ? (["pipe"] as const) : [];
    const child = spawnSupervised(argv, {
      cwd,
      env,
      isConfined: onSandbox !== undefined,
      stdio: ["ignore", output, output, ...info],
    });
    // A sandbox dies with bubblewrap.
    onFirstProcess(child, (pid) => onSandbox?.(pid, () => child.kill("SIGKILL")));
    return child;
  } finally {
    closeSync(output);
  }
}

function onFirstProcess(child: ChildProcess, tell: (pid: number) => void): void {
  const info = child.stdio?.[INFO_DESCRIPTOR];
  if (!(info instanceof Readable)) return;
  let said = "";
  info.on("data", function read(chunk) {
    said += chunk;
    const pid = /"child-pid": *(\d+)\D/.exec(said)?.[1];
    if (!pid) return;
    info.off("data", read);
    tell(Number(pid));
  });
}

async function awaitExit(child: ChildProcess, seconds: number, signal?: AbortSignal): Promise<{ timedOut: boolean }> {
  let timedOut = false;
  let grace: NodeJS.Timeout | undefined;
  const stop = (): void => {
    signalGroup(child.pid, "SIGTERM");
    grace ??= setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
  };
  const expire = (): void => {
    timedOut = true;
    stop();
  };
  const deadline = setTimeout(expire, Math.min(seconds * 1000, MAX_TIMER_MS));
  signal?.addEventListener("abort", stop);
  try {
    await once(child, "exit");
    return { timedOut };
  } finally {
    signal?.removeEventListener("abort", stop);
    clearTimeout(deadline);
    clearTimeout(grace);
  }
}

/** The output ends once the supervisor has killed what the command left behind. */
async function drain(child: ChildProcess, output: Readable): Promise<void> {
  if (output.closed) return;
  const timer = setTimeout(() => {
    signalGroup(child.pid, "SIGKILL");
    // One more turn of the event loop reads what is waiting, in case it was Baton that stalled.
    setImmediate(() => output.destroy());
  }, DRAIN_MS);
  await once(output, "close").finally(() => clearTimeout(timer));
}

function exitCodeOf(child: ChildProcess): number {
  return child.signalCode ? 128 + constants.signals[child.signalCode] : (child.exitCode ?? 1);
}

function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (leader !== undefined) process.kill(-leader, signal);
  } catch {
    // The group has ended already.
  }
}
