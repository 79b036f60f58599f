import { complete } from "../client.ts";
import { type Contender, compare, type Setting } from "../contenders.ts";
import { median, report } from "../report.ts";

const FULL = { lengths: [200, 500, 1_000], runs: 5 };
const QUICK = { lengths: [20], runs: 1 };

/** A chain of nodes that each set a value, which is committed before the next node starts. */
export async function chain(setting: Setting): Promise<void> {
  const { lengths, runs } = setting.quick ? QUICK : FULL;
  const results = await compare(["Baton", "Floor", "DBOS", "LangGraph"], setting, async (contender) => {
    const medians: number[] = [];
    for (const length of lengths) medians.push(median(await timings(contender, length, runs)));
    return medians;
  });
  report(
    "A chain of durable nodes, request to [DONE], in ms",
    ["", ...lengths.map((length) => `${length} nodes`)],
    results.map(([name, medians]) => [name, ...medians]),
  );
}

/** The first run is a warm-up, in which a peer also builds its graph. Baton compiles the card on every run. */
async function timings({ origin }: Contender, length: number, runs: number): Promise<number[]> {
  const steps = Array.from({ length }, (_, value) => ({ id: `n${value}`, action: "set", params: { value } }));
  const card = { metadata: { name: "chain", spec_version: "2.0" }, spec: { steps } };
  const times: number[] = [];
  for (let run = 0; run <= runs; run++) {
    let reply = "";
    const body = JSON.stringify({ model: "card", stream: true, session_id: `chain-${length}-${run}`, card });
    const { done } = await complete(origin, body, (text) => {
      reply += text;
    });
    if (!reply.includes(`"value":${length - 1}`)) throw new Error(`The chain did not end: ${reply.slice(-1_000)}`);
    times.push(done);
  }
  return times.slice(1);
}
