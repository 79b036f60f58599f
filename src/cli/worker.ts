import { buildProbes } from "../../routes/server.ts";
import { openBaton } from "../app.ts";
import type { Flags } from "../config/config.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { announceDraining, untilStopped } from "./signals.ts";
import { trustedConfig } from "./trust.ts";

const USUAL_PORT = 8422;

/** Runs the queue, with no HTTP but probes and metrics. */
export async function worker({ port, ...flags }: Flags): Promise<void> {
  const variables = { ...process.env, ...(port !== undefined && { BATON_WORKER_PORT: port }) };
  const config = await trustedConfig(flags, variables);
  if (config.workers === 0)
    throw new Failure("bad_config", "`workers` is 0, so a worker would do nothing. Set BATON_WORKERS.");
  const baton = await openBaton(config);
  const probes = buildProbes(baton.sessions);
  try {
    const { host, workerPort } = config;
    const origin = await probes.listen({ host, port: workerPort ?? USUAL_PORT }).catch((error: unknown) => {
      // Several workers may share a machine, unless one was given its port.
      if (workerPort === undefined) return probes.listen({ host, port: 0 });
      const cure = "Choose another port with --port or BATON_WORKER_PORT.";
      throw new Failure("cannot_listen", `Cannot listen on ${host}:${workerPort}: ${messageOf(error)}. ${cure}`);
    });
    const stopped = untilStopped();
    console.log(`Baton worker is running, for up to ${config.workers} sessions at once. Probes: ${origin}/readyz`);
    for (const warning of baton.warnings) console.log(`! ${warning}`);
    await stopped;
    announceDraining(baton, config);
  } finally {
    await baton.close();
    await probes.close();
  }
}
