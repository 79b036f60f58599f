/** A workflow for each request, whose steps are the model's turn and the tool. Their outputs are the stored history. */
import { DBOS } from "@dbos-inc/dbos-sdk";
import { DATABASE_URL, type Emit, serve } from "./front.ts";
import { callModel, callTool, historyOf } from "./model.ts";

/** Tokens go straight to the client, unstored, as Baton's do. */
const clients = new Map<string, Emit>();

const takeStep = DBOS.registerWorkflow(
  async (session: string, task: string | undefined): Promise<void> => {
    const [history, emit] = [historyOf(session, task), clients.get(session) ?? (() => {})];
    const turn = await DBOS.runStep(() => callModel(history, emit), { name: "model" });
    const result = await DBOS.runStep(() => callTool(turn), { name: "tool" });
    history.push(turn, result);
    emit(result);
  },
  { name: "step" },
);

const runChain = DBOS.registerWorkflow(
  async (length: number): Promise<number> => {
    let state = { value: -1 };
    while (state.value < length - 1)
      state = await DBOS.runStep(async () => ({ value: state.value + 1 }), { name: "set" });
    return state.value;
  },
  { name: "chain" },
);

DBOS.setConfig({ name: "bench", systemDatabaseUrl: DATABASE_URL, logLevel: "error" });
await DBOS.launch();

await serve({
  step(session, task, emit) {
    clients.set(session, emit);
    return takeStep(session, task);
  },
  chain: (_, length) => runChain(length),
});
