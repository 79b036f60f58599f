// `file` parts become text, since every model and every wire can take that.

import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { inThread } from "../../lib/runtime/threads.ts";
import { decode } from "../../lib/text.ts";
import type { CompletionRequest } from "./request.ts";

const MAX_FILE_CHARS = 2_000_000;
const MAX_PDFS = 20;
const PDF_MS = 30_000;
const CACHE = { maxSize: 4 * MAX_FILE_CHARS, ttl: 600_000, ttlAutopurge: true };

type Messages = NonNullable<CompletionRequest["messages"]>;
type Part = Exclude<Messages[number]["content"], string | null | undefined>[number];

/** A file's text, or why it has none. */
type Reading = { text: string } | { problem: string };

/** @public The thread calls it by name. */
export async function textOfPdf(bytes: Uint8Array): Promise<string> {
  // Its version is pinned, because later ones need Node 22.
  const { extractText, getDocumentProxy } = await import("unpdf");
  const { text } = await extractText(await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }));
  return text.join("\n\n").slice(0, MAX_FILE_CHARS + 1);
}

const readPdf = inThread("src/protocols/chat/files.ts", textOfPdf, PDF_MS);
/** A chat sends its files again with every message. */
const pdfs = new LRUCache<string, Reading>({ ...CACHE, sizeCalculation: (it) => JSON.stringify(it).length });

/** The messages with each file as a text part. One that cannot be read stays, and gains the `problem`. */
export async function withFilesRead(messages: Messages, owner: string): Promise<Messages> {
  let pdfsLeft = MAX_PDFS;
  async function read(data: string | null | undefined): Promise<Reading> {
    if (!data)
      return { problem: "Baton keeps no uploads and fetches no files, so send the file itself in `file_data`" };
    const bytes = Buffer.from(data.replace(/^data:[^,]{0,200},/, ""), "base64");
    if (!bytes.subarray(0, 1024).includes("%PDF-"))
      return isUtf8(bytes) && !bytes.includes(0)
        ? { text: decode(bytes) }
        : { problem: "it is neither UTF-8 text nor a PDF" };
    if (pdfsLeft-- <= 0) return { problem: `a request may have ${MAX_PDFS} PDFs` };
    const key = `${owner} ${createHash("sha256").update(bytes).digest("hex")}`;
    const reading =
      pdfs.get(key) ??
      (await readPdf(bytes, owner).then(
        (text): Reading => (text.trim() ? { text } : { problem: "the PDF has no text. Send its pages as images" }),
        (): Reading => ({ problem: "the PDF is damaged, locked or too large" }),
      ));
    pdfs.set(key, reading);
    return reading;
  }
  async function asText(part: Part): Promise<Part> {
    if (!part.file) return part;
    const [name, reading] = [
      JSON.stringify((part.file.filename ?? "file").replace(/[<>]/g, "").slice(0, 200)),
      await read(part.file.file_data),
    ];
    if ("text" in reading && reading.text.length <= MAX_FILE_CHARS)
      return { type: "text", text: `<file name=${name}>\n${reading.text}\n</file>` };
    const problem = "problem" in reading ? reading.problem : `it has over ${MAX_FILE_CHARS} characters`;
    return { type: part.type, problem: `The file ${name} cannot be read: ${problem}.` };
  }

  const result = [...messages];
  // The newest first, so that it is an old file that is over the limit.
  for (const [at, message] of [...messages.entries()].reverse()) {
    if (!Array.isArray(message.content) || !message.content.some(({ file }) => file)) continue;
    const content: Part[] = [];
    for (const part of message.content) content.push(await asText(part));
    result[at] = { ...message, content };
  }
  return result;
}
