// V8's defaults suit a browser's tab, or a server with memory to spare. These suit Baton.

import { setFlagsFromString } from "node:v8";

/** How much must run before V8 optimises it, which is eight times its default. The measure changed after Node 20. */
const OPTIMISE_LATE = process.versions.node.startsWith("20.")
  ? "--interrupt-budget=1000000"
  : "--invocation-count-for-maglev=4000 --invocation-count-for-turbofan=24000";

/** Where memory is plentiful, V8 lets the heap reach four times what is live before it collects. */
export function collectEarly(): void {
  setFlagsFromString("--heap-growing-percent=50");
}

/**
 * For one user's machine, where a process seldom runs long enough to earn back a large young generation, which takes
 * tens of megabytes, or the optimising of code that is only warm.
 */
export function travelLight(): void {
  setFlagsFromString(`--semi-space-growth-factor=1 ${OPTIMISE_LATE}`);
  leaveWasmUnoptimised();
}

/** Optimising Postgres costs seconds and hundreds of megabytes, and gains little on statements as short as Baton's. */
export function leaveWasmUnoptimised(): void {
  setFlagsFromString("--liftoff --no-wasm-tier-up --no-wasm-dynamic-tiering");
}
