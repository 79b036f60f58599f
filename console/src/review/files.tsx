import { TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { fileLabel } from "../../../src/lib/showing/inert.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { count } from "../ui/format.ts";
import { Path } from "../ui/path.tsx";
import { Warning } from "../ui/states.tsx";
import type { ChangedFile, Flag, Row } from "./diff.ts";
import { DiffBlock, isAt } from "./diff-block.tsx";
import type { ReviewDraft } from "./draft.ts";

const ROWS_PER_BLOCK = 100;
const TONES = { added: "good", deleted: "bad", modified: "plain", renamed: "plain" };

export function Counts({ additions, deletions }: Pick<ChangedFile, "additions" | "deletions">): VNode {
  return (
    <span class="counts">
      <span data-tone="good">+{additions}</span> <span data-tone="bad">−{deletions}</span>
    </span>
  );
}

export function Total({ files }: { files: ChangedFile[] }): VNode {
  const total = (of: "additions" | "deletions"): number => files.reduce((sum, file) => sum + file[of], 0);
  return (
    <>
      {count(files.length, "file")} <Counts additions={total("additions")} deletions={total("deletions")} />
    </>
  );
}

interface FileListProps {
  files: ChangedFile[];
  flags: Flag[];
  draft: ReviewDraft | undefined;
}

export function FileList({ files, flags, draft }: FileListProps): VNode {
  return (
    <ul class="file-list">
      {files.map((file) => (
        <li key={file.path}>
          {draft && (
            <input
              type="checkbox"
              aria-label={`Include ${file.path}`}
              checked={draft.tickOf(file) === true}
              indeterminate={Array.isArray(draft.tickOf(file))}
              onChange={() => draft.toggle(file)}
            />
          )}
          <button type="button" onClick={() => document.getElementById(anchorOf(file))?.scrollIntoView()}>
            <Path text={fileLabel({ path: file.path })} />
          </button>
          {flagsOf(file, flags)[0] && <TriangleAlert data-tone="attention" aria-label="Flagged" />}
          {file.withheld && <small data-tone="attention">withheld</small>}
          <Counts {...file} />
        </li>
      ))}
    </ul>
  );
}

interface FileDiffProps {
  /** For the list of files to scroll to. */
  id?: string;
  file: ChangedFile;
  /** Absent if the diff leaves the file out. */
  rows: Row[] | undefined;
  /** Of the whole review. */
  flags?: Flag[];
  draft?: ReviewDraft;
  eager: boolean;
  openByDefault?: boolean;
}

export function FileDiff({ id, file, rows, flags = [], draft, eager, openByDefault = true }: FileDiffProps): VNode {
  const blocks = useMemo(() => Map.groupBy(rows ?? [], (_, index) => Math.floor(index / ROWS_PER_BLOCK)), [rows]);
  const own = flagsOf(file, flags);
  const unplaced = own.filter((flag) => !rows?.some((row) => isAt(flag, row)));
  const summary = (
    <>
      <code>{fileLabel(file)}</code>
      <span class="tag" data-tone={TONES[file.status]}>
        {file.status}
      </span>
      <Counts {...file} />
    </>
  );
  return (
    <section id={id} aria-label={file.path}>
      <Disclosure class="file" summary={summary} openByDefault={openByDefault}>
        {() => (
          <>
            {file.warning && <Warning text={file.warning} />}
            {unplaced.map(({ message }) => (
              <Warning key={message} text={message} />
            ))}
            {[...blocks].map(([index, block]) => (
              <DiffBlock key={index} file={file} rows={block} flags={own} draft={draft} eager={eager} />
            ))}
            {blocks.size === 0 && <p class="hint">{whyBlank(file, rows)}</p>}
          </>
        )}
      </Disclosure>
    </section>
  );
}

function flagsOf(file: ChangedFile, flags: Flag[]): Flag[] {
  return flags.filter(({ path }) => path === file.path || path === file.old_path);
}

function whyBlank({ binary }: ChangedFile, rows: Row[] | undefined): string {
  if (binary) return "A binary file.";
  return rows ? "No lines changed." : "The diff leaves this file out.";
}

export function anchorOf({ path }: ChangedFile): string {
  return `file-${encodeURIComponent(path)}`;
}
