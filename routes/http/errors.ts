import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import { Failure } from "../../src/lib/failure.ts";
import { head } from "../../src/lib/text.ts";
import { errorBody, failureFrom, httpStatusOf } from "../../src/protocols/chat/errors.ts";

const MAX_LISTED_PROBLEMS = 5;
/** A problem may quote the body, as with the names of unknown fields. */
const MAX_PROBLEM_CHARS = 1_000;

export function sendError(error: FastifyError | Failure, request: FastifyRequest, reply: FastifyReply): void {
  const failure = explain(error, request.routeOptions?.bodyLimit);
  if (failure.code === "internal_error") request.log.error({ err: error }, "a request failed unexpectedly");
  const status = httpStatusOf(failure.code);
  const { retry_after_seconds, session } = failure.details;
  if (retry_after_seconds !== undefined) reply.header("retry-after", String(retry_after_seconds));
  // The gateway has used up its own attempts, and an SDK's would each start another session.
  if (status >= 500 && (session || failure.code === "model_not_configured")) reply.header("x-should-retry", "false");
  reply.code(status).send(errorBody(failure));
}

export function invalidRequest(issues: readonly z.core.$ZodIssue[]): Failure {
  const problems = issues.slice(0, MAX_LISTED_PROBLEMS).map(({ path, message }) => ({
    param: head(path.join("."), MAX_PROBLEM_CHARS) || null,
    message: head(message, MAX_PROBLEM_CHARS),
  }));
  const text = problems.map(({ param, message }) => `${param ? `\`${param}\`` : "The body"}: ${message}`).join("; ");
  return new Failure("invalid_request", text, { param: problems[0]?.param });
}

function explain(error: FastifyError | Failure, bodyLimit: number): Failure {
  if (error instanceof Failure) return error;
  const { statusCode = 500, message }: FastifyError = error;
  if (statusCode === 413) {
    return new Failure(
      "body_too_large",
      `The body is over the limit of ${bodyLimit / 2 ** 20} MiB. Put large files in the repository instead.`,
    );
  }
  if (statusCode === 415)
    return new Failure("unsupported_media_type", "Send JSON, with `Content-Type: application/json`.");
  return statusCode < 500 ? new Failure("invalid_request", message) : failureFrom(error);
}
