import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import { z } from "zod";
import { errorSchema } from "../../src/protocols/chat/errors.ts";
import { type Caller, sessionIdSchema } from "../../src/sessions/index.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** Set on every request under /v1. */
    caller: Caller;
  }
  interface FastifyContextConfig {
    stopsWork?: boolean;
  }
}

export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/** For routes that stop work, which neither a rate limit nor an emergency may refuse. */
export const STOPS_WORK = { config: { stopsWork: true } };

export const sessionParams = z.object({ id: sessionIdSchema });

export function responses<Schema extends z.ZodType>(ok: Schema): { 200: Schema; default: typeof errorSchema } {
  return { 200: ok, default: errorSchema };
}

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ data: z.ZodArray<Item>; has_more: z.ZodBoolean }> {
  return z.object({ data: z.array(item), has_more: z.boolean() });
}
