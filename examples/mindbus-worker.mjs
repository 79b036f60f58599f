// A remote agent for Baton. Copy this file, `npm install rabbitmq-client`, put your own work in ACTIONS, and run it:
//   BATON_AMQP_URL=amqp://user:password@localhost node mindbus-worker.mjs
import { randomUUID } from "node:crypto";
import { Connection } from "rabbitmq-client";

const { BATON_AMQP_URL: url, BATON_AMQP_EXCHANGE: exchange = "ai_team", WORKER_ID: uid = "shouter-1" } = process.env;
const ROLE = "shouter";
const HEARTBEAT_MS = 10_000;
const REMEMBERED_REPLIES = 1_000;

/** Each is a capability. It gets the step's params and the command's context, and returns the step's output. */
const ACTIONS = {
  shout: ({ text }) => ({ text: text.toUpperCase() }),
  count_words: ({ text }) => ({ words: text.match(/\S+/g)?.length ?? 0 }),
};

if (!url) throw new Error("Set BATON_AMQP_URL to the broker that Baton uses.");
const [queue, routingKey] = [`agent.${uid}`, `cmd.${ROLE}.${uid}`];
const passport = {
  metadata: { uid, name: ROLE, node_type: "agent", labels: { role: ROLE } },
  spec: {
    capabilities: Object.keys(ACTIONS).map((name) => ({ name, version: "1.0" })),
    endpoint: { queue, routing_key: routingKey },
  },
  status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }], current_tasks: 0 },
};

const report = (error) => console.error(error.message);
const connection = new Connection(url).on("error", report);
const exchanges = [{ exchange, type: "topic", durable: true }];
const publisher = connection.createPublisher({ confirm: true, exchanges });

function envelope(kind, data) {
  const time = new Date().toISOString();
  return { specversion: "1.0", type: `ai.team.${kind}`, source: uid, id: randomUUID(), time, data };
}

function announce(event, eventData) {
  const data = { event_type: `node.${event}`, event_data: eventData, severity: "INFO", tags: [] };
  const address = { exchange, routingKey: `evt.node.${event}`, durable: true, priority: 10 };
  return publisher.send(address, envelope("event", data)).catch(report);
}

async function perform({ action, params, context }) {
  const started = Date.now();
  try {
    const output = await ACTIONS[action](params, context);
    return envelope("result", { status: "SUCCESS", output, execution_time_ms: Date.now() - started });
  } catch (error) {
    return envelope("error", { error: { code: "INTERNAL", message: error.message, retryable: true } });
  }
}

// A command can come twice. Keep these in a database if doing the work twice would do harm.
const replies = new Map();

async function obey({ body: { data: command } }, reply) {
  const key = command.idempotency_key;
  if (!replies.has(key)) replies.set(key, perform(command));
  if (replies.size > REMEMBERED_REPLIES) replies.delete(replies.keys().next().value);
  await reply(await replies.get(key), { durable: true, priority: 20 });
}

const queueBindings = [{ exchange, queue, routingKey }];
const consumer = connection
  .createConsumer({ queue, queueOptions: { durable: true }, exchanges, queueBindings, requeue: false }, obey)
  .on("error", report);

// Registering on every beat lets a Baton that has never been on this broker before learn of the worker.
async function beat() {
  await announce("registered", { passport });
  await announce("heartbeat", { node_id: uid });
}
consumer.on("ready", beat);
const pulse = setInterval(() => connection.ready && beat(), HEARTBEAT_MS);

async function leave() {
  clearInterval(pulse);
  await announce("deregistered", { node_id: uid });
  await consumer.close();
  await publisher.close();
  await connection.close();
}
process.once("SIGINT", leave).once("SIGTERM", leave);
