import type { FastifyReply } from "fastify";
import { RateLimiterRes } from "rate-limiter-flexible";
import type { ApiKey } from "../../src/config/keys.ts";
import { Failure } from "../../src/lib/failure.ts";
import type { Caller } from "../../src/sessions/index.ts";
import type { Shared } from "../../src/storage/shared.ts";

const WINDOW_SECONDS = 60;
const MAX_OPEN_REQUESTS = 1_000;
/** Beyond that, so that a key can stop the work for which its requests are waiting. */
const KEPT_FOR_STOPPING = 100;

/** Returns the function that counts a request against its key's limit, if it has one. */
export function rateLimiter(keys: readonly ApiKey[], shared: Shared): (name: string) => Promise<void> {
  const limiters = new Map(
    keys.map(({ name, requestsPerMinute: limit }) => [name, limit && shared.rateLimiter(limit, WINDOW_SECONDS)]),
  );
  return async (name) => {
    const limiter = limiters.get(name);
    if (!limiter) return;
    await limiter.consume(name).catch((refusal: unknown) => {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      const seconds = Math.max(1, Math.ceil(refusal.msBeforeNext / 1000));
      throw new Failure(
        "rate_limited",
        `This key may make ${limiter.points} requests a minute. Try again in ${seconds} s.`,
        {
          retry_after_seconds: seconds,
        },
      );
    });
  };
}

/** Returns the function that counts a request as open until it is answered. A user's key may have only so many. */
export function doorkeeper(): (caller: Caller, reply: FastifyReply) => void {
  const open = new Map<string, number>();
  return ({ name, admin }, { raw, request }) => {
    const count = (more: number): unknown => open.set(name, (open.get(name) ?? 0) + more);
    const limit = MAX_OPEN_REQUESTS + (request.routeOptions.config.stopsWork ? KEPT_FOR_STOPPING : 0);
    if (!admin && (open.get(name) ?? 0) >= limit) {
      const message = `This key may have ${MAX_OPEN_REQUESTS} requests and streams open at once. Close some, or wait.`;
      throw new Failure("rate_limited", message, { retry_after_seconds: 1 });
    }
    count(1);
    raw.once("close", () => count(-1));
  };
}
