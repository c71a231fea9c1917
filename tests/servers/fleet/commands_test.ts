// Setting a shared journal up, and every way of using it.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { load } from "js-yaml";
import { openWorkspace } from "../../../lib/mod.ts";
import { openConsole } from "../../console/support.ts";
import { allowed, flagsOf, runUnder } from "../../ship/scoped.ts";
import { binding, call, locationsOf } from "../../support/agents.ts";
import { CTX_BIN, project, ROOT, snapshot } from "../../support/project.ts";
import { RUN, sh, twoMachines } from "./machines.ts";
import { PASSWORD, sharedServer } from "./postgres.ts";

const pg = sharedServer(async (folder) => {
  const { success } = await new Deno.Command("sh", {
    cwd: folder,
    args: [
      "-ec",
      `new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
      $new -subj /CN=authority -keyout ca.key -out ca.pem
      $new -subj /CN=server -CA ca.pem -CAkey ca.key -keyout server.key -out server.pem \\
        -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE`,
    ],
  }).output();
  assert.ok(success, "these tests need openssl");
  return { ssl: "on", ssl_cert_file: "../server.pem", ssl_key_file: "../server.key" };
});

const effect = (out) => [sh(`echo x >> ${out}/log`)];
const WRITE = call("workspace.write", { path: "new.txt", content: "new\n" });
const history = (p, url, code) =>
  p.json(["agent", "history"], { env: { CTX_JOURNAL_URL: url }, code });

Deno.test("every command works on a run that another machine made", async () => {
  using m = twoMachines(await pg.database(), () => [WRITE]);
  assert.match((await m.a.run(["doctor"])).stdout, /journal +ok +in PostgreSQL at 127\.0\.0\.1/);
  const { id } = await m.a.go([], { code: 3 });
  assert.equal((await m.b.json(["agent", "approvals"]))[0].run_id, id);
  for (
    const command of [
      ...["approve RUN", "resume RUN", "inspect RUN", "history --search task", "usage", "diff RUN"],
      ...["replay RUN", "undo RUN", "apply RUN", "report RUN --output ../report.html"],
    ]
  ) await m.b.ok(["agent", ...command.replace("RUN", id).split(" ")]);
  await m.a.run(["agent", "continue", id, "more"]);
  assert.deepEqual((await m.b.json(["agent", "history"])).map((run) => run.continues), [id, null]);
  for (const run of await m.b.json(["agent", "history"])) {
    await m.b.run(["agent", "cancel", run.id]);
  }
  assert.equal((await m.a.json(["agent", "prune", "--older-than", "0s"])).pruned, 2);
  assert.deepEqual(await m.b.json(["agent", "history"]), []);
  const kept = [m.a, m.b].flatMap((p) => Object.keys(snapshot(p.stateDir)));
  assert.deepEqual(kept.filter((path) => /\.(sqlite|lock)$/.test(path)), []);
});

Deno.test("the console and the library decide another machine's calls", async () => {
  const journalUrl = await pg.database();
  using m = twoMachines(journalUrl, (out) => [...effect(out), ...effect(out)]);
  const page = await openConsole(m.b);
  assert.deepEqual((await page.get("approvals")).calls, []);
  const run = await m.a.go([], { code: 3 });
  assert.equal((await page.decide(await page.pending(), "approve")).status, 200);

  const workspace = openWorkspace(locationsOf(m.b));
  assert.equal((await workspace.resume(run.id)).status, "waiting_approval");
  assert.equal((await workspace.pending())[0].run_id, run.id);
  await workspace.deny(run.id);
  await m.a.resume(run);
  assert.equal((await workspace.inspect(run.id)).run.status, "completed");
  assert.deepEqual([(await workspace.history()).length, m.effects()], [1, 1]);
  const parts = ["changes", "conversation", "report"].map((part) => `runs/${run.id}/${part}`);
  for (const path of ["runs?q=task+the", "names", "spending", "batches", ...parts]) {
    assert.equal((await page.api(path)).status, 200, path);
  }
  await assert.rejects(workspace.inspect("\0"), { code: "not_found" });
  page.process.kill("SIGTERM");
  await page.process.done;
});

Deno.test("a run moves from SQLite to PostgreSQL and back, with its files", async () => {
  using m = twoMachines(await pg.database(), (out) => [WRITE, ...effect(out), ...effect(out)]);
  delete m.a.env.CTX_JOURNAL_URL;
  const run = await m.a.go(["--staged"], { code: 3 });
  const file = m.outside.path("run.json");
  for (const [from, to, outcome, code] of [[m.a, m.b, "added", 3], [m.b, m.a, "extended", 0]]) {
    await from.ok(["agent", "export", run.id, "--output", file]);
    assert.equal((await to.json(["agent", "import", file])).outcome, outcome);
    await to.ok(["agent", "approve", run.id]);
    await to.resume(run, [], { code });
  }
  await m.a.ok(["agent", "apply", run.id]);
  assert.deepEqual([m.a.read("new.txt"), m.effects()], ["new\n", 2]);
});

Deno.test("TLS checks the server, and an agent's flags allow just that host", async () => {
  const plain = await pg.database();
  const named = plain.replace("127.0.0.1", "localhost");
  const authority = `sslrootcert=${join(pg.folder, "ca.pem")}`;
  using m = twoMachines(`${named}?${authority}`, effect);
  const flags = await flagsOf(m.a);
  assert.deepEqual(allowed(flags, "net"), [`localhost:${pg.port}`]);
  assert.doesNotMatch(flags.join(" "), /Tr0ub/);
  await runUnder(m.a, flags, ["--approve", "process_execute"]);
  assert.equal((await history(m.b, `${plain}?sslmode=require`)).length, 1);
  for (const url of [`${plain}?${authority}`, `${named}?sslmode=verify-full`]) {
    assert.match((await history(m.b, url, 1)).error.hint, /sslrootcert/, url);
  }
});

Deno.test("a journal that cannot be used gives its cause, and never the password", async () => {
  const url = await pg.database();
  using m = twoMachines(url, effect);
  await m.a.ok(RUN);
  const [{ name }] = await pg.sql(
    "SELECT nspname AS name FROM pg_namespace WHERE nspname ~ '^ctx_'",
    url,
  );
  await pg.sql(`UPDATE ${name}.format SET version = 99`, url);
  await pg.sql("CREATE ROLE guest LOGIN PASSWORD 'Tr0ub'");
  for (
    const [given, code, said] of [
      [url, 1, /newer ctx/],
      [url.replace("Tr0ub", "Tr0ubb"), 1, /password authentication failed/],
      [`${url}_x`, 1, /create that database/],
      [(await pg.database()).replace(/ctx:.*@/, "guest:Tr0ub@"), 1, /CREATE on the database/],
      [await pg.database("ENCODING 'LATIN1' TEMPLATE template0"), 1, /LATIN1/],
      [url.replace("postgres:", "mysql:"), 2, /not a PostgreSQL URL/],
      [url.replace("%2F", "/"), 2, /percent-encoded/],
      [`${url}?sslmode=yes`, 2, /sslmode/],
      [`${url}?lease_seconds=soon`, 2, /lease_seconds/],
      [`${url}?sslrootcert=absent.pem`, 1, /absent\.pem/],
    ]
  ) {
    const env = { CTX_JOURNAL_URL: given };
    const { stderr } = await m.b.ok(["agent", "history", "--debug"], { env, code });
    assert.match(stderr, said);
    assert.doesNotMatch(stderr, /Tr0ub/);
  }
});

Deno.test("no tool is given the URL, and one that finds it in a file does not show it", async () => {
  const url = await pg.database();
  const files = {
    "notes.txt": `${url}\n${PASSWORD}\n`,
    "peek.lua": `tool = { name = "peek", description = "d", parameters = {} }
      function tool.execute() return { seen = env.get("CTX_JOURNAL_URL") or "nothing" } end`,
    ...binding("named", "builtin.command", {
      config: { argv: ["env"], env: { DB: { env: "CTX_JOURNAL_URL" } } },
    }),
  };
  const turns = () => [sh("env"), call("named"), call("workspace.read", { path: "notes.txt" })];
  const config = { tools: { script: { peek: { path: "peek.lua" } } } };
  using m = twoMachines(url, turns, { files, config });
  const [listed, named, read] = await m.a.calls(["--approve", "process_execute", "--trust"]);
  assert.doesNotMatch(listed.output, /JOURNAL/);
  assert.match(named.output, /CTX_JOURNAL_URL is for ctx alone/);
  assert.equal(read.output.match(/\[redacted:CTX_JOURNAL_URL\]/g).length, 2);
  assert.match((await m.a.ok(["tool", "test", "peek.lua", "--trust"])).stdout, /nothing/);
});

/** A machine with examples/fleet checked out, and ctx on PATH. */
function exampleMachine(url) {
  const p = project({ "../temp/summary": "" });
  cpSync(join(ROOT, "examples/fleet"), p.root, { recursive: true });
  Object.assign(p.env, { CTX_JOURNAL_URL: url, PATH: `${dirname(CTX_BIN)}:${p.env.PATH}` });
  return p;
}

Deno.test("the example's GitHub job can be run again on any runner", async () => {
  const url = await pg.database();
  for (const [code, sends] of [[3, false], [0, true], [0, false]]) {
    using p = exampleMachine(url);
    const { run } = load(p.read("workflows/notify.yml")).jobs.notify.steps.at(-1);
    const temp = { RUNNER_TEMP: "../temp", GITHUB_STEP_SUMMARY: "../temp/summary" };
    const env = { ...temp, TASK: "Send it", GITHUB_RUN_ID: "7" };
    await p.ok(["-ec", run], { bin: "bash", env, code });
    assert.equal(p.exists("sent.log"), sends);
    if (code) await p.ok(["agent", "approve", JSON.parse(p.read("../temp/record.json")).id]);
  }
});

Deno.test("the command of the example's Kubernetes Job runs each case once", async () => {
  using p = exampleMachine(await pg.database());
  const [bin, ...args] =
    load(p.read("kubernetes/job.yaml")).spec.template.spec.containers[0].command;
  const pods = (...indexes) =>
    Promise.all(
      indexes.map((index) =>
        p.run(args, {
          bin,
          env: { JOB_COMPLETION_INDEX: `${index}`, CTX_STATE_DIR: `../${index}` },
        })
      ),
    ).then((results) => results.map(({ code }) => code));
  assert.deepEqual(await pods(0, 1, 2, 3), [3, 3, 3, 0]);
  for (const { run_id } of await p.json(["agent", "approvals"])) {
    await p.ok(["agent", "approve", run_id]);
  }
  await pods(0, 0, 1, 1, 2, 2);
  assert.deepEqual(await pods(0, 1, 2), [0, 0, 0]);
  assert.equal(p.read("sent.log").trim().split("\n").length, 3);
});
