import { messageOf } from "../../lib/failure.ts";
import { isObject, parseForeignJson, parseJson } from "../../lib/json.ts";
import { excessOf } from "../../lib/reading/json-gauge.ts";
import { breathe } from "../../lib/timing/pace.ts";
import { complaintIn, Fault, faultOf, quote } from "../faults/fault.ts";
import type { GatewaySettings, ProviderSettings } from "../types.ts";
import type { Piece, Reader, Wire } from "../wires/wire.ts";
import { Key } from "./key.ts";
import { payloads } from "./payloads.ts";
import { Silence, type Timers } from "./silence.ts";
import { type Answer, Transport } from "./transport.ts";

const DONE = "[DONE]";
const SECRET_PARAMETER = /key|token|secret|sig|code/i;
/** Users paste a whole endpoint's address where its base is asked for. */
const WIRE_PATH = /\/(chat\/completions|responses|messages)\/?$/;
const TRUST = "If you trust its issuer, name the issuer's certificate file in NODE_EXTRA_CA_CERTS.";
const COMPRESSED = "compressed its reply, though Baton asked it not to. Turn compression off there, or in its proxy.";

/** One request, and who hears of its reply. */
export interface Attempt {
  wire: Wire;
  body: object;
  headers: Record<string, string>;
  reader: Reader;
  signal?: AbortSignal;
  onPiece(piece: Piece): void;
  /** The words continue a sentence that begins with the model's name. */
  onSilence(words: string): void;
}

/** How far a request got, for explaining its failure. */
interface Course {
  isAnswered: boolean;
  /** The last that was followed. */
  redirect?: URL;
}

/** One server, on whichever wire. */
export class Provider {
  readonly #settings: ProviderSettings;
  readonly #url: URL;
  readonly #timers: Timers;
  readonly #key: Key;
  readonly #transport: Transport;

  constructor(settings: ProviderSettings, gateway: GatewaySettings) {
    this.#settings = settings;
    this.#url = new URL(settings.baseUrl);
    this.#timers = gateway;
    this.#key = new Key(settings);
    this.#transport = new Transport(settings, gateway.proxy);
  }

  /** Resolves after one complete reply. Anything less ends in a Fault, and an abort in the signal's reason. */
  async send(attempt: Attempt): Promise<void> {
    const apiKey = await this.#key.get();
    try {
      await this.#exchange(attempt, apiKey);
    } catch (error) {
      // A token may be revoked or run out before its time.
      if (!(error instanceof Fault && error.code === "upstream_auth" && this.#key.forget())) throw error;
      await this.#exchange(attempt, await this.#key.get());
    }
  }

  async #exchange(attempt: Attempt, apiKey: string | undefined): Promise<void> {
    const { reader, signal } = attempt;
    signal?.throwIfAborted();
    const secrets = this.#secrets(apiKey);
    const connection = new AbortController();
    const hangUp = (): void => connection.abort(signal?.reason);
    signal?.addEventListener("abort", hangUp);
    const silence = new Silence(this.#timers, attempt.onSilence, (fault) => connection.abort(fault));
    const course: Course = { isAnswered: false };
    let finished = false;
    try {
      const body = await this.#post(attempt, apiKey, connection, course);
      for await (const arrived of payloads(body)) {
        await breathe();
        connection.signal.throwIfAborted();
        for (const piece of piecesIn(arrived, reader, secrets)) {
          if (piece.kind === "end") return;
          if (piece.kind === "error") throw faultOf({ body: piece.body }, secrets);
          finished ||= piece.kind === "stop";
          silence.hear(piece);
          attempt.onPiece(piece);
        }
      }
      if (!finished) throw new Fault("upstream_error", "ended its reply unfinished.", { transient: true });
    } catch (error) {
      signal?.throwIfAborted();
      // Only the usage follows a finish reason, so losing the connection there does not lose the reply.
      if (finished && !(error instanceof Fault)) return;
      const fault = this.#explain(connection.signal.aborted ? connection.signal.reason : error, secrets, course);
      throw course.redirect ? afterRedirect(fault, course.redirect, secrets) : fault;
    } finally {
      silence.end();
      signal?.removeEventListener("abort", hangUp);
    }
  }

  /**
   * The SDK makes the request, and sees no more of the answer than that it came. It would keep only a part of an error's
   * body and of its cause, so a failure ends the connection with the whole.
   */
  async #post(
    { wire, body, headers }: Attempt,
    apiKey: string | undefined,
    connection: AbortController,
    course: Course,
  ): Promise<Answer["body"]> {
    const { origin, pathname, searchParams } = this.#url;
    let answer: Answer | undefined;
    await wire.post(body, {
      baseUrl: origin + pathname.replace(WIRE_PATH, ""),
      query: Object.fromEntries(searchParams),
      apiKey,
      headers: { ...headers, ...this.#settings.headers },
      signal: connection.signal,
      fetch: async (url, init) => {
        try {
          answer = await this.#transport.send(url, init ?? {}, (to) => {
            course.redirect = to;
          });
          if (answer.status >= 300) throw faultOf({ ...answer, body: await errorIn(answer) }, this.#secrets(apiKey));
          if (answer.isCompressed) throw new Fault("upstream_error", COMPRESSED);
          course.isAnswered = true;
          return new Response();
        } catch (error) {
          connection.abort(error);
          throw error;
        }
      },
    });
    if (!answer) throw new Error("the SDK made no request");
    return answer.body;
  }

  #secrets(apiKey: string | undefined): string[] {
    const inQuery = [...this.#url.searchParams].flatMap(([name, value]) => (SECRET_PARAMETER.test(name) ? value : []));
    return [...(apiKey ? [apiKey] : []), ...(this.#settings.secrets ?? []), ...inQuery];
  }

  #explain(error: unknown, secrets: string[], { isAnswered, redirect }: Course): Fault {
    if (error instanceof Fault) return error;
    const cause = quote(messageOf(rootCause(error)), secrets);
    const cure = /certificate/i.test(cause)
      ? TRUST
      : `Check that the server is running there.${this.#transport.advice}`;
    const message = isAnswered
      ? `broke off its reply: ${cause}`
      : `has no working connection at ${(redirect ?? this.#url).origin}: ${cause} ${cure}`;
    return new Fault(/timed? ?out/i.test(cause) ? "upstream_timeout" : "upstream_error", message, { transient: true });
  }
}

function* piecesIn(arrived: string[], reader: Reader, secrets: string[]): Generator<Piece> {
  for (const payload of arrived) {
    if (payload === DONE) return yield { kind: "end" };
    const excess = excessOf(payload);
    if (excess) throw new Fault("upstream_error", `sent an event that ${excess}. Check the base URL.`);
    const event = parseJson(payload);
    if (!isObject(event)) {
      // No Fault, so that it counts as a lost connection does.
      if (payload.startsWith("{")) throw new Error("its JSON is incomplete");
      const message = `sent something other than a model's reply: ${quote(complaintIn(payload), secrets)} Check the base URL.`;
      throw new Fault("upstream_error", message, { transient: true });
    } else if (event.error || event.object === "error" || event.type === "error") yield { kind: "error", body: event };
    else yield* reader.read(event);
  }
}

/** The address is named without its query, which may hold a token. */
function afterRedirect({ code, message, traits }: Fault, { origin, pathname }: URL, secrets: string[]): Fault {
  return new Fault(code, `${message} The request was redirected to ${quote(origin + pathname, secrets)}`, traits);
}

async function errorIn({ body, isCompressed }: Answer): Promise<unknown> {
  if (isCompressed) return `it ${COMPRESSED}`;
  for await (const [text = ""] of payloads(body)) return parseForeignJson(text) ?? text;
  return undefined;
}

function rootCause(error: unknown): unknown {
  const cause = error instanceof AggregateError ? error.errors[0] : error instanceof Error && error.cause;
  return cause ? rootCause(cause) : error;
}
