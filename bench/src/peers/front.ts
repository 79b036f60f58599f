import { fastifySSE } from "@fastify/sse";
import Fastify from "fastify";
import { z } from "zod";
import { announce } from "../processes.ts";

export const DATABASE_URL = z.string().parse(process.env.DATABASE_URL);

const bodySchema = z.object({
  session_id: z.string(),
  messages: z.array(z.object({ content: z.string() })).default([]),
  card: z.object({ spec: z.object({ steps: z.array(z.unknown()) }) }).optional(),
});

/** Sends a chunk's `delta` to the client. */
export type Emit = (delta: object) => void;

export interface Peer {
  /** One model turn and its tool call, both stored before it resolves. Only a session's first has a `task`. */
  step(session: string, task: string | undefined, emit: Emit): Promise<void>;
  /** Sets `value` to 0, 1, 2 and so on, storing each, and returns the last. */
  chain(session: string, length: number): Promise<number>;
}

/** Puts a peer behind the same route and libraries as Baton. */
export async function serve(peer: Peer): Promise<void> {
  const api = Fastify();
  await api.register(fastifySSE);
  api.post("/v1/chat/completions", { sse: "manual" }, async (request, reply) => {
    const { session_id, messages, card } = bodySchema.parse(request.body);
    const send = (data: string): Promise<void> => reply.sse.send(data);
    const emit: Emit = (delta) =>
      void send(JSON.stringify({ object: "chat.completion.chunk", session_id, choices: [{ index: 0, delta }] }));
    if (card) emit({ value: await peer.chain(session_id, card.spec.steps.length) });
    else await peer.step(session_id, messages[0]?.content, emit);
    await send("[DONE]");
  });
  await api.listen({ port: 0, host: "127.0.0.1" });
  announce(api.server);
}
