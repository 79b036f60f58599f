import { ArrowUp } from "lucide-preact";
import type { VNode } from "preact";
import type { Process, Session } from "../api/types.ts";
import { AttachButton, AttachmentList, Attachments } from "../ui/attachments.tsx";
import { useAction } from "../ui/state/async.ts";
import { draft, useSending } from "../ui/state/drafts.ts";
import { Problem } from "../ui/states.tsx";
import { isFinished, isWorking } from "../ui/status.tsx";
import { TextBox } from "../ui/text-box.tsx";
import type { SessionProps } from "./live-session.ts";
import { seesImages } from "./models.ts";

/** As a message, this would close the request, and do the opposite of what it may seem to. */
const BARE_DECISION = /^\s*(approve|reject)[\p{P}\s]*$/iu;

/** `card` is the process of a card that has ended. */
export function Composer({ live, session, card }: SessionProps & { card?: Process }): VNode {
  const name = `${session.id}/message`;
  const [text, attachments] = [draft(name, ""), Attachments.of(name)];
  const [words, ids] = [text.value, attachments.ids];
  const sending = useSending(name, [words, ids]);
  const { busy, error, run } = useAction();
  const canSend = !busy && (words.trim() !== "" || ids.length > 0);
  const pending = isWorking(session) ? null : session.pending;

  async function send(): Promise<void> {
    if (!canSend) return;
    if (pending && pending.kind !== "question" && BARE_DECISION.test(words))
      throw new Error("A message decides nothing. Use the request's own buttons.");
    const content = await attachments.after(words, { seesImages: seesImages(session.model) });
    await sending((key) => live.say(content, key, pending?.id));
    // What was typed meanwhile is the start of the next message.
    if (text.value.startsWith(words)) text.value = text.value.slice(words.length);
    attachments.remove(ids);
  }

  return (
    <div class="composer">
      <Problem error={error} />
      <AttachmentList attachments={attachments} />
      <div>
        <TextBox
          text={text}
          label="Message"
          placeholder={promptFor(session, card)}
          shortcut="/"
          onEnter={() => run(send)}
          onFiles={(files) => attachments.add(files)}
        />
        <span>
          <AttachButton attachments={attachments} />
          <button type="button" class="button primary icon" title="Send" disabled={!canSend} onClick={() => run(send)}>
            <ArrowUp />
          </button>
        </span>
      </div>
    </div>
  );
}

/** Says what a message would do now. */
function promptFor(session: Session, card?: Process): string {
  if (isWorking(session)) return "Steer it; this is read after the step under way…";
  if (session.pending?.kind === "review") return "Ask for more; the changes are kept…";
  if (session.pending?.kind === "question") return "Answer the question…";
  if (session.pending?.kind === "permission") return "Deny it, and say what to do instead…";
  if (session.pending) return "Say what to do instead…";
  if (card) return card.retryable ? "Retry, with advice for its agents…" : "Reopen the review of any changes left…";
  return isFinished(session) ? "Give the next task…" : "Steer the next step…";
}
