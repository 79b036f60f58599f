import { consoleLink } from "../../lib/showing/console-link.ts";
import { oneLine } from "../../lib/text.ts";
import type { Lease } from "../lease/lease.ts";
import { notice } from "../log/entries.ts";
import type { Services } from "../services.ts";

const MAX_PROMPT_CHARS = 300;

/** Tells people of the open requests that they have not heard of. A crash may have one told twice, and none not at all. */
export async function notifyPeople({ notifiers, settings }: Services, lease: Lease): Promise<void> {
  for (const { request, notification } of [...lease.state.requests]) {
    const wanted = notifiers.filter(({ kinds }) => kinds.includes(request.kind));
    if (!notification || wanted.length === 0 || lease.signal.aborted) continue;
    const [session, { id, kind, prompt, expires_at }] = [lease.row.id, request];
    const { subject = `A request is open (${kind}): ${lease.state.title}`, lines: own } = notification;
    const deadline = expires_at ? [`With no answer by ${expires_at}, it is rejected.`] : [];
    const lines = [...(own ?? [oneLine(prompt, MAX_PROMPT_CHARS)]), `Session: ${session}`, ...deadline];
    const link = settings.publicUrl && consoleLink(settings.publicUrl, session, kind === "review" ? "changes" : "chat");
    await lease.stored();
    const sent = wanted.map(({ send }) =>
      send({ id: `${session}/${id}`, session, subject, lines, link }, lease.signal),
    );
    const failures = (await Promise.all(sent)).flat().map((message) => notice("notification_failed", message));
    if (!lease.signal.aborted) lease.add({ kind: "notified", requestId: id }, ...failures);
  }
}
