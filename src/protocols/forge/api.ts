import { request as github } from "@octokit/request";
import { EnvHttpProxyAgent, fetch } from "undici";
import { z } from "zod";
import { Failure, isFailure, messageOf } from "../../lib/failure.ts";
import { VERSION } from "../../lib/runtime/package.ts";
import { masked } from "../../lib/secrets.ts";
import { oneLine } from "../../lib/text.ts";

const TIMEOUT_MS = 30_000;
/** Gitea's most, by default. */
const PAGE_SIZE = 50;
const MAX_ITEMS = 5_000;
const USUAL_WAIT_SECONDS = 60;
const MAX_ERROR_CHARS = 400;

/** Its routes and fields are typed from GitHub's published description of its API. */
type Request = typeof github;
type Answer<T> = Promise<{ data: T; headers: { link?: string } }>;

/** A repository's REST API. Every failure is a `forge_failed`, with the `status`, and `retry_after_seconds` at a rate limit. */
export interface Api {
  repo: { owner: string; repo: string };
  call<T>(send: (request: Request) => Answer<T>): Promise<T>;
  ifFound<T>(send: (request: Request) => Answer<T>): Promise<T | undefined>;
  pages<T>(
    item: z.ZodType<T>,
    send: (request: Request, page: { page: number; per_page: number }) => Answer<unknown>,
    most?: number,
  ): Promise<T[]>;
}

const refusalSchema = z.object({
  status: z.number(),
  response: z.object({ headers: z.record(z.string(), z.unknown()) }).optional(),
});

export function apiOf(baseUrl: string, token: string, repo: Api["repo"]): Api {
  const dispatcher = /^https?:\/\/(localhost|127\.|\[::1\])/.test(baseUrl) ? undefined : new EnvHttpProxyAgent();
  const request = github.defaults({
    baseUrl,
    headers: { authorization: `token ${token}`, "user-agent": `baton/${VERSION}` },
    request: {
      fetch: (url: string, init: object) =>
        fetch(url, { ...init, dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) }),
    },
  });
  let quietUntil = 0;

  function limited(): Failure {
    const seconds = Math.ceil((quietUntil - Date.now()) / 1000);
    return new Failure("forge_failed", `${baseUrl} has asked Baton to wait for ${seconds} s.`, {
      retry_after_seconds: seconds,
    });
  }

  async function send<T>(work: (request: Request) => Answer<T>): Answer<T> {
    if (Date.now() < quietUntil) throw limited();
    try {
      return await work(request);
    } catch (error) {
      const { status, response } = refusalSchema.safeParse(error).data ?? {};
      const seconds = waitIn(status, response?.headers ?? {}, messageOf(error));
      if (seconds === undefined) {
        const cause = oneLine(masked(messageOf(error), [token], "[token]"), MAX_ERROR_CHARS);
        throw new Failure(
          "forge_failed",
          `${baseUrl} ${response ? `answered ${status}` : "cannot be reached"}: ${cause}`,
          { status },
        );
      }
      quietUntil = Date.now() + Math.max(1, seconds) * 1000;
      throw limited();
    }
  }

  const call: Api["call"] = async (work) => (await send(work)).data;
  return {
    repo,
    call,
    ifFound: (work) =>
      call(work).catch((error: unknown) => (hasStatus(error, 404) ? undefined : Promise.reject(error))),
    async pages(item, work, most = MAX_ITEMS) {
      const all = [];
      for (let [page, more] = [1, true]; more && all.length < most; page++) {
        // Gitea calls the size `limit`.
        const paging = { page, per_page: PAGE_SIZE, limit: PAGE_SIZE };
        const { data, headers } = await send((request) => work(request, paging));
        all.push(...z.array(item).parse(data ?? []));
        more = headers.link?.includes('rel="next"') === true;
      }
      return all;
    },
  };
}

export function hasStatus(error: unknown, status: number): boolean {
  return isFailure(error, "forge_failed") && error.details.status === status;
}

/** How many seconds a refusal asks for, if it is a rate limit's. */
function waitIn(status: number | undefined, headers: Record<string, unknown>, message: string): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const untilReset =
    headers["x-ratelimit-remaining"] === "0" && Number(headers["x-ratelimit-reset"]) - Date.now() / 1000;
  return (
    Number(headers["retry-after"]) ||
    untilReset ||
    (status === 429 || /rate limit/i.test(message) ? USUAL_WAIT_SECONDS : undefined)
  );
}
