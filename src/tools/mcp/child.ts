import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { messageOf } from "../../lib/failure.ts";
import { spawnSupervised } from "../../lib/runtime/supervisor.ts";
import { tail } from "../../lib/text.ts";
import { MAX_MESSAGE_BYTES, Meter } from "./meter.ts";
import type { McpServerSettings } from "./settings.ts";

type Launch = Extract<McpServerSettings, { command: string }>;

/** How long a server has to leave once its input has ended. */
const GRACE_MS = 500;
const KEPT_STDERR_CHARS = 4_000;

/**
 * MCP over a child's standard input and output. With the SDK's own transport, a server would outlive a Baton that is
 * killed, and so would whatever a launcher such as npx had started.
 */
export class ChildTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  /** Why the server is gone, once it is. */
  ending: string | undefined;
  readonly #launch: Launch;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES });
  readonly #meter = new Meter("lines");
  #child: ChildProcess | undefined;
  #closed: Promise<void> | undefined;
  #stderr = "";

  constructor(launch: Launch) {
    this.#launch = launch;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.#launch;
    const whole = { ...getDefaultEnvironment(), ...env };
    const child = spawnSupervised([command, ...args], { cwd, env: whole, stdio: ["pipe", "pipe", "pipe"] });
    await once(child, "spawn").catch((error: unknown) => {
      throw new Error(`it could not be started in ${cwd} (${messageOf(error)})`);
    });
    this.#child = child;
    // A write fails only when the server has stopped reading, which leaves nothing to talk to.
    child.stdin?.on("error", () => void this.close());
    child.stdout?.on("data", (chunk: Buffer) => this.#receive(chunk));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => this.#remember(text));
    child.once("exit", () => void this.close());
    this.#closed = new Promise((resolve) => {
      child.once("close", (code, signal) => {
        this.ending ??= `it exited with ${signal ?? `code ${code}`}. ${this.#stderr}`.trim();
        this.onclose?.();
        resolve();
      });
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    const child = this.#child;
    child?.stdin?.end();
    const grace = setTimeout(() => {
      for (const stream of child?.stdio ?? []) stream?.destroy();
      child?.kill("SIGKILL");
    }, GRACE_MS);
    await this.#closed;
    clearTimeout(grace);
  }

  #receive(chunk: Buffer): void {
    try {
      this.#meter.add(chunk);
      this.#buffer.append(chunk);
    } catch (error) {
      this.ending ??= messageOf(error);
      this.#child?.stdout?.destroy();
      void this.close();
    }
    for (let message = this.#next(); message; message = this.#next()) this.onmessage?.(message);
  }

  #next(): JSONRPCMessage | null {
    while (true) {
      try {
        return this.#buffer.readMessage();
      } catch {
        // Servers print banners and logs among their messages.
      }
    }
  }

  /** Keeps whole lines only, since half of a secret would not be recognised and hidden. */
  #remember(text: string): void {
    const all = this.#stderr + text;
    this.#stderr = all.length <= KEPT_STDERR_CHARS ? all : tail(all, KEPT_STDERR_CHARS).replace(/^.*/, "");
  }
}
