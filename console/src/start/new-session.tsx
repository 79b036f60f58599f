import { ArrowRight } from "lucide-preact";
import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isCard } from "../../../src/lib/showing/is-card.ts";
import { catalogue, startSession } from "../api/client.ts";
import type { CompletionRequest, Workspace } from "../api/types.ts";
import { seesImages } from "../session/models.ts";
import { BackLink } from "../shell/back-link.tsx";
import { go, linkTo, route } from "../shell/route.ts";
import { AttachButton, AttachmentList, Attachments } from "../ui/attachments.tsx";
import { AutoContinue, Choice, Line } from "../ui/controls.tsx";
import { useAction, useResource } from "../ui/state/async.ts";
import { draft, useSending } from "../ui/state/drafts.ts";
import { Loading, Problem } from "../ui/states.tsx";
import { TextBox } from "../ui/text-box.tsx";
import { CardInputs, inputFrom } from "./card-inputs.tsx";
import { loadPrograms, type Program } from "./programs.ts";

const AUTONOMY = [
  { level: undefined, label: "As configured" },
  { level: "A", label: "A: asks about risky plans" },
  { level: "B", label: "B: asks about every plan" },
  { level: "C", label: "C: asks about every step" },
] as const;

const DEFAULTS = { model: "coder", workspace: "default", autonomy: "", user: "", auto: false };

export function NewSession({ onStarted }: { onStarted(): void }): VNode {
  const choices = useResource(() => Promise.all([loadPrograms(), catalogue.workspaces()]));
  // The form is there at once, so that typing can begin while these load.
  const [programs = [], workspaces = []] = choices.value ?? [];
  return (
    <main class="start">
      <BackLink />
      <div>
        <h1>What should be done?</h1>
        <p class="hint">Agents work in a private checkout. Your repository changes only when you approve their diff.</p>
        <Problem error={choices.error} retry={choices.reload} />
        <Form programs={programs} workspaces={workspaces} onStarted={onStarted} />
      </div>
    </main>
  );
}

interface FormProps {
  programs: Program[];
  workspaces: Workspace[];
  onStarted(): void;
}

function Form({ programs, workspaces, onStarted }: FormProps): VNode {
  const settings = draft("settings", DEFAULTS);
  const [task, attachments] = [draft("task", ""), Attachments.of("task")];
  const attempts = draft("attempts", "");
  const { busy, error, run } = useAction();

  const { autonomy, user, auto } = settings.value;
  const program = programs.find(({ id }) => id === settings.value.model) ?? programs[0];
  const workspace = workspaces.find(({ name }) => name === settings.value.workspace) ?? workspaces[0];
  const typed = draft<Record<string, string>>(`inputs/${program?.id}`, {});
  const base = draft(`base/${workspace?.name}`, "");
  const canStart = Boolean(program && (program.inputs ?? task.value.trim()));
  const takesTask = program ? !program.inputs : !isCard(settings.value.model);
  const ids = attachments.ids;
  const sending = useSending("task", [settings.value, task.value, ids, typed.value, attempts.value, base.value]);
  const form = useFocus(program !== undefined);
  const set = (change: Partial<typeof DEFAULTS>): void => {
    settings.value = { ...settings.value, ...change };
  };

  async function start(): Promise<void> {
    if (!program || !canStart) return;
    const content = takesTask ? await attachments.after(task.value, { seesImages: seesImages(program.id) }) : "";
    const request: CompletionRequest = {
      model: program.id,
      workspace: workspace?.name,
      base: (workspace?.git && base.value.trim()) || undefined,
      background: auto,
      ...(program.inputs
        ? { input: inputFrom(program.inputs, typed.value) }
        : { messages: [{ role: "user", content }] }),
      ...(program.kind === "Agents" && { attempts: attemptsFrom(attempts.value) }),
      ...(program.id === "team" && { autonomy: AUTONOMY.find(({ level }) => level === autonomy)?.level }),
      ...(program.id === "assistant" && user && { user }),
    };
    const sessionId = await sending((key) => startSession(request, key));
    if (takesTask) {
      task.value = "";
      attachments.remove(ids);
    } else typed.value = {};
    attempts.value = "";
    onStarted();
    go(linkTo(sessionId));
  }

  return (
    <form
      ref={form}
      tabIndex={-1}
      onSubmit={(event) => {
        event.preventDefault();
        run(start);
      }}
    >
      {takesTask ? (
        <>
          <TextBox
            text={task}
            label="Task"
            placeholder="Fix the failing test…"
            shortcut="/"
            onEnter={() => run(start)}
            onFiles={(files) => attachments.add(files)}
          />
          <AttachmentList attachments={attachments} />
        </>
      ) : program?.inputs ? (
        <CardInputs inputs={program.inputs} typed={typed} />
      ) : (
        <Loading what="the card" />
      )}
      <div class="start-options">
        <div>
          <Choice label="Model" value={program?.id ?? ""} onChange={(model) => set({ model })}>
            {[...Map.groupBy(programs, ({ kind }) => kind)].map(([kind, members]) => (
              <optgroup key={kind} label={kind}>
                {members.map(({ id }) => (
                  <option key={id}>{id}</option>
                ))}
              </optgroup>
            ))}
          </Choice>
          <small>{program?.description}</small>
        </div>
        <div>
          <Choice label="Workspace" value={workspace?.name ?? ""} onChange={(name) => set({ workspace: name })}>
            {workspaces.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </Choice>
          <small>{workspace && describe(workspace)}</small>
        </div>
        {workspace?.git && (
          <div>
            <Line
              label="Start from"
              placeholder="The usual branch"
              value={base.value}
              onChange={(text) => {
                base.value = text;
              }}
            />
            <small>A branch, a tag or a commit</small>
          </div>
        )}
        {program?.kind === "Agents" && (
          <div>
            <Line
              label="Attempts"
              placeholder={String(program.attempts)}
              value={attempts.value}
              onChange={(text) => {
                attempts.value = text;
              }}
            />
            <small>How many to make and compare, or a model for each, such as main,main,fast</small>
          </div>
        )}
        {program?.id === "team" && (
          <Choice label="Autonomy" value={autonomy} onChange={(level) => set({ autonomy: level })}>
            {AUTONOMY.map(({ level = "", label }) => (
              <option key={level} value={level}>
                {label}
              </option>
            ))}
          </Choice>
        )}
        {program?.id === "assistant" && (
          <Line label="User" placeholder="Whose tasks" value={user} onChange={(name) => set({ user: name })} />
        )}
      </div>
      <Problem error={error} />
      <footer>
        <AutoContinue on={auto} onChange={(on) => set({ auto: on })} />
        {takesTask && <AttachButton attachments={attachments} />}
        <button type="submit" class="button primary" disabled={busy || !canStart}>
          Start <ArrowRight />
        </button>
      </footer>
    </form>
  );
}

/** Whoever asks for the form is about to type, and their keys must not act as shortcuts. */
function useFocus(isLoaded: boolean): RefObject<HTMLFormElement | null> {
  const form = useRef<HTMLFormElement>(null);
  const at = route.value;
  useLayoutEffect(() => {
    if (at.page !== "new" || !at.asked || form.current?.querySelector("textarea:focus, select:focus, input:focus"))
      return;
    const first = form.current?.querySelector<HTMLElement>(":scope > textarea, :scope > label > :is(textarea, select)");
    (first ?? form.current)?.focus();
  }, [at, isLoaded]);
  return form;
}

function attemptsFrom(typed: string): number | string[] | undefined {
  const text = typed.trim();
  if (!text) return undefined;
  return Number.isFinite(Number(text)) ? Number(text) : text.split(/[\s,]+/).filter(Boolean);
}

function describe({ reachable, git, path, sandbox, check }: Workspace): string {
  if (!reachable) return "It cannot be reached now.";
  const traits = [
    git ?? path,
    sandbox === "on" ? "sandboxed" : "no sandbox",
    check ? `checked by ${check}` : "no check",
  ];
  return traits.filter(Boolean).join(" · ");
}
