import { z } from "zod";
import { defineTool } from "./tool.ts";

export const askUser = defineTool("ask_user", z.object({ question: z.string().trim().min(1) }), ({ question }) => ({
  subjects: [question],
  async await(step, key) {
    const answer = step.ask(key, { kind: "question", prompt: question });
    return answer && { ok: true, output: answer.text ?? "No answer was given. Use your own judgement." };
  },
}));
