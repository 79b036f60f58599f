/** The least that a durable step can cost: a proxy with one write before the model's turn and one after. */
import pg from "pg";
import { DATABASE_URL, serve } from "./front.ts";
import { callModel, callTool, historyOf } from "./model.ts";

const pool = new pg.Pool({ connectionString: DATABASE_URL });
await pool.query(`
  create table sessions (id text primary key, step integer not null default 1);
  create table log (session text, step integer, entry json not null, primary key (session, step))`);

const BEGIN = {
  name: "begin",
  text: "insert into sessions (id) values ($1) on conflict (id) do update set step = sessions.step + 1 returning step",
};
const APPEND = { name: "append", text: "insert into log values ($1, $2, $3)" };

await serve({
  async step(session, task, emit) {
    const { rows } = await pool.query(BEGIN, [session]);
    const history = historyOf(session, task);
    const turn = await callModel(history, emit);
    const result = await callTool(turn);
    await pool.query(APPEND, [session, rows[0].step, JSON.stringify([task, turn, result])]);
    history.push(turn, result);
    emit(result);
  },
  async chain(session, length) {
    let value = -1;
    while (value < length - 1) await pool.query(APPEND, [session, ++value, { value }]);
    return value;
  },
});
