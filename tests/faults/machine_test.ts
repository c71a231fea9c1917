// Faults of the machine: each gives a plain error with a next step, and loses nothing.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { draftOf, writeAtomic } from "../../lib/base/files.ts";
import { agentProject, binding, call } from "../support/agents.ts";
import { noNamespaces } from "../support/namespace.ts";
import { project, snapshot } from "../support/project.ts";
import { assertPlain, shell, withMounts } from "./support.ts";

const SOURCE = { connectors: { filesystem: { all: { root: "." } } } };
const searcher = (files) =>
  agentProject({ a: { tools: ["search"], turns: [call("search", { query: "walrus" }), "done"] } }, {
    config: SOURCE,
    files: { "a.md": "walrus", ...files },
  });

const journalOf = (p) =>
  Object.keys(snapshot(p.stateDir)).find((path) => path.endsWith("runs.sqlite"));

Deno.test("a disk that fills during a run loses nothing: the run resumes once there is room", {
  ignore: noNamespaces,
}, async () => {
  const turns = [...Array(12).fill(call("big", { path: "big.txt" })), "done"];
  using p = agentProject({ a: { tools: ["big"], turns, execution: { max_turns: 20 } } }, {
    files: {
      ...binding("big", "builtin.workspace.read"),
      "big.txt": "0123456789\n".repeat(5000),
      "../disk/.keep": "",
    },
  });
  const { stdout, stderr } = await withMounts(
    p,
    `
    mount -t tmpfs -o size=400k tmpfs ../disk; export CTX_STATE_DIR=../disk/state
    "$0" agent run a go --run-key k; echo "exit $?"
    mount -o remount,size=8m ../disk
    "$0" agent run a go --run-key k --json`,
  );
  assertPlain(stderr, /disk is full/);
  assert.match(stdout, /^exit 1\n/);
  const run = JSON.parse(stdout.slice(7));
  assert.deepEqual([run.status, run.usage.model_turns], ["completed", 13]);
});

Deno.test(
  "a disk that fills during a sync or a write keeps what was there",
  { ignore: noNamespaces },
  async () => {
    const write = call("workspace.write", {
      path: "disk/kept.txt",
      content: "x".repeat(1_000_000),
    });
    const words = Array.from({ length: 200_000 }, (_, n) => `w${n}`).join(" ");
    using p = agentProject({
      a: { tools: ["workspace.write"], permissions: { mode: "full" }, turns: [write, "done"] },
    }, {
      config: { ...SOURCE, db: { path: "disk/index/ctx.sqlite" } },
      files: { "a.md": "walrus", "../words.md": words, "disk/.keep": "", ".gitignore": "disk/" },
    });
    const { stdout, stderr } = await withMounts(
      p,
      `
    mount -t tmpfs -o size=900k tmpfs disk; echo kept > disk/kept.txt
    "$0" sync >/dev/null; cp ../words.md .; "$0" sync >/dev/null; echo "exit $?"
    "$0" search walrus; "$0" agent run a go --approve workspace_write --events | grep tool_finished
    cat disk/kept.txt; ls -A disk`,
    );
    assertPlain(stderr, /disk is full/);
    assert.match(stdout, /^exit 1\n[^]*a\.md[^]*No space left[^]*\nkept\nindex\nkept\.txt\n$/);
  },
);

Deno.test(
  "in a read-only folder, commands that write say so",
  { ignore: noNamespaces },
  async () => {
    using p = searcher({ "empty/.keep": "" });
    const readOnly = 'mount --bind "$PWD" "$PWD"; mount -o remount,bind,ro "$PWD"; cd "$PWD"';
    for (
      const command of [
        '"$0" sync',
        '"$0" agent new b',
        'cd empty; "$0" init',
        '"$0" agent run a go',
        '"$0" harness add-memory a b',
      ]
    ) {
      const { code, stderr } = await withMounts(p, `${readOnly}; ${command}`);
      assert.equal(code, 1, `${command}: ${stderr}`);
      assertPlain(stderr, /read-only/i);
    }
  },
);

Deno.test("a damaged, foreign or newer database is refused and left as it is", async () => {
  const sql = (statement) => (path) => {
    using db = new DatabaseSync(path);
    db.exec(statement);
  };
  const faults = [
    [sql("PRAGMA user_version = 99"), /newer ctx/],
    [sql("PRAGMA application_id = 7"), /another program/],
    [(path) => Deno.writeTextFileSync(path, "not a database, ".repeat(100)), /damaged/],
    [
      (path) => Deno.writeFileSync(path, Deno.readFileSync(path).fill(0x55, 4096)),
      /malformed|damaged/,
    ],
  ];
  using p = searcher();
  await p.go();
  const databases = [
    [journalOf(p), [["agent", "history"], ["agent", "run", "a", "go"]]],
    [p.path(".ctx/data/ctx.sqlite"), [["search", "walrus"], ["sync"]]],
  ];
  for (const [path, commands] of databases) {
    const sound = Deno.readFileSync(path);
    for (const [spoil, cause] of faults) {
      spoil(path);
      const spoiled = Deno.readFileSync(path);
      for (const args of commands) assertPlain((await p.ok(args, { code: 1 })).stderr, cause);
      assert.deepEqual(Deno.readFileSync(path), spoiled);
      Deno.writeFileSync(path, sound);
    }
  }
});

Deno.test("a closed pipe is silent and breaks no run; a full stdout is an error", async () => {
  using p = searcher();
  const closed = await shell(p, '{ "$0" agent run a go --events; echo "exit $?" >&2; } | true');
  assert.equal(closed.stderr, "exit 0\n");
  assert.equal((await p.json(["agent", "history"]))[0].status, "completed");
  if (Deno.build.os !== "linux") return;
  for (const command of ["agent history", "agent run a go --events"]) {
    const full = await shell(p, `"$0" ${command} > /dev/full`);
    assert.equal(full.code, 1);
    assertPlain(full.stderr, /No space left/);
  }
});

Deno.test("FIFOs and symlink loops, in the tree or among the resources, hang nothing", async () => {
  using p = searcher();
  await shell(p, "mkfifo pipe.md .gitignore; ln -s loop loop; ln -s . again");
  assert.match((await p.calls())[0].output, /a\.md/);
  await shell(p, "mkfifo .ctx/agents/pipe.toml; ln -s loop.toml .ctx/agents/loop.toml");
  const { problems } = await p.json(["agent", "validate"], { code: 2 });
  assert.deepEqual(problems.map(({ file }) => file), [
    ".ctx/agents/loop.toml",
    ".ctx/agents/pipe.toml",
  ]);
  await shell(p, "rm .ctx/config.toml; mkfifo .ctx/config.toml");
  assertPlain((await p.ok(["agent", "list"], { code: 2 })).stderr, /not a regular file/);
});

Deno.test("16 runs beside a long sync all finish and find what was indexed", async () => {
  using p = searcher();
  await p.ok(["sync"]);
  p.write(
    Object.fromEntries(
      Array.from({ length: 400 }, (_, n) => [`docs/${n}.md`, `page ${n} `.repeat(500)]),
    ),
  );
  const [runs] = await Promise.all([
    Promise.all(
      Array.from(
        { length: 16 },
        (_, n) => p.ok(["agent", "run", "a", "go", "--events", ...n % 2 ? ["--no-sync"] : []]),
      ),
    ),
    p.ok(["sync", "--full"]),
  ]);
  for (const { stdout, stderr } of runs) {
    assert.ok(/"status":"ok".*a\.md/.test(stdout) && !stderr, stderr || stdout);
  }
  assert.match((await p.json(["search", "399"])).results[0].source_id, /399/);
});

Deno.test("a write clears away the draft that a killed one left, and no draft in use", () => {
  using p = project({ [`.ctx-${crypto.randomUUID()}.tmp`]: "half" });
  using other = draftOf(p.path("other"));
  other.write("1");
  writeAtomic(p.path("report"), "2");
  other.finish();
  assert.deepEqual([...Deno.readDirSync(p.root)].map(({ name }) => name).sort(), [
    "other",
    "report",
  ]);
});

Deno.test("a path that Deno keeps closed is named as such, with no flag to add", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using p = searcher();
  const env = { CTX_STATE_DIR: `/dev/shm/${crypto.randomUUID()}` };
  const { stderr } = await p.ok(["agent", "run", "a", "go"], { env, code: 1 });
  assertPlain(stderr, /cannot use \/dev\/shm.*\nhint: .* outside \/dev/);
});
