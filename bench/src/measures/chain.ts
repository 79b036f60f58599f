import { complete } from "../client.ts";
import { type Contender, inTurns, type Setting, withContenders } from "../contenders.ts";
import { median, report } from "../report.ts";

const FULL = { lengths: [200, 500, 1_000], runs: 3 };
const QUICK = { lengths: [20], runs: 1 };

/** A chain of nodes that each set a value, which is committed before the next node starts. */
export function chain(setting: Setting): Promise<void> {
  const { lengths, runs } = setting.quick ? QUICK : FULL;
  return withContenders(["Baton", "Floor", "DBOS", "LangGraph"], setting, async (contenders) => {
    const columns: number[][] = [];
    for (const length of lengths) {
      // The first run is a warm-up, in which LangGraph also builds its graph. Baton compiles the card on every run.
      const times = await inTurns(contenders, runs + 1, (contender, run) => timed(contender, length, run));
      columns.push(times.map((all) => median(all.slice(1))));
    }
    report(
      "A chain of durable nodes, request to [DONE], in ms",
      ["", ...lengths.map((length) => `${length} nodes`)],
      contenders.map(({ name }, row) => [name, ...columns.flatMap((column) => column[row] ?? [])]),
    );
  });
}

async function timed({ origin }: Contender, length: number, run: number): Promise<number> {
  const steps = Array.from({ length }, (_, value) => ({ id: `n${value}`, action: "set", params: { value } }));
  const card = { metadata: { name: "chain", spec_version: "2.0" }, spec: { steps } };
  const body = JSON.stringify({ model: "card", stream: true, session_id: `chain-${length}-${run}`, card });
  let reply = "";
  const { done } = await complete(origin, body, (text) => {
    reply += text;
  });
  if (!reply.includes(`"value":${length - 1}`)) throw new Error(`The chain did not end: ${reply.slice(-1_000)}`);
  return done;
}
