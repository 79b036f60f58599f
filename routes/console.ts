import fastifyStatic from "@fastify/static";
import { shipped } from "../src/lib/runtime/package.ts";
import type { Api } from "./http/api.ts";

const BUILT = shipped("dist/console");

/** The page holds an API key and shows what models wrote, so it may run, load and call nothing but its own files. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types dompurify",
].join("; ");

/** The web console. Its files need no key: all that it shows comes from /v1. */
export async function consoleRoutes(api: Api): Promise<void> {
  api.addHook("onRequest", async (_, reply) => {
    reply.headers({
      "content-security-policy": POLICY,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
    });
  });
  // An asset's name has a hash of its contents. The page, which names them, is checked on every visit.
  await api.register(fastifyStatic, { root: `${BUILT}/assets`, prefix: "/assets/", immutable: true, maxAge: "1y" });
  api.get("/", { schema: { hide: true } }, (_, reply) =>
    reply.sendFile("index.html", BUILT, { immutable: false, maxAge: 0 }),
  );
}
