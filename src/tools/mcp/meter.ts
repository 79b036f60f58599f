import { messageOf } from "../../lib/failure.ts";
import { JsonGauge } from "../../lib/reading/json-gauge.ts";

/** Leaves room for a result with as many images as are shown, and for some that are too large. */
export const MAX_MESSAGE_BYTES = 32 * 2 ** 20;

/** Sizes up a server's messages as they arrive, before the SDK parses them. */
export class Meter {
  readonly #framing: "lines" | "events" | "whole";
  #gauge = new JsonGauge();
  #bytes = 0;
  #lineIsBlank = true;

  /** A message is a line, a server-sent event, or all that comes. */
  constructor(framing: "lines" | "events" | "whole") {
    this.#framing = framing;
  }

  /** Throws once a message is too large. */
  add(chunk: Uint8Array): void {
    const text = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString("latin1");
    for (const [position, line] of text.split("\n").entries()) {
      if (position > 0) this.#endLine();
      this.#lineIsBlank &&= line === "" || line === "\r";
      this.#bytes += line.length;
      const { excess } = this.#gauge.add(line);
      if (excess) throw new Error(`it sent a message that ${excess}`);
      if (this.#bytes > MAX_MESSAGE_BYTES) throw new Error("it sent a message that is too large");
    }
  }

  #endLine(): void {
    this.#bytes += 1;
    if (this.#framing === "lines" || (this.#framing === "events" && this.#lineIsBlank))
      [this.#gauge, this.#bytes] = [new JsonGauge(), 0];
    this.#lineIsBlank = true;
  }
}

/** A `fetch` whose responses break off at a message that is too large. `onExcess` is told why. */
export function meteredFetch(onExcess: (excess: string) => void): typeof fetch {
  return async (address, init) => {
    const response = await fetch(address, init);
    if (!response.body) return response;
    const meter = new Meter(response.headers.get("content-type")?.includes("event-stream") ? "events" : "whole");
    const metering = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        try {
          meter.add(chunk);
          stream.enqueue(chunk);
        } catch (error) {
          onExcess(messageOf(error));
          throw error;
        }
      },
    });
    const metered = new Response(response.body.pipeThrough(metering), response);
    return Object.defineProperties(metered, {
      url: { value: response.url },
      redirected: { value: response.redirected },
    });
  };
}
