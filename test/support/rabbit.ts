import { randomUUID } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { Connection } from "rabbitmq-client";
import { onTestFinished } from "vitest";
import { freePort } from "./servers.ts";

/** Debian's /usr/sbin/rabbitmq-server switches to the system's account and its data. */
const SERVER = "/usr/lib/rabbitmq/bin/rabbitmq-server";
const LOOPBACK = "127.0.0.1";

/** A RabbitMQ with an epmd of its own, both on private loopback ports. It takes seconds to start, so tests share it. */
export async function startRabbit() {
  const dir = await mkdtemp(join(tmpdir(), "baton-rabbit-"));
  const [port, epmdPort, distPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const password = randomUUID();
  const config = [
    `listeners.tcp.1 = ${LOOPBACK}:${port}`,
    `distribution.listener.interface = ${LOOPBACK}`,
    "default_user = baton",
    `default_pass = ${password}`,
    "log.console = true",
    "log.file = false",
  ];
  await writeFile(join(dir, "rabbitmq.conf"), `${config.join("\n")}\n`);
  const env = {
    HOME: dir,
    ERL_EPMD_ADDRESS: LOOPBACK,
    ERL_EPMD_PORT: String(epmdPort),
    RABBITMQ_NODENAME: "baton@localhost",
    RABBITMQ_DIST_PORT: String(distPort),
    RABBITMQ_CONF_ENV_FILE: join(dir, "env.conf"),
    RABBITMQ_CONFIG_FILE: join(dir, "rabbitmq.conf"),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(dir, "plugins"),
    RABBITMQ_MNESIA_BASE: join(dir, "data"),
    RABBITMQ_LOG_BASE: join(dir, "log"),
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none",
  };
  const options = { cwd: dir, env, reject: false, all: true, detached: true };
  // Started first, or Erlang would leave a daemon of its own behind.
  const epmd = execa("epmd", ["-port", String(epmdPort)], options);
  const server = execa(SERVER, [], options);

  async function stop() {
    for (const child of [server, epmd]) {
      if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
      await child;
    }
    await rm(dir, { recursive: true, force: true });
  }
  const ready = new Promise<void>((resolve, reject) => {
    let output = "";
    server.all.on("data", (data) => {
      output += data;
      if (output.includes("Server startup complete")) resolve();
    });
    server.then(({ message }) => reject(new Error(`rabbitmq-server is missing or did not start: ${message}`)), reject);
  });
  return { url: `amqp://baton:${password}@${LOOPBACK}:${port}`, password, ready, stop };
}

export const envelope = (kind: string, data: object) => ({
  specversion: "1.0",
  type: `ai.team.${kind}`,
  source: "test",
  id: randomUUID(),
  data,
});

export const passport = (uid: string, capabilities: string[], labels = {}) => ({
  metadata: { uid, name: "helper", node_type: "agent", labels },
  spec: { capabilities: capabilities.map((name) => ({ name, version: "1" })) },
  status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }], current_tasks: 0 },
});

/** An exchange of this test's own, with everything that is published on it in `seen`. */
export async function joinBus(url: string) {
  const name = `test-${randomUUID()}`;
  const connection = new Connection(url);
  const exchanges = [{ exchange: name, type: "topic", durable: true }];
  const publisher = connection.createPublisher({ confirm: true, exchanges });
  const seen = [];
  const handlers = [];
  const queue = `${name}.tap`;
  const tap = connection.createConsumer(
    { queue, queueOptions: { durable: true }, exchanges, queueBindings: [{ exchange: name, queue, routingKey: "#" }] },
    async (message) => {
      seen.push(message);
      if (message.routingKey.startsWith("cmd.")) for (const handle of handlers) await handle(message);
    },
  );
  await new Promise((resolve) => tap.once("ready", resolve));
  onTestFinished(async () => {
    await tap.close();
    await publisher.close();
    await connection.close();
  });
  const publish = (routingKey: string, body: unknown) => publisher.send({ exchange: name, routingKey }, body);
  return {
    env: { BATON_AMQP_URL: url, BATON_AMQP_EXCHANGE: name, BATON_AMQP_NAME: name },
    publish,
    under: (prefix: string) => seen.filter(({ routingKey }) => routingKey.startsWith(prefix)),
    onCommand: (handle) => handlers.push(handle),
    announce: (event: string, data: object) =>
      publish(`evt.node.${event}`, envelope("event", { event_type: `node.${event}`, event_data: data })),
    reply: ({ replyTo, correlationId }, data: object, kind = "result") =>
      publisher.send({ routingKey: replyTo, correlationId }, envelope(kind, data)),
    async deadLetter() {
      return connection.basicGet({ queue: `${name}.dead`, noAck: true }).catch(() => undefined);
    },
  };
}
