import { constants, openSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { execa } from "execa";
import { coalesced } from "../../lib/timing/deadline.ts";

/** Making one takes a process, so several are made at a time. */
const BATCH = 16;

const stock: { fd: number; writer: number }[] = [];
const restock = coalesced(async () => {
  const folder = await mkdtemp(join(tmpdir(), "baton-pipe-"));
  const paths = Array.from({ length: BATCH }, (_, at) => join(folder, String(at)));
  try {
    await execa("mkfifo", paths);
    for (const path of paths)
      stock.push({
        fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
        writer: openSync(path, constants.O_WRONLY),
      });
  } finally {
    await rm(folder, { recursive: true });
  }
});

/**
 * A real pipe for a child's output; the caller closes both ends. What Node gives a child is a socket, which Linux
 * cannot open again by name, so that `echo x > /dev/stderr` would fail.
 */
export async function openPipe(): Promise<{ reader: Readable; writer: number }> {
  for (;;) {
    const pipe = stock.pop();
    if (pipe) return { reader: new Socket({ fd: pipe.fd, readable: true, writable: false }), writer: pipe.writer };
    await restock();
  }
}
