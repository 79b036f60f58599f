import type { Signal } from "@preact/signals";
import { ArrowRight, Hand } from "lucide-preact";
import type { VNode } from "preact";
import { rememberedBy } from "../../../src/lib/showing/permission.ts";
import type { Answer, HumanRequest } from "../api/types.ts";
import { Receipts } from "../review/receipts.tsx";
import { linkTo } from "../shell/route.ts";
import { Arguments } from "../timeline/call.tsx";
import { inButtonWords } from "../ui/button-words.ts";
import { Line } from "../ui/controls.tsx";
import { words } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { useAction } from "../ui/state/async.ts";
import { draft } from "../ui/state/drafts.ts";
import { Problem } from "../ui/states.tsx";
import { TextBox } from "../ui/text-box.tsx";
import type { LiveSession } from "./live-session.ts";

type Kind = HumanRequest["kind"];
type Decidable = Exclude<HumanRequest, { kind: "review" }>;

export const TITLES: Record<Kind, string> = {
  question: "Question",
  permission: "Permission",
  plan: "Plan",
  checkpoint: "Checkpoint",
  escalation: "Escalation",
  budget: "Budget",
  tool_call: "A call for the client",
  review: "Ready for review",
};

/** The label of each answer that a kind of request takes. `reply` is words with no decision. */
const ANSWERS: Record<Decidable["kind"], { approve?: string; reply?: string; reject: string }> = {
  question: { reply: "Answer", reject: "Decline" },
  permission: { approve: "Allow once", reject: "Deny" },
  plan: { approve: "Approve the plan", reply: "Have it rewritten", reject: "Reject and stop" },
  checkpoint: { approve: "Approve", reply: "Reply", reject: "Reject" },
  escalation: { approve: "Go on", reject: "Give up" },
  tool_call: { reply: "Give this output", reject: "Give none" },
  budget: { approve: "Raise the limit", reject: "Give up" },
};

export function RequestCard({ live, request }: { live: LiveSession; request: HumanRequest }): VNode {
  const { kind, agent, expires_at } = request;
  return (
    <section class="request" aria-label={TITLES[kind]}>
      <h2>
        <Hand /> {TITLES[kind]}
        {agent && <small>from {agent}</small>}
        {expires_at && (
          <small>expires {new Date(expires_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}</small>
        )}
      </h2>
      {request.kind === "review" ? (
        <ReviewBody live={live} request={request} />
      ) : (
        <>
          <RequestBody request={request} />
          <AnswerForm live={live} request={request} />
        </>
      )}
    </section>
  );
}

function ReviewBody({ live, request }: { live: LiveSession; request: Exclude<HumanRequest, Decidable> }): VNode {
  /** The evidence is of the whole change, which has the withheld files too. */
  async function finish(): Promise<void> {
    const { files } = await live.api.review();
    const paths = files.some(({ withheld }) => withheld) ? files.map(({ path }) => path) : undefined;
    await live.check({ review_id: request.id, paths });
  }
  return (
    <>
      <strong>{request.message.split("\n")[0]}</strong>
      <Receipts checked={request} subject="the whole change" finish={finish} />
      <a class="button primary" href={linkTo(live.id, "changes")}>
        Review the changes <ArrowRight />
      </a>
    </>
  );
}

export function RequestBody({ request }: { request: HumanRequest }): VNode {
  const prompt =
    request.kind === "budget" || request.kind === "escalation" ? inButtonWords(request.prompt) : request.prompt;
  return (
    <>
      <Markdown text={request.kind === "permission" && request.tool_name === "bash" ? "Run this command?" : prompt} />
      {request.kind === "permission" && request.hosts && (
        <p>
          It needs the network, to reach <code>{request.hosts.join(", ")}</code>.
        </p>
      )}
      {"args" in request && <Arguments args={request.args} />}
    </>
  );
}

/** What the user has typed in a request's own box. */
export function answerDraft(sessionId: string, { id }: HumanRequest): Signal<string> {
  return draft(`${sessionId}/${id}`, "");
}

function AnswerForm({ live, request }: { live: LiveSession; request: Decidable }): VNode {
  const text = answerDraft(live.id, request);
  const offered = request.kind === "budget" ? Object.entries(request.extension).map(asTyped) : [];
  const limits = draft(`${live.id}/${request.id}/limits`, offered);
  const { busy, error, run } = useAction();
  const labels = ANSWERS[request.kind];
  const [scope, hosts] = request.kind === "permission" ? [rememberedBy(request), request.hosts] : [];
  const budget = Object.fromEntries(limits.value.map(({ name, typed }) => [name, Number(typed)]));

  const answer = (fields: Answer): void =>
    run(async () => {
      if (Object.values(fields.budget ?? {}).some(Number.isNaN))
        throw new Error("Write each limit as a plain number, such as 1000 or 2.5.");
      await live.decide(live.api.answer(request.id, { ...fields, hosts, text: text.value }));
      text.value = "";
      limits.value = offered;
    });
  const button = (label: string, fields: Answer, primary = false): VNode => (
    <button
      type="button"
      class={primary ? "button primary" : "button"}
      disabled={busy || (!fields.decision && !text.value.trim())}
      onClick={() => answer(fields)}
    >
      {label}
    </button>
  );

  return (
    <>
      {limits.value.map(({ name, typed }, index) => (
        <Line
          key={name}
          label={words(name)}
          value={typed}
          onChange={(value) => {
            limits.value = limits.value.with(index, { name, typed: value });
          }}
        />
      ))}
      {request.kind === "question" || request.kind === "tool_call" ? (
        <TextBox text={text} label="Your answer" onEnter={() => text.value.trim() && answer({})} />
      ) : (
        <TextBox text={text} label="A note for the agent (optional)" />
      )}
      <Problem error={error} />
      <div class="buttons">
        {labels.approve &&
          button(labels.approve, { decision: "approve", ...(request.kind === "budget" && { budget }) }, true)}
        {scope && button("Allow for this session", { decision: "approve", remember: "session" })}
        {labels.reply && button(labels.reply, {}, !labels.approve)}
        {button(labels.reject, { decision: "reject", stop: request.kind === "plan" })}
      </div>
      {scope && (
        <small>
          For this session means every later use of <code>{scope}</code>.
        </small>
      )}
    </>
  );
}

function asTyped([name, limit]: [string, number]): { name: string; typed: string } {
  return { name, typed: String(limit) };
}
