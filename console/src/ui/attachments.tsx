import { type Signal, signal } from "@preact/signals";
import { FileText, Image, Paperclip, X } from "lucide-preact";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Content } from "../api/types.ts";
import { messageOf } from "./state/async.ts";
import { draftName, randomId } from "./state/drafts.ts";
import { Problem } from "./states.tsx";

/** As base64, this much still fits in a request. */
const MAX_MEGABYTES = 10;
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;

interface Attachment {
  id: string;
  file: File;
}

const byDraft = new Map<string, Attachments>();

/** The images and files that go with a draft. They are too large for storage, so they last as long as the page. */
export class Attachments {
  readonly all: Signal<readonly Attachment[]> = signal([]);
  readonly error = signal<string>();

  static of(name: string): Attachments {
    const attachments = byDraft.get(draftName(name)) ?? new Attachments();
    byDraft.set(draftName(name), attachments);
    return attachments;
  }

  get ids(): string[] {
    return this.all.value.map(({ id }) => id);
  }

  add(files: Iterable<File>): void {
    const all = [...this.all.peek(), ...[...files].map((file) => ({ id: randomId(), file }))];
    const fits = all.reduce((bytes, { file }) => bytes + file.size, 0) <= MAX_MEGABYTES * 2 ** 20;
    this.error.value = fits ? undefined : `A message takes ${MAX_MEGABYTES} MB of files. Put more in the repository.`;
    if (fits) this.all.value = all;
  }

  remove(ids: string[]): void {
    this.error.value = undefined;
    this.all.value = this.all.peek().filter(({ id }) => !ids.includes(id));
  }

  /** The message that they make with `text`. Throws if it has an image for a program that would not see it. */
  async after(text: string, { seesImages }: { seesImages: boolean }): Promise<Content> {
    const files = this.all.peek().map(({ file }) => file);
    if (files.length === 0) return text;
    if (!seesImages && files.some(({ type }) => IMAGE.test(type)))
      throw new Error("Only an agent can look at an image. Remove it, or describe it in words.");
    return [...(text.trim() ? [{ type: "text", text }] : []), ...(await Promise.all(files.map(partOf)))];
  }
}

async function partOf(file: File): Promise<Exclude<Content, string>[number]> {
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. ${messageOf(reader.error)}`));
    reader.readAsDataURL(file);
  });
  return IMAGE.test(file.type)
    ? { type: "image_url", image_url: { url } }
    : { type: "file", file: { filename: file.name, file_data: url } };
}

export function AttachmentList({ attachments }: { attachments: Attachments }): VNode {
  const all = attachments.all.value;
  return (
    <>
      <Problem error={attachments.error.value} />
      {all.length > 0 && (
        <ul class="attachments" aria-label="Attachments">
          {all.map(({ id, file: { name, type } }) => (
            <li key={id}>
              {IMAGE.test(type) ? <Image /> : <FileText />} <span class="truncated">{name}</span>
              <button
                type="button"
                class="button quiet icon"
                title={`Remove ${name}`}
                onClick={() => attachments.remove([id])}
              >
                <X />
              </button>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

export function AttachButton({ attachments }: { attachments: Attachments }): VNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          attachments.add(currentTarget.files ?? []);
          currentTarget.value = "";
        }}
      />
      <button
        type="button"
        class="button quiet icon"
        title="Attach images or files"
        onClick={() => picker.current?.click()}
      >
        <Paperclip />
      </button>
    </>
  );
}
