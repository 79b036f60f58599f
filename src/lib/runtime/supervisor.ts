import { type ChildProcess, type IOType, spawn } from "node:child_process";

/**
 * Runs its arguments beside a watcher that holds Baton's end of descriptor 3 as a lifeline. However that closes, even
 * by Baton's death, the watcher kills the command's session (where pkill exists) and its process group.
 */
function supervisor(isConfined: boolean): string {
  const session = isConfined ? "" : "command -p pkill -KILL -s $$;";
  return `( (trap '' HUP INT TERM; read -r _ <&3; ${session} kill -s KILL 0) 2>/dev/null & )\nexec "$@" 3<&-`;
}

/**
 * Starts a program, of which nothing outlives its own exit or Baton's. `env` is its whole environment. Whatever `stdio`
 * has after the usual three becomes descriptor 4 and up. A program that `isConfined` takes its own children along.
 */
export function spawnSupervised(
  argv: readonly string[],
  {
    stdio,
    isConfined = false,
    ...place
  }: { isConfined?: boolean; cwd: string; env: Readonly<Record<string, string>>; stdio: (IOType | number)[] },
): ChildProcess {
  const child = spawn("/bin/sh", ["-c", supervisor(isConfined), "baton", ...argv], {
    ...place,
    detached: true,
    stdio: stdio.toSpliced(3, 0, "pipe"),
  });
  return child.once("exit", () => child.stdio[3]?.destroy());
}
