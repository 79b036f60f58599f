import { z } from "zod";
import { newId } from "../ids.ts";
import type { Sql } from "../storage/database.ts";
import { defineTool, type Tool } from "./tool.ts";

const MAX_CHARS = 4_000;
const MAX_FOUND = 10;

export const memorySchema = z.object({
  id: z.string(),
  agent: z.string(),
  text: z.string(),
  created_at: z.iso.datetime(),
});

const args = z.object({
  command: z.enum(["save", "search"]),
  text: z.string().trim().min(1).max(MAX_CHARS).describe("save: one fact that stands alone. search: a few keywords"),
});

export function memoryTool(sql: Sql): Tool {
  return defineTool("memory", args, ({ command, text }) => ({
    command,
    subjects: [command],
    readOnly: command === "search",
    async run({ owner, program }) {
      const storable = text.replaceAll("\0", "");
      return {
        ok: true,
        output: await (command === "save" ? save(sql, owner, program, storable) : search(sql, owner, storable)),
      };
    },
  }));
}

/** Split and folded here, because Postgres keeps a path as one word, and its locale may be plain C. */
function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

// The `russian` configuration stems English words too.
async function save(sql: Sql, owner: string, agent: string, text: string): Promise<string> {
  await sql.query(
    `insert into baton.memories (id, owner, agent, text, words)
     select $1, $2, $3, $4, to_tsvector('russian', $5)
     where not exists (select from baton.memories where owner = $2 and text = $4)`,
    [newId("mem_"), owner, agent, text, wordsIn(text).join(" ")],
  );
  return "Saved.";
}

/** Any of the words is a match, and more of them a better one. */
async function search(sql: Sql, owner: string, text: string): Promise<string> {
  const found = await sql.query<{ text: string; day: string }>(
    `select text, to_char(created_at, 'YYYY-MM-DD') as day
     from baton.memories, websearch_to_tsquery('russian', $2) as wanted
     where owner = $1 and words @@ wanted order by ts_rank(words, wanted) desc, created_at desc limit $3`,
    [owner, wordsIn(text).join(" or "), MAX_FOUND],
  );
  return found.map((memory) => `- ${memory.day}: ${memory.text}`).join("\n") || "Nothing found.";
}

/** Newest first. */
export async function listMemories(
  sql: Sql,
  owner: string,
  after: string | undefined,
  limit: number,
): Promise<{ data: z.infer<typeof memorySchema>[]; has_more: boolean }> {
  const rows = await sql.query<{ id: string; agent: string; text: string; created_at: Date }>(
    `select id, agent, text, created_at from baton.memories
     where owner = $1 and ($2::text is null or (created_at, id) < (select created_at, id from baton.memories where id = $2))
     order by created_at desc, id desc limit $3`,
    [owner, after ?? null, limit + 1],
  );
  const data = rows.slice(0, limit).map((row) => ({ ...row, created_at: row.created_at.toISOString() }));
  return { data, has_more: rows.length > limit };
}

export async function forgetMemory(sql: Sql, owner: string, id: string): Promise<boolean> {
  return (
    (await sql.query("delete from baton.memories where owner = $1 and id = $2 returning id", [owner, id])).length > 0
  );
}
