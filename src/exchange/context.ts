// Frontends send their system text and the user's attachments with every message. A session hears each piece once.

import { createHash } from "node:crypto";
import type { Prompts } from "../lib/prompts.ts";
import type { Content } from "../models/index.ts";
import { type Lease, ROOT, textOf } from "../sessions/index.ts";

const OPENING = /<(source|file)\b[^<>]{0,1000}>/g;
/** A shorter one costs no more than the note that would replace it. */
const MIN_REPEAT_CHARS = 200;

/** A text's attachments, each whole, and the paragraphs around them. */
export function blocksIn(text: string): string[] {
  return piecesOf(text)
    .flatMap((piece) => (piece.body === undefined ? piece.text.split(/\n\s*\n/) : piece.text))
    .map((block) => block.trim())
    .filter(Boolean);
}

/** An attachment has a `body`, by which it is known even when its frontend numbers it anew. */
function piecesOf(text: string): { text: string; body?: string; opening?: string }[] {
  const pieces: ReturnType<typeof piecesOf> = [];
  const unclosed = new Set<string>();
  let at = 0;
  for (const { 0: opening, 1: tag = "", index } of text.matchAll(OPENING)) {
    if (index < at || unclosed.has(tag)) continue;
    const end = text.indexOf(`</${tag}>`, index);
    if (end < 0) unclosed.add(tag);
    else {
      const next = end + tag.length + 3;
      pieces.push(
        { text: text.slice(at, index) },
        { text: text.slice(index, next), body: text.slice(index + opening.length, end), opening },
      );
      at = next;
    }
  }
  return [...pieces, { text: text.slice(at) }];
}

/** What an agent can still read of all that it has been told. */
export class Heard {
  readonly #known = new Set<string>();

  /** A summary replaces Baton's own earlier words, and keeps the user's. */
  static in({ log }: Lease): Heard {
    const [heard, entries] = [new Heard(), log.of(ROOT)];
    const from = log.all("compaction", ROOT).findLast(({ summary }) => summary !== undefined)?.through ?? 0;
    heard.fresh(blocksIn(log.briefOf(ROOT).instructions ?? ""));
    for (const [at, entry] of entries.entries()) {
      if (entry.kind === "input" && (entry.from === "user" || at >= from)) heard.fresh(blocksIn(textOf(entry.content)));
    }
    return heard;
  }

  /** Those of `blocks` that are news. From now on they are not. */
  fresh(blocks: readonly string[]): string[] {
    return blocks.filter((block) => this.#learn(piecesOf(block)[1]?.body ?? block));
  }

  /** `content` with a note in the place of each attachment that is no news. */
  withoutRepeats(content: Content): Content {
    const shorten = (text: string): string =>
      piecesOf(text)
        .map(({ text: whole, body = "", opening }) =>
          body.length < MIN_REPEAT_CHARS || this.#learn(body)
            ? whole
            : `[Sent again, unchanged: ${opening?.slice(1, -1)}]`,
        )
        .join("");
    if (typeof content === "string") return shorten(content);
    return content.map((part) => (part.type === "text" ? { ...part, text: shorten(part.text) } : part));
  }

  #learn(text: string): boolean {
    return this.#known.size < this.#known.add(text).size;
  }
}

/** Tells the session what is new in a command's context, and gives its message without what the session has had. */
export function hearContext(prompts: Prompts, lease: Lease, context: string[], words: Content): Content {
  if (context.length === 0 && piecesOf(textOf(words)).length === 1) return words;
  const heard = Heard.in(lease);
  const news = new Set([...heard.fresh(context), ...restored(lease, context)]);
  const blocks = context.filter((block) => news.delete(block));
  if (blocks[0])
    lease.add({ kind: "input", from: "baton", content: prompts.render("session/context", { blocks }), quiet: true });
  return heard.withoutRepeats(words);
}

/** Instructions that were not among the last request's. They may have been heard before, and overruled since. */
function restored(lease: Lease, context: string[]): string[] {
  const plain = (blocks: string[]): string[] => blocks.filter((block) => piecesOf(block).length === 1);
  const digest = (block: string): string => createHash("sha256").update(block).digest("base64url").slice(0, 12);
  const last = lease.log.all("instructed", ROOT).at(-1);
  const before = new Set(last?.digests ?? plain(blocksIn(lease.log.briefOf(ROOT).instructions ?? "")).map(digest));
  const digests = new Set(plain(context).map(digest));
  const added = plain(context).filter((block) => !before.has(digest(block)));
  if (added.length > 0 || (digests.size > 0 && digests.size !== before.size))
    lease.add({ kind: "instructed", digests: [...digests] });
  return added;
}
