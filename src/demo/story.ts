import { styleText } from "node:util";
import OpenAI from "openai";
import { z } from "zod";
import { reviewSchema } from "../sessions/review-view.ts";
import { type SessionView, sessionSchema } from "../sessions/view.ts";
import { OBJECTION, TASK } from "./script.ts";

/** What Baton adds to a chunk. */
const chunkSchema = z.object({
  choices: z.array(
    z.object({
      delta: z.object({
        content: z.string().optional(),
        reasoning_content: z.string().optional(),
        reasoning: z.object({ type: z.string() }).optional(),
      }),
    }),
  ),
  session: sessionSchema.optional(),
});

const DIFF_COLOURS = { "+": "green", "-": "red", "@": "cyan" } as const;

export function heading(text: string): void {
  console.log(`\n${styleText("bold", text)}`);
}

/** Plays the user, with the stock `openai` client and nothing but the public API. */
export async function tellStory(origin: string, apiKey: string, workspace: string): Promise<void> {
  const client = new OpenAI({ baseURL: `${origin}/v1`, apiKey });

  heading(`You: ${TASK}`);
  let session = await runUntilReview(
    client,
    await step(client, { workspace, messages: [{ role: "user", content: TASK }] }),
  );
  const route = `/sessions/${session.id}/review`;
  await showReview(client, route);

  heading(`You reject it: ${OBJECTION}`);
  await client.post(`${route}/reject`, { body: { feedback: OBJECTION } });
  session = await runUntilReview(client, await step(client, { session_id: session.id }));
  await showReview(client, route);

  heading("You approve it");
  await client.post(`${route}/approve`, { body: { review_id: session.pending?.id, require_verified: true } });
}

async function runUntilReview(client: OpenAI, from: SessionView): Promise<SessionView> {
  let session = from;
  while (session.status === "ready" || session.pending?.kind === "permission") {
    if (session.pending) {
      heading("There is no sandbox here, so Baton asked first. You allow commands for this session");
      const body = { request_id: session.pending.id, decision: "approve", remember: "session" };
      await client.post(`/sessions/${session.id}/answer`, { body });
    }
    session = await step(client, { session_id: session.id });
  }
  return session;
}

/** One request, which is one step. */
async function step(client: OpenAI, fields: object): Promise<SessionView> {
  let [session, text]: [SessionView | undefined, string] = [undefined, ""];
  for await (const raw of await client.chat.completions.create({
    model: "coder",
    messages: [],
    ...fields,
    stream: true,
  })) {
    const chunk = chunkSchema.parse(raw);
    const { content, reasoning, reasoning_content = "" } = chunk.choices[0]?.delta ?? {};
    if (reasoning?.type !== "tool_output") text += content ? `\n${content}` : reasoning_content;
    session = chunk.session ?? session;
  }
  if (!session) throw new Error("the stream ended without a session");
  console.log(styleText("dim", `\n  step ${session.step} → ${session.status}`));
  for (const line of text.replaceAll("**", "").split("\n").filter(Boolean)) console.log(`    ${line}`);
  return session;
}

async function showReview(client: OpenAI, route: string): Promise<void> {
  const { message, diff, checks, verified } = reviewSchema.parse(await client.get(route));
  heading(`Review: ${message}`);
  for (const line of diff.trimEnd().split("\n")) {
    const colour = Object.entries(DIFF_COLOURS).find(([sign]) => line.startsWith(sign))?.[1];
    console.log(`    ${colour ? styleText(colour, line) : line}`);
  }
  console.log(
    `\n    ${checks.map(({ command, exit_code }) => `${command} exited ${exit_code}`).join("; ")}; verified: ${verified}`,
  );
}
