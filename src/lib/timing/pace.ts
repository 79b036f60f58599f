import { setImmediate } from "node:timers/promises";

const STRETCH_MS = 2;

const waiting: (() => void)[] = [];
let began = 0;
let isServing = false;

/**
 * Await it between the pieces of long work, such as the lines of a file or the tokens of a reply. All such work together
 * gets one stretch in each round of the event loop, in turns, so that however much there is, new requests are let in.
 */
export async function breathe(): Promise<void> {
  if (hasTimeLeft()) return;
  const turn = new Promise<void>((resolve) => waiting.push(resolve));
  if (!isServing) void serve();
  await turn;
}

function hasTimeLeft(): boolean {
  return performance.now() - began < STRETCH_MS;
}

async function serve(): Promise<void> {
  isServing = true;
  while (waiting.length > 0) {
    await setImmediate();
    began = performance.now();
    do {
      waiting.shift()?.();
      // A tick that a promise asks for comes after all the promises that are ready, and so after that piece of work.
      await new Promise((resolve) => process.nextTick(resolve));
    } while (waiting.length > 0 && hasTimeLeft());
  }
  isServing = false;
}
