import { once } from "node:events";
import { open, readdir, readFile, rm, stat, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { shipped } from "../../../src/lib/runtime/package.ts";
import { surroundings } from "../../support/baton.ts";
import { create, user } from "../../support/client.ts";
import { runBaton, spawnBaton } from "../../support/process.ts";
import { tempDir } from "../../support/repo.ts";
import { startPostgres } from "../../support/servers.ts";
import { bash, gauge, NO_WORKERS, startCluster, untilStatus } from "./cluster.ts";

const say = (session_id, text, fields = {}) => ({ session_id, messages: [user(text)], ...fields });
const full = { status: 503, body: { error: { code: "disk_full", message: expect.stringContaining("is full") } } };

/** A real file system of this size. `launcher` starts a program that sees it at `folder`; others see it at `outside`. */
async function smallDisk(megabytes: number) {
  const folder = await tempDir();
  const mount = ["--size", String(megabytes * 2 ** 20), "--tmpfs", folder];
  const wait = ["sh", "-c", "echo $$; exec sleep 600"];
  const holder = execa("bwrap", ["--unshare-user", "--die-with-parent", "--dev-bind", "/", "/", ...mount, ...wait], {
    reject: false,
  });
  onTestFinished(() => void holder.kill());
  const pid = String((await once(holder.stdout, "data"))[0]).trim();
  const launcher = ["nsenter", "-t", pid, "-U", "-m", "--preserve-credentials", `--wd=/proc/${pid}/root${folder}`];
  const outside = `/proc/${pid}/root${folder}`;
  async function fill() {
    const file = await open(join(outside, "junk"), "a");
    while (await file.write(Buffer.alloc(2 ** 20)).catch(() => false));
    await file.close();
  }
  return { folder, outside, launcher, fill, free: () => rm(join(outside, "junk")) };
}

async function serverOnSmallDisk() {
  const disk = await smallDisk(240);
  const world = await surroundings({}, async () => ({ BATON_DATA_DIR: disk.folder }));
  const env = { ...world.env, BATON_CONFIG: join(world.cwd, "baton.yaml") };
  return { ...world, disk, serve: () => spawnBaton({ ...world, env, launcher: disk.launcher }) };
}

test("when the disk fills the server is not ready and says why, deleting frees it, and nothing is lost", async () => {
  const { upstream, disk, serve } = await serverOnSmallDisk();
  const server = await serve();
  const { baton } = server;
  upstream.willCall("file_editor", create("kept.txt")).willSay("Done.");
  const kept = await baton.runUntilPaused("Write");
  upstream.will(bash("cat /dev/zero > $TMPDIR/hog")).on("step", { text: "Hi." });

  await baton.complete(say("hog", "Fill it"));

  expect(await baton.call("GET", "/readyz")).toMatchObject(full);
  expect(await baton.complete(say("new", "Hi"))).toMatchObject(full);
  expect((await baton.call("GET", "/healthz")).status).toBe(200);
  expect((await baton.call("DELETE", "/v1/sessions/hog")).status).toBe(200);
  expect((await baton.call("GET", "/readyz")).status).toBe(200);
  expect((await baton.complete(say("new", "Hi"))).body.session.status).toBe("completed");

  // The second time it is another program's doing, and that takes the reserve's room as well.
  await disk.fill();
  expect(await baton.call("GET", "/readyz")).toMatchObject(full);
  await disk.fill();
  expect(await baton.complete(say("new", "More"))).toMatchObject(full);
  expect((await server.stop("SIGTERM")).exitCode).toBe(0);
  await expect(serve()).rejects.toThrow("is full");
  await disk.free();
  const again = (await serve()).baton;
  expect(await again.session({ id: "new" })).toMatchObject({ step: 1 });
  expect((await again.approve(kept)).body.commit).toBeTruthy();
}, 180_000);

test("the embedded database that cannot write its log says so, and recovers with every row that it took", async () => {
  const disk = await smallDisk(150);
  const script = `
    import { closeSync, openSync, rmSync, truncateSync, statSync, writeSync } from "node:fs";
    import { openEmbedded } from ${JSON.stringify(shipped("dist/src/storage/embedded.js"))};
    const logged = [];
    const database = await openEmbedded(process.cwd(), { error: (...it) => logged.push(it.at(-1)), warn() {} });
    await database.query("create table notes (text text)");
    const junk = openSync("junk", "w");
    try { for (;;) writeSync(junk, Buffer.alloc(2 ** 20)); } catch { closeSync(junk); }
    truncateSync("junk", statSync("junk").size - 12e6);
    const insert = () => database.query("insert into notes values ($1)", [crypto.randomUUID().repeat(50)]);
    let [taken, refusal] = [0];
    const beginSegment = () => database.query("select pg_switch_wal()");
    while (!refusal) await insert().then(() => taken++).then(beginSegment).catch((error) => { refusal = error.code; });
    rmSync("junk");
    await insert();
    const [{ rows }] = await database.query("select count(*)::int as rows from notes");
    await database.close();
    console.log(JSON.stringify({ refusal, lost: taken + 1 - rows, logged }));`;
  const [program, ...args] = disk.launcher;

  const { stdout } = await execa(program, [...args, process.execPath, "--input-type=module", "-e", script]);

  const restart = expect.arrayContaining([expect.stringContaining("will be started again")]);
  expect(JSON.parse(stdout)).toEqual({ refusal: "disk_full", lost: 0, logged: restart });
});

test("a worker has probes and metrics, and they answer while Postgres stalls", async () => {
  const { upstream, postgres, serve, work } = await startCluster();
  upstream.willSay("Done.");
  const [{ baton }, { baton: worker }] = await Promise.all([serve(NO_WORKERS), work()]);
  await baton.complete(say("s", "Go", { background: true }));
  await untilStatus(baton, "completed");
  expect(await gauge(worker, 'steps_total\\{outcome="completed"\\}')).toBe(1);
  expect((await worker.call("GET", "/v1/sessions")).status).toBe(404);

  await postgres.signal("SIGSTOP");
  try {
    for (const each of [baton, worker]) {
      const [ready, depth] = await Promise.all([each.call("GET", "/readyz"), gauge(each, "queue_depth")]);
      expect([ready.status, ready.body.error.message, depth]).toEqual([
        503,
        expect.stringContaining("1.5 s"),
        Number.NaN,
      ]);
    }
  } finally {
    await postgres.signal("SIGCONT");
  }
  await expect.poll(async () => (await worker.call("GET", "/readyz")).status).toBe(200);
});

test("export and import move everything from the embedded database to Postgres, wholly or not at all", async () => {
  const [world, postgres] = await Promise.all([surroundings(), startPostgres()]);
  const { upstream, repo, cwd } = world;
  const onPostgres = { cwd, env: { ...world.env, BATON_DATABASE_URL: postgres.url } };
  const before = await spawnBaton({ cwd, env: { ...world.env, ...NO_WORKERS } });
  upstream.willCall("bash", { command: "seq 20000; echo x > a" }).willSay("Done \u0000 \ud83d \\ é.");
  const { session } = (await before.baton.complete(say("s", "Write", { max_steps: 9 }), { "idempotency-key": "k" }))
    .body;
  const fork = (await before.baton.post("/sessions/s/fork", { step: 1 })).body;
  await before.baton.complete(say("queued", "Later", { background: true }));
  const read = (baton) => Promise.all([session, fork].map(({ id }) => baton.get(`/sessions/${id}/trajectory`)));
  const stored = await read(before.baton);
  expect((await runBaton(["export", "all.gz"], world)).stderr).toContain("Another Baton is using");
  await before.stop("SIGTERM");

  expect((await runBaton(["export", "all.gz"], world)).stdout).toContain("Exported 3 sessions");
  await writeFile(join(cwd, "cut.gz"), await readFile(join(cwd, "all.gz")));
  await truncate(join(cwd, "cut.gz"), (await stat(join(cwd, "all.gz"))).size - 200);
  expect((await runBaton(["import", "cut.gz"], onPostgres)).stderr).toContain("Nothing was imported");
  expect((await runBaton(["import", "all.gz"], onPostgres)).all).toContain("Imported 3 sessions");
  expect((await runBaton(["import", "all.gz"], onPostgres)).stderr).toContain("already has sessions");

  upstream.on("step", { text: "Hi." });
  const { baton } = await spawnBaton(onPostgres);
  expect(await read(baton)).toEqual(stored);
  await untilStatus(baton, "completed", { id: "queued" });
  const repeated = await baton.complete(say("s", "Write", { max_steps: 9 }), { "idempotency-key": "k" });
  expect(repeated.body.session).toEqual(session);
  expect((await baton.complete(say("new", "Hi"))).status).toBe(200);
  await baton.approve(session);
  expect(await repo.log()).toHaveLength(2);
}, 180_000);

test("a database that is not UTF8 is refused in one line, and an export needs a database that Baton has used", async () => {
  const [world, postgres] = await Promise.all([surroundings(), startPostgres()]);
  const client = new pg.Client(postgres.url);
  await client.connect();
  await client
    .query("create database latin encoding 'LATIN1' template template0 locale 'C'")
    .finally(() => client.end());
  const latin = { ...world, env: { ...world.env, BATON_DATABASE_URL: new URL("latin", postgres.url).href } };
  const mistyped = { ...world, env: { BATON_DATA_DIR: join(world.cwd, "typo") } };
  await writeFile(join(world.cwd, "any.gz"), "");

  const results = await Promise.all([
    runBaton(["serve"], latin),
    runBaton(["import", "any.gz"], latin),
    runBaton(["export", "a.gz"], latin),
    runBaton(["export", "b.gz"], mistyped),
  ]);

  const [wrong, none] = [/^baton: The database must be UTF8.*LATIN1.*$/, /^baton: Baton has no database.*$/];
  expect(results).toMatchObject(
    [wrong, wrong, none, none].map((it) => ({ exitCode: 1, all: expect.stringMatching(it) })),
  );
  expect((await readdir(world.cwd)).sort()).toEqual(["any.gz", "baton.yaml"]);
});
