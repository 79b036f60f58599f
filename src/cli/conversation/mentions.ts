// `@path` in a message. Paths are relative to the repository's root, as the agent's are.

import { isUtf8 } from "node:buffer";
import { readFile, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { extname, relative, resolve } from "node:path";
import { execa } from "execa";
import { LRUCache } from "lru-cache";
import { type Attachment, imageAt, withFile } from "../terminal/attachments.ts";

const MAX_TEXT_BYTES = 100_000;
const MAX_PDF_BYTES = 10_000_000;
const LISTING_MS = 3_000;
const MENTION = /(?<!\S)@(?:"([^"]+)"|(\S+))/g;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;

export interface Message {
  text: string;
  attachments: Attachment[];
  /** What became of each file that it names. */
  notes: string[];
}

export function mentionOf(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}

export class Mentions {
  readonly #root: string;
  readonly #listings = new LRUCache<string, string[]>({ max: 1, ttl: LISTING_MS, fetchMethod: listFiles });

  constructor(root: string) {
    this.#root = root;
  }

  /** Those that git tracks, or would. */
  async files(): Promise<string[]> {
    return (await this.#listings.fetch(this.#root)) ?? [];
  }

  /** A word that names no file stays a word. It gets a note if it looks like a file's name, as `@types/node` does not. */
  async attachedTo(text: string, isTextOnly = false): Promise<Message> {
    const message: Message = { text, attachments: [], notes: [] };
    const seen = new Set<string>();
    for (const [, quoted, bare = ""] of text.matchAll(MENTION)) {
      const word = quoted ?? bare.replace(/[.,;:!?)]+$/, "");
      // A file's name may itself end in a stop or a bracket.
      const whole = quoted || word === bare ? undefined : await this.#fileAt(bare);
      const [name, path] = whole ? [bare, whole] : [word, await this.#fileAt(word)];
      if (seen.has(path ?? name) || !(path || quoted || extname(name))) continue;
      seen.add(path ?? name);
      const obstacle = path ? await this.#attach(message, name, path, isTextOnly) : "there is no such file";
      message.notes.push(obstacle ? `${name} is not attached: ${obstacle}.` : `Attached ${name}.`);
    }
    return message;
  }

  async #fileAt(name: string): Promise<string | undefined> {
    const path = await realpath(resolve(this.#root, name.replace(/^~(?=\/)/, homedir()))).catch(() => undefined);
    return path && (await stat(path)).isFile() ? path : undefined;
  }

  /** Returns why not, if it cannot. Pasted words may name any file, and those that git ignores often hold secrets. */
  async #attach(message: Message, name: string, path: string, isTextOnly: boolean): Promise<string | undefined> {
    const isPdf = /\.pdf$/i.test(name);
    if (isTextOnly && (isPdf || IMAGE.test(name))) return "only text files go with an answer to a choice";
    if (IMAGE.test(name)) return void message.attachments.push(await imageAt(path));
    if (!(await this.files()).includes(relative(this.#root, path)))
      return "it is ignored by git, or outside the repository";
    if ((await stat(path)).size > (isPdf ? MAX_PDF_BYTES : MAX_TEXT_BYTES)) return "it is too large";
    const bytes = await readFile(path);
    if (isPdf)
      message.attachments.push({ type: "file", file: { filename: name, file_data: bytes.toString("base64") } });
    else if (isUtf8(bytes) && !bytes.includes(0)) message.text = withFile(message.text, name, bytes.toString());
    else return "it is not text";
    return undefined;
  }
}

async function listFiles(cwd: string): Promise<string[]> {
  const args = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const { stdout = "" } = await execa("git", args, { cwd, reject: false });
  return [...new Set(stdout.split("\0").filter(Boolean))];
}
