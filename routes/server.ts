import cors from "@fastify/cors";
import { fastifySSE } from "@fastify/sse";
import swagger from "@fastify/swagger";
import Fastify, { type FastifyBaseLogger } from "fastify";
import {
  jsonSchemaTransform,
  jsonSchemaTransformObject,
  serializerCompiler,
  type ZodTypeProvider,
} from "fastify-type-provider-zod";
import type { ApiKey } from "../src/config/keys.ts";
import { Failure } from "../src/lib/failure.ts";
import { wellFormedJson } from "../src/lib/json.ts";
import { VERSION } from "../src/lib/runtime/package.ts";
import type { AgentFile } from "../src/programs/agent/format.ts";
import type { Cards } from "../src/programs/cards/open.ts";
import type { Forges } from "../src/protocols/forge/forges.ts";
import { type Sessions, switchedOff, type Upkeep } from "../src/sessions/index.ts";
import type { Shared } from "../src/storage/shared.ts";
import type { PermissionRule } from "../src/tools/index.ts";
import { agentRoutes } from "./agents.ts";
import { cardRoutes } from "./cards.ts";
import { completionRoutes } from "./completions.ts";
import { consoleRoutes } from "./console.ts";
import { forgeRoutes } from "./forge.ts";
import { gcRoutes } from "./gc.ts";
import { healthRoutes } from "./health.ts";
import type { Api } from "./http/api.ts";
import { MAX_BODY_BYTES } from "./http/body.ts";
import { sendError } from "./http/errors.ts";
import { authenticator, checkOrigin } from "./http/guards.ts";
import { takeBodies } from "./http/intake.ts";
import { doorkeeper, rateLimiter } from "./http/limits.ts";
import { killSwitchRoutes } from "./kill-switch.ts";
import { modelRoutes } from "./models.ts";
import { responseRoutes } from "./responses.ts";
import { artifactRoutes } from "./session/artifacts.ts";
import { attemptRoutes } from "./session/attempts.ts";
import { eventRoutes } from "./session/events.ts";
import { reviewRoutes } from "./session/review.ts";
import { sessionRoutes } from "./session/sessions.ts";
import { taskRoutes } from "./tasks.ts";
import { templateRoutes } from "./templates.ts";
import { workspaceRoutes } from "./workspaces.ts";

const HEARTBEAT_MS = 10_000;
const MAX_PARAM_CHARS = 400;

export interface ServerParts {
  sessions: Sessions;
  upkeep: Upkeep;
  agents: readonly AgentFile[];
  cards: Cards;
  forges: Forges;
  shared: Shared;
  keys: readonly ApiKey[];
  permissions: readonly PermissionRule[];
  corsOrigins: string[];
  /** Aborted when the server is about to stop. */
  closing: AbortSignal;
}

/** Probes and metrics alone, for a process that serves no clients. */
export function buildProbes(sessions: Sessions): Api {
  const api = bareServer(sessions, "This is a worker, with only /healthz, /readyz and /metrics.");
  healthRoutes(api, sessions);
  return api;
}

function bareServer(sessions: Sessions, directions: string): Api {
  const loggerInstance: FastifyBaseLogger = sessions.services.logger;
  const api = Fastify({
    loggerInstance,
    bodyLimit: MAX_BODY_BYTES,
    routerOptions: { ignoreTrailingSlash: true, ignoreDuplicateSlashes: true, maxParamLength: MAX_PARAM_CHARS },
    forceCloseConnections: true,
    frameworkErrors: sendError,
  }).withTypeProvider<ZodTypeProvider>();
  api.setSerializerCompiler(serializerCompiler);
  api.setErrorHandler(sendError);
  api.setNotFoundHandler(({ method, url }) => {
    throw new Failure("not_found", `There is no route ${method} ${url}. ${directions}`);
  });
  return api;
}

/** The HTTP server, built and not yet listening. */
export async function buildServer(parts: ServerParts): Promise<Api> {
  const { sessions, corsOrigins } = parts;
  const api = bareServer(sessions, "The API is under /v1; see /openapi.yaml.");
  takeBodies(api, sessions.services);
  // Half a character can also come from a card, a tool or an older log, and would spoil a whole list for its reader.
  api.addHook("onSend", async (_, reply, payload) => {
    const isJson = `${reply.getHeader("content-type")}`.startsWith("application/json");
    return isJson && typeof payload === "string" ? wellFormedJson(payload) : payload;
  });
  api.addHook("onRequest", async (request) => checkOrigin(request, corsOrigins));
  await api.register(cors, {
    origin: corsOrigins,
    methods: ["GET", "POST", "DELETE"],
    exposedHeaders: ["X-Session-Id", "Retry-After"],
  });
  await api.register(fastifySSE, { heartbeatInterval: HEARTBEAT_MS });
  await api.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Baton", version: VERSION, description: "A team of AI agents behind the OpenAI chat API." },
      components: { securitySchemes: { key: { type: "http", scheme: "bearer" } } },
      security: [{ key: [] }],
    },
    transform: jsonSchemaTransform,
    transformObject(document) {
      const spec = jsonSchemaTransformObject(document);
      if (!("components" in spec) || !spec.components?.schemas) return spec;
      // Otherwise they stand in the order in which their modules happened to load.
      const schemas = Object.entries(spec.components.schemas).sort(([a], [b]) => a.localeCompare(b, "en"));
      Object.assign(spec.components, { schemas: Object.fromEntries(schemas) });
      return spec;
    },
  });

  healthRoutes(api, sessions);
  api.get("/openapi.yaml", { schema: { hide: true } }, (_, reply) =>
    reply.type("application/yaml").send(api.swagger({ yaml: true })),
  );
  await api.register(consoleRoutes);
  await api.register(forgeRoutes, { forges: parts.forges });
  await api.register(keyedRoutes, { prefix: "/v1", parts });
  return api;
}

async function keyedRoutes(
  api: Api,
  { parts: { sessions, upkeep, agents, cards, shared, keys, permissions, closing } }: { parts: ServerParts },
): Promise<void> {
  const authenticate = authenticator(keys);
  const countRequest = rateLimiter(keys, shared);
  const letIn = doorkeeper();
  api.decorateRequest("caller");
  api.addHook("onRequest", async (request, reply) => {
    request.caller = authenticate(request);
    letIn(request.caller, reply);
    await sessions.services.takeTurn(request.caller.name);
    if (request.routeOptions.config.stopsWork) return;
    await countRequest(request.caller.name);
    // Any mode refuses completions. An emergency refuses every change, approvals included.
    const changes =
      request.method !== "GET" && !["/v1/chat/completions", "/v1/responses"].includes(request.routeOptions.url ?? "");
    if (changes && (await sessions.killSwitch.read(request.caller)).mode === "emergency")
      throw switchedOff("emergency");
  });
  completionRoutes(api, sessions);
  responseRoutes(api, sessions, closing);
  modelRoutes(api, sessions.services.programs);
  sessionRoutes(api, sessions);
  eventRoutes(api, sessions, closing);
  reviewRoutes(api, sessions);
  attemptRoutes(api, sessions);
  artifactRoutes(api, sessions);
  agentRoutes(api, agents, sessions.services.database);
  cardRoutes(api, cards, sessions);
  templateRoutes(api, sessions);
  taskRoutes(api, sessions.services.database);
  workspaceRoutes(api, sessions.services, permissions);
  killSwitchRoutes(api, sessions);
  gcRoutes(api, upkeep);
}
