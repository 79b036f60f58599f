import { Bell, BellOff } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { oneLine } from "../../../src/lib/text.ts";
import type { HumanRequest, Session } from "../api/types.ts";
import { TITLES } from "../session/request-card.tsx";
import { useAction } from "../ui/state/async.ts";
import { stored } from "../ui/state/stored.ts";
import { Problem } from "../ui/states.tsx";
import { go, linkTo, route } from "./route.ts";

const MAX_BODY_CHARS = 160;
const REFUSED =
  "The browser does not let this page notify you. Allow that in its site settings, which takes HTTPS or localhost.";

/** The switch for the browser's notifications. While it is on, each request that opens raises one. */
export function Alerts({ waiting }: { waiting: Session[] | undefined }): VNode {
  const wanted = stored("alerts", false);
  const on = wanted.value && "Notification" in window && Notification.permission === "granted";
  const { error, run } = useAction();
  /** By request. Those that were open when the page loaded are no news, and have none. */
  const known = useRef<Map<string, Notification | undefined>>(undefined);

  useEffect(() => {
    if (!waiting) return;
    const before = known.current;
    const open = waiting.flatMap((session) => session.requests.map((request) => ({ session, request })));
    known.current = new Map(
      open.map(({ session, request }) => {
        const isNews = on && before?.has(request.id) === false;
        return [request.id, isNews ? tell(session, request) : before?.get(request.id)];
      }),
    );
    for (const [id, notification] of before ?? []) if (!known.current.has(id)) notification?.close();
  }, [waiting]);

  async function toggle(): Promise<void> {
    const isAllowed = on || ("Notification" in window && (await Notification.requestPermission()) === "granted");
    if (!isAllowed) throw new Error(REFUSED);
    wanted.value = !on;
  }

  return (
    <>
      <Problem error={error} />
      <button
        type="button"
        class="button quiet icon"
        title="Notify me when a session needs me"
        aria-pressed={on}
        onClick={() => run(toggle)}
      >
        {on ? <Bell data-tone="busy" /> : <BellOff />}
      </button>
    </>
  );
}

function tell({ id, title, model }: Session, request: HumanRequest): Notification | undefined {
  const at = route.peek();
  const isInView = document.hasFocus() && at.page === "session" && at.id === id;
  if (isInView || request.kind === "tool_call") return undefined;
  const isReview = request.kind === "review";
  const body = oneLine(`${TITLES[request.kind]}: ${isReview ? request.message : request.prompt}`, MAX_BODY_CHARS);
  try {
    // With one tag, all open tabs raise one notification between them.
    const notification = new Notification(title || model, { body, tag: request.id });
    notification.addEventListener("click", () => {
      window.focus();
      go(linkTo(id, isReview ? "changes" : "chat"));
      notification.close();
    });
    return notification;
  } catch {
    // Phones let only a service worker notify.
    return undefined;
  }
}
