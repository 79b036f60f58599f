import { Mutex } from "async-mutex";
import type { FastifyReply, FastifyRequest, FastifySchemaCompiler } from "fastify";
import type { z } from "zod";
import { Failure } from "../../src/lib/failure.ts";
import { validated } from "../../src/lib/reading/validation.ts";
import { type Services, SYSTEM } from "../../src/sessions/index.ts";
import type { Api } from "./api.ts";
import { LARGE_BODY_BYTES, MAX_BODY_BYTES, parseBody } from "./body.ts";
import { invalidRequest } from "./errors.ts";

/** Of one key's requests that are still being answered. Each is copied several times on its way to a model. */
const MAX_HELD_BYTES = 2 * MAX_BODY_BYTES;
const RETRY_SECONDS = 5;

interface Share {
  /** Large bodies are read one at a time. The others wait in their sockets, where they cost nothing. */
  reading: Mutex;
  held: number;
}

/** Has the server read and validate JSON bodies, within a share of memory for each key. */
export function takeBodies(api: Api, { takeTurn }: Pick<Services, "takeTurn">): void {
  const shares = new Map<string | undefined, Share>();
  const admissions = new WeakMap<FastifyRequest, { admit(weight: number): void; leave?(): void }>();

  function shareOf({ caller }: FastifyRequest): Share {
    // A request to no route has no caller.
    const name: string | undefined = caller?.name;
    const share = shares.get(name) ?? { reading: new Mutex(), held: 0 };
    shares.set(name, share);
    return share;
  }

  api.setValidatorCompiler(validator);
  // An answer stays in memory until its client has read it. Only one that can be asked for again is refused.
  api.addHook("onSend", async (request, reply, payload) => {
    const share = shareOf(request);
    if (request.method === "GET" && typeof payload === "string")
      hold(share, Math.min(payload.length, MAX_HELD_BYTES), endOf(reply));
    return payload;
  });
  api.addHook("preParsing", async (request, reply) => {
    const { headers } = request;
    const [share, ended] = [shareOf(request), endOf(reply)];
    const mayBeLarge = headers["transfer-encoding"] || Number(headers["content-length"]) > LARGE_BODY_BYTES;
    const leave = mayBeLarge ? await share.reading.acquire() : undefined;
    void ended.then(leave);
    admissions.set(request, { admit: (weight) => hold(share, weight, ended), leave });
  });
  // JSON alone: a browser sends text/plain and forms to any origin without asking.
  api.removeAllContentTypeParsers();
  api.addContentTypeParser("application/json", { parseAs: "buffer" }, async (request: FastifyRequest, body: Buffer) => {
    const { admit, leave } = admissions.get(request) ?? {};
    return parseBody(body, { admit, breathe: () => takeTurn(request.caller?.name ?? SYSTEM.name) }).finally(leave);
  });
}

function endOf({ raw }: FastifyReply): Promise<unknown> {
  return new Promise((resolve) => (raw.closed ? resolve(undefined) : raw.once("close", resolve)));
}

/** A small body always passes, so that a key can cancel the work that fills its share. */
function hold(share: Share, weight: number, ended: Promise<unknown>): void {
  if (weight <= LARGE_BODY_BYTES) return;
  if (share.held + weight > MAX_HELD_BYTES) {
    throw new Failure(
      "rate_limited",
      `This key's open requests may hold ${MAX_HELD_BYTES / 2 ** 20} MiB together. Try again when one has been answered.`,
      { retry_after_seconds: RETRY_SECONDS },
    );
  }
  share.held += weight;
  void ended.then(() => {
    share.held -= weight;
  });
}

const validator: FastifySchemaCompiler<z.ZodType> =
  ({ schema }) =>
  (data) => {
    const result = validated(schema, data);
    return result.success ? { value: result.data } : { error: invalidRequest(result.error.issues) };
  };
