import { z } from "zod";
import { complete, stepRequest, type Timing } from "../client.ts";
import { type Contender, compare, type Setting } from "../contenders.ts";
import { median, report } from "../report.ts";

const FULL = { marks: [10, 100, 500], sessions: 5, warmUps: 40 };
const QUICK = { marks: [10, 20], sessions: 1, warmUps: 0 };
/** A mark's figures are of this many steps, up to and including it. */
const WINDOW = 10;
const WARM_UP_STEPS = 25;

interface Mark extends Timing {
  /** The wait for the first thought when the same request goes straight to the model. */
  direct: number;
  sentBytes: number;
  /** Per step, since the mark before. */
  storedBytes: number;
  walBytes: number;
}

/** One request is one step: a model turn of 1 KB that calls a tool, stored, with the whole history sent each time. */
export async function steps(setting: Setting): Promise<void> {
  const plan = setting.quick ? QUICK : FULL;
  const results = await compare(["Baton", "Floor", "DBOS", "LangGraph", "LangGraph, delta"], setting, (it) =>
    run(it, plan),
  );
  const table = (title: string, figure: (mark: Mark) => number, from = 0): void =>
    report(
      title,
      ["", ...plan.marks.slice(from).map((mark) => `Step ${mark}`)],
      results.map(([name, marks]) => [name, ...marks.slice(from).map(figure)]),
    );
  table("Median step, request to [DONE], in ms", ({ done }) => done);
  table("Delay added to the first thought, in ms", ({ thought, direct }) => thought - direct);
  table("Growth of tables and indexes per step, in bytes", ({ storedBytes }) => storedBytes, 1);
  table("Write-ahead log per step, in bytes", ({ walBytes }) => walBytes, 1);
  table("Request to the model, in KB", ({ sentBytes }) => sentBytes / 1024);
}

async function run(contender: Contender, { marks, sessions, warmUps }: typeof FULL): Promise<Mark[]> {
  for (let session = 0; session < warmUps; session++) {
    for (let step = 1; step <= WARM_UP_STEPS; step++)
      await complete(contender.origin, stepRequest(`warm-${session}`, step));
  }
  const results: Mark[] = [];
  let done = 0;
  for (const mark of marks) {
    const before = await written(contender);
    const timings: Timing[] = [];
    for (let step = done + 1; step <= mark; step++) {
      for (let session = 0; session < sessions; session++) {
        timings.push(await complete(contender.origin, stepRequest(`timed-${session}`, step)));
      }
    }
    const [after, latest] = [await written(contender), timings.slice(-WINDOW * sessions)];
    results.push({
      done: median(latest.map(({ done }) => done)),
      thought: median(latest.map(({ thought }) => thought)),
      storedBytes: (after.stored - before.stored) / timings.length,
      walBytes: (after.wal - before.wal) / timings.length,
      ...(await resendDirectly(contender, mark, latest.length)),
    });
    done = mark;
  }
  return results;
}

async function written({ database }: Contender): Promise<{ stored: number; wal: number }> {
  const { rows } = await database.query(
    `select sum(pg_total_relation_size(relid))::float8 as stored, (pg_current_wal_lsn() - '0/0')::float8 as wal
     from pg_stat_user_tables`,
  );
  return rows[0];
}

/** Also makes sure that the contender did send its whole history. */
async function resendDirectly(
  { upstream }: Contender,
  step: number,
  times: number,
): Promise<Pick<Mark, "direct" | "sentBytes">> {
  const body = await (await fetch(upstream)).text();
  const { messages } = z.object({ messages: z.array(z.object({ role: z.string() })) }).parse(JSON.parse(body));
  const results = messages.filter(({ role }) => role === "tool").length;
  if (results !== step - 1) throw new Error(`Step ${step} sent ${results} tool results to the model.`);
  const waits: number[] = [];
  while (waits.length < times) waits.push((await complete(upstream, body)).thought);
  return { direct: median(waits), sentBytes: body.length };
}
