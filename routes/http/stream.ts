import type { SSEMessage } from "@fastify/sse";
import type { FastifyReply } from "fastify";
import { Failure } from "../../src/lib/failure.ts";

/** A client that falls this far behind is disconnected. The step goes on, and the log has all of it. */
const MAX_UNSENT_BYTES = 8 * 2 ** 20;
/** How long the end of a response may wait for a client that has stopped reading. */
const DRAIN_MS = 30_000;

/** Aborted when the client goes away before the response has ended. */
export function departure({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  if (raw.destroyed) controller.abort();
  raw.once("close", () => !raw.writableEnded && controller.abort());
  return controller.signal;
}

/** Logs an error that ended a stream, unless it is meant for the client or came of the client's leaving. */
export function bugLogger(reply: FastifyReply, left: AbortSignal): (error: unknown) => void {
  return (err) => {
    if (!(err instanceof Failure || left.aborted)) reply.log.error({ err }, "a stream failed");
  };
}

/** Server-sent events in order, with a bounded queue, so that a slow client never holds up whoever is sending. */
export class EventStream {
  readonly #reply: FastifyReply;
  #sending: Promise<void> = Promise.resolve();
  #unsent = 0;
  #onClose = (): void => {};

  constructor(reply: FastifyReply) {
    this.#reply = reply;
    reply.sse.sendHeaders();
    reply.raw.flushHeaders();
    reply.sse.onClose(() => this.#onClose());
  }

  send(message: string | SSEMessage): void {
    const size = (typeof message === "string" ? message : JSON.stringify(message.data)).length;
    this.#unsent += size;
    if (this.#unsent > MAX_UNSENT_BYTES) this.#reply.raw.destroy();
    this.#sending = this.#sending.then(async () => {
      await this.#write(message);
      this.#unsent -= size;
    });
  }

  /** Resolves when all that was sent has left, or the client has. */
  async drained(): Promise<void> {
    const timer = setTimeout(() => this.#reply.raw.destroy(), DRAIN_MS);
    await this.#sending;
    clearTimeout(timer);
  }

  async end(): Promise<void> {
    await this.drained();
    this.#reply.hijack().sse.close();
  }

  /** `sse.send` never settles if the client leaves while it waits for room, so closing settles it too. */
  #write(message: string | SSEMessage): Promise<void> {
    const { sse, raw } = this.#reply;
    if (!sse.isConnected || raw.destroyed) return Promise.resolve();
    return new Promise((resolve) => {
      this.#onClose = resolve;
      sse.send(message).then(resolve, () => resolve());
    });
  }
}
