import { z } from "zod";
import { isObject } from "../../lib/json.ts";
import { code } from "../../lib/showing/markdown.ts";
import { oneLine, wordsIn } from "../../lib/text.ts";
import { type Access, defineTool, type Plan, type Tool } from "../../tools/index.ts";
import { dueAfter, type Moment, type Now, resolveMoment } from "./dates.ts";
import { type Call, factAsJson, type Proposal, type TaskFact } from "./grounding/facts.ts";
import { type Change, type Status, statusSchema, type Task, type Tasks } from "./tasks.ts";

const MAX_TITLE_CHARS = 500;
const USER_ARGUMENT = "user_id";
/** Removes a date or a time. Null cannot, since models send that for what they mean to leave out. */
const NONE = "none";

const STATUS_WORDS = new Map([
  ["done", "completed"],
  ["canceled", "cancelled"],
  ["open", "active"],
  ["pending", "active"],
]);

function spelled<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.infer<Schema>> {
  const respell = (word: string): string => STATUS_WORDS.get(word) ?? word;
  return z.preprocess((value) => (typeof value === "string" ? respell(value.trim().toLowerCase()) : value), schema);
}

const line = z
  .string()
  .max(MAX_TITLE_CHARS)
  .transform((text) => oneLine(text.replace(/\p{Cc}/gu, " "), MAX_TITLE_CHARS))
  .refine((text) => text !== "", "expected some words");
const anyStatus = spelled(z.enum([...statusSchema.options, "all"]));
const taskId = z.preprocess(
  (id) => (typeof id === "string" ? Number(id.replace(/^[#№]/, "")) : id),
  z.int().positive(),
);

const aboutTask = z.object({ task_id: taskId });
const statusChange = aboutTask.extend({ status: spelled(statusSchema) });

function only(status: Status | "all"): Status | undefined {
  return status === "all" ? undefined : status;
}

/** The arguments that hold dates, whose words are read as of `now`. */
function argumentsAt(now: Now) {
  const moment = (form: string, ...needs: (keyof Moment)[]) =>
    z
      .string()
      .trim()
      .max(MAX_TITLE_CHARS)
      .describe(form)
      .transform((words, context): Moment => {
        if (words === "") return {};
        if (words.toLowerCase() === NONE) return { date: null, time: null };
        const found = resolveMoment(words, now) ?? {};
        if (!needs.some((part) => found[part])) context.addIssue(`expected ${form}`);
        return found;
      })
      .optional();
  const day = moment("YYYY-MM-DD", "date");
  const due = { due_date: moment("YYYY-MM-DD", "date", "time"), due_time: moment("HH:MM, on a 24-hour clock", "time") };
  const newTitle = z.preprocess((title) => (title === "" ? undefined : title), line.optional()).optional();
  return {
    creation: z.object({ title: line, ...due }),
    edit: aboutTask
      .extend({ title: newTitle, ...due })
      .refine((it) => it.title || momentIn(it), "expected a `title`, a `due_date` or a `due_time`"),
    listing: z.object({ status: anyStatus.default("active"), due_from: day, due_by: day }),
  };
}

type Dated = { due_date?: Moment; due_time?: Moment };

/** A time may also come as a part of `due_date`. Undefined if neither argument says anything. */
function momentIn({ due_date, due_time }: Dated): Moment | undefined {
  const [date, time] = [due_date?.date, due_time?.time === undefined ? due_date?.time : due_time.time];
  return date === undefined && time === undefined ? undefined : { date, time };
}

function editOf(args: Dated & { title?: string }, now: Now, before: Task | undefined): Change {
  const moment = momentIn(args);
  return { title: args.title, due: moment && dueAfter(moment, now, before) };
}

/** The task tools for one call of one user. However often it is run, a call creates one task under its `key`. */
export function taskTools(tasks: Tasks, now: Now, key: string): Tool[] {
  const { creation, edit, listing } = argumentsAt(now);
  return [
    taskTool("create_task", "write", creation, (args) =>
      establishing([args.title], async () => {
        const task = await tasks.create(key, args.title, dueAfter(momentIn(args) ?? {}, now));
        return { kind: "created", task };
      }),
    ),
    taskTool("get_user_tasks", "read", listing, (args) =>
      establishing([args.status], async () => {
        const [due_from, due_by] = [args.due_from?.date ?? undefined, args.due_by?.date ?? undefined];
        const status = only(args.status);
        return {
          kind: "listed",
          status,
          due_from,
          due_by,
          ...(await tasks.find({ status, dueFrom: due_from, dueBy: due_by })),
        };
      }),
    ),
    taskTool("update_task_status", "write", statusChange, ({ task_id: id, status }) =>
      establishing([`#${id} ${status}`], async () => {
        const task = await tasks.update(id, { status });
        return task ? { kind: "updated", task } : { kind: "missing", id };
      }),
    ),
    taskTool("update_task", "write", edit, ({ task_id: id, ...args }) =>
      establishing([`#${id}`, ...(args.title ? [args.title] : [])], async () => {
        const before = await tasks.get(id);
        const task = await tasks.update(id, editOf(args, now, before));
        if (!task) return { kind: "missing", id };
        return { kind: "updated", task, old_title: before?.title === task.title ? undefined : before?.title };
      }),
    ),
    taskTool("search_tasks", "read", z.object({ query: line, status: anyStatus.default("all") }), ({ query, status }) =>
      establishing([query], () => search(tasks, query, only(status))),
    ),
  ];
}

/** No title has every word of "the task about milk", so any one of them will then do. The result names the query that found it. */
async function search(tasks: Tasks, query: string, status: Status | undefined): Promise<TaskFact> {
  const exact = await tasks.find({ query, status });
  const words = wordsIn(query).filter((word) => word !== "or");
  const wider = words.join(" or ");
  const loose = exact.total === 0 && words.length > 1 ? await tasks.find({ query: wider, status }) : undefined;
  return loose?.total ? { kind: "found", query: wider, status, ...loose } : { kind: "found", query, status, ...exact };
}

/** The task that a call would change. */
export function taskIdIn({ tool, args }: Call): number | undefined {
  return tool === "update_task" || tool === "update_task_status" ? aboutTask.safeParse(args).data?.task_id : undefined;
}

/** A task's id means nothing to the user who is to read of its change, so its title is looked up. */
export async function proposalOf(call: Call, tasks: Tasks, now: Now): Promise<Proposal> {
  const { creation, edit } = argumentsAt(now);
  const { tool, args } = call;
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
  const added = tool === "create_task" && creation.safeParse(given).data;
  if (added) return { kind: "add", title: added.title, due: dueAfter(momentIn(added) ?? {}, now) };

  const id = taskIdIn(call);
  const task = id === undefined ? undefined : await tasks.get(id);
  const status = tool === "update_task_status" && statusChange.safeParse(given).data?.status;
  const edited = tool === "update_task" && edit.safeParse(given).data;
  const to = status ? { status } : edited && editOf(edited, now, task);
  return id && to ? { kind: "change", id, title: task?.title, to } : { kind: "call", tool, args };
}

/** Each is harmless to run twice, so a crash never leaves one in doubt. */
function taskTool<Args>(name: string, access: Access, args: z.ZodType<Args>, plan: (args: Args) => Plan): Tool {
  const tool = defineTool({ name, args, access, repeatable: true, plan });
  // A decision has only one more try, which a field that a small model invents is not worth.
  const known = (given: object): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(given).filter(([field]) => Object.hasOwn(tool.parameters.properties ?? {}, field)),
    );
  return { ...tool, plan: (given, setting) => tool.plan(known(given), setting) };
}

function establishing(subjects: string[], work: () => Promise<TaskFact>): Plan {
  return {
    subjects,
    async run() {
      const data = await work();
      const lasting = "task" in data ? `task #${data.task.id} ${code(data.task.title)}, ${changeIn(data)}` : undefined;
      return { ok: data.kind !== "missing", output: factAsJson(data), data, lasting };
    },
  };
}

function changeIn({ kind, task }: Extract<TaskFact, { task: unknown }>): string {
  if (kind === "created") return kind;
  const due = [task.due_date, task.due_time].filter(Boolean).join(" ");
  return `now ${task.status}${due && ` and due ${due}`}`;
}

export function withoutUser<Value>(fields: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => name !== USER_ARGUMENT));
}

/** An MCP tool that takes a `user_id` gets this user's, and the model does not see that there is one. */
export function actingFor(userId: string, tool: Tool): Tool {
  const { properties, required } = tool.parameters;
  if (!isObject(properties) || !(USER_ARGUMENT in properties)) return tool;
  return {
    ...tool,
    parameters: {
      ...tool.parameters,
      properties: withoutUser(properties),
      ...(Array.isArray(required) && { required: required.filter((name) => name !== USER_ARGUMENT) }),
    },
    plan: (args, setting) => tool.plan({ ...args, [USER_ARGUMENT]: userId }, setting),
  };
}
