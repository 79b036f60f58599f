import { createHash, timingSafeEqual } from "node:crypto";
import type { FastifyRequest } from "fastify";
import type { ApiKey } from "../../src/config/keys.ts";
import { Failure } from "../../src/lib/failure.ts";
import type { Caller } from "../../src/sessions/index.ts";

/** Returns the function that finds a request's caller. Its time depends on no key's value, length or place. */
export function authenticator(keys: readonly ApiKey[]): (request: FastifyRequest) => Caller {
  const known = keys.map(({ secret, ...caller }) => ({ caller, digest: digestOf(secret) }));
  return (request) => {
    const offered = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1];
    const digest = digestOf(offered?.trim() ?? "");
    const [match] = known.filter((key) => timingSafeEqual(key.digest, digest));
    if (match) return match.caller;
    throw new Failure(
      "invalid_api_key",
      `${offered ? "This API key is wrong" : "No API key was sent"}. Send \`Authorization: Bearer <key>\` with BATON_API_KEY, or with the key in the file that Baton names when it starts.`,
    );
  };
}

function digestOf(secret: string): Buffer {
  return createHash("sha256").update(secret).digest();
}

/** A web page may use Baton only if Baton served it, or its origin is listed. */
export function checkOrigin({ headers: { origin, host } }: FastifyRequest, allowed: readonly string[]): void {
  if (origin === undefined || allowed.includes(origin) || URL.parse(origin)?.host === host) return;
  throw new Failure(
    "origin_not_allowed",
    `Requests from ${origin} are refused. Add it to \`cors_origins\` in baton.yaml.`,
  );
}
