import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdir } from "node:fs/promises";
import { Server, Socket } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { spawnSupervised } from "../../../lib/runtime/supervisor.ts";
import type { Gate } from "../../network/gate.ts";

export const GATE_PORT = 3128;
/** Opens a port in the sandbox's network, and hands it to Baton. */
const LISTEN = `const s = net.createServer().listen(${GATE_PORT}, "127.0.0.1", () => process.send("", s, () => process.exit()))`;

/** Folders of the user's with a checkout's changes over them. */
export interface Overlay {
  /** The lowest first. */
  layers: string[];
  /** Baton's folder for the changes. */
  state: string;
}

export interface HolderPlan {
  bwrap: string;
  nsenter: string;
  overlays: readonly Overlay[];
  network: "open" | "gated" | "shut";
}

/** The bubblewrap arguments that mount an overlay at `at`. */
export async function mountOverlay({ layers, state }: Overlay, at: string): Promise<string[]> {
  const [upper, work] = [join(state, "upper"), join(state, "work")];
  await Promise.all([upper, work].map((folder) => mkdir(folder, { recursive: true })));
  return [...layers.flatMap((layer) => ["--overlay-src", layer]), "--overlay", upper, work, at];
}

/** The kernel leaves a folder without any permission behind, which would keep its owner from removing the state. */
async function releaseOverlay({ state }: Overlay): Promise<void> {
  await chmod(join(state, "work", "work"), 0o700).catch(() => undefined);
}

/** Where a holder shows an overlay. */
export function mergedPath({ state }: Pick<Overlay, "state">): string {
  return join(state, "merged");
}

/**
 * An idle process whose namespaces a checkout's commands are started from. They share its network, so that one can call
 * another's server, and its overlays, since a second mount of one would make the first stale.
 */
export class Holder {
  /** Put before a command line, this starts it in the holder's namespaces. */
  readonly entrance: readonly [string, ...string[]];
  readonly overlays: readonly Overlay[];
  gate: Gate | undefined;
  readonly #child: ChildProcess;

  private constructor(child: ChildProcess, pid: string, { nsenter, overlays, network }: HolderPlan) {
    this.#child = child;
    this.overlays = overlays;
    this.entrance = [nsenter, "-t", pid, "-U", "-m", ...(network === "open" ? [] : ["-n"]), "--preserve-credentials"];
  }

  /** Throws with bubblewrap's complaint. */
  static async start(plan: HolderPlan): Promise<Holder> {
    const { bwrap, overlays, network } = plan;
    await Promise.all(overlays.map((overlay) => mkdir(mergedPath(overlay), { recursive: true })));
    const mounts = await Promise.all(overlays.map((overlay) => mountOverlay(overlay, mergedPath(overlay))));
    const namespaces = ["--unshare-user", ...(network === "open" ? [] : ["--unshare-net"]), "--dev-bind", "/", "/"];
    const argv = [bwrap, ...namespaces, ...mounts.flat(), "/bin/sh", "-c", "echo $$; read -r _"];
    const child = spawnSupervised(argv, { cwd: "/", env: {}, isConfined: true, stdio: ["pipe", "pipe", "pipe"] });
    const { stdout, stderr } = child;
    if (!stdout || !stderr) throw new Error("the holder has no pipes");
    const failed = text(stderr).then((complaint) => Promise.reject(new Error(complaint.trim() || "it gave no reason")));
    const [pid] = await Promise.race([once(stdout, "data"), failed]);
    // An idle holder must not keep Baton from exiting.
    for (const pipe of child.stdio) if (pipe instanceof Socket) pipe.unref();
    child.unref();
    await Promise.all(overlays.map(releaseOverlay));

    const holder = new Holder(child, String(pid).trim(), plan);
    if (network === "gated") await holder.#openGate();
    return holder;
  }

  get isAlive(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  async stop(): Promise<void> {
    this.gate?.close();
    if (!this.isAlive) return;
    this.#child.ref();
    this.#child.stdin?.end();
    await once(this.#child, "exit");
  }

  async #openGate(): Promise<void> {
    const [program, ...args] = [...this.entrance, process.execPath, "-e", LISTEN];
    const opener = spawn(program, args, { env: {}, stdio: ["ignore", "ignore", "ignore", "ipc"] });
    const [, listener] = await Promise.race([once(opener, "message"), once(opener, "close")]);
    if (listener instanceof Server) this.gate = new (await import("../../network/gate.ts")).Gate(listener);
    else await this.stop().then(() => Promise.reject(new Error("nsenter cannot enter its namespaces")));
  }
}
