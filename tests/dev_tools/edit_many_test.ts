// Several edits in one call, deleting and moving, and what a model is told of a patch that misses.
import assert from "node:assert/strict";
import { applyEdit } from "../../lib/tools/files/apply_edit.ts";
import { stepOf } from "../../lib/tools/files/edit.ts";
import { planEdit } from "../../lib/tools/files/plan_edit.ts";
import { unifiedDiff } from "../../lib/tools/files/unified_diff.ts";
import { binding } from "../support/agents.ts";
import { project, snapshot, until } from "../support/project.ts";
import { random } from "../support/random.ts";
import { acting, APPROVED, fenceAt } from "./support.ts";

const edit = (path, old_text, new_text, replace_all) => ({ path, old_text, new_text, replace_all });
const edits = (...list) => ["workspace.patch", { edits: list }];
const remove = (path) => ["workspace.delete", { path }];
const move = (from, to) => ["workspace.move", { from, to }];
const outputs = async (p, flags = APPROVED) => (await p.calls(flags)).map(({ output }) => output);

Deno.test("edits in several files are one approval, which opens with their diff", async () => {
  const files = { "a.py": "x = 1\r\ny = x + x\r\n", "d/b.py": "one\ntwo\n", "d/c.py": "x\n" };
  using p = acting([edits(
    edit("a.py", "x", "n", true),
    edit("d/b.py", "one\ntwo", "1\n2"),
    edit("d/c.py", "x", "z"),
    edit("./a.py", "y = n", "m = n"),
  )], { files });
  const { stdout, stderr } = await p.run(["agent", "run", "dev", "go"]);
  assert.match(stdout + stderr, /asks to run workspace\.patch.*\n +diff --git a\/a\.py b\/a\.py\n/);
  assert.match(stdout + stderr, /\+m = n \+ n\n[^]*\+\+\+ b\/d\/b\.py[^]*\+z\n/);
  assert.doesNotMatch(stdout + stderr, /old_text/);
  const [run] = await p.json(["agent", "history"]);
  await p.ok(["agent", "approve", run.id]);
  await p.resume(run);
  assert.deepEqual(Object.keys(files).map(p.read), ["n = 1\r\nm = n + n\r\n", "1\n2\n", "z\n"]);
  assert.match((await p.inspect(run)).tool_invocations[0].output, /^changed a\.py in 4 places/);
  await p.ok(["agent", "undo", run.id]);
  assert.deepEqual(Object.keys(files).map(p.read), Object.values(files));
});

Deno.test("a new match of replace_all is not covered by the approval", async () => {
  using p = acting([["workspace.patch", edit("a", "x", "y", true)]], { files: { a: "x\nx\n" } });
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "approve", run.id]);
  p.write({ a: "x\nx\nx\n" });
  await p.resume(run, [], { code: 3 });
  assert.equal(p.read("a"), "x\nx\nx\n");
});

Deno.test("a call that cannot work says what would, and changes nothing", async () => {
  const code = "def area(width, height):\n\treturn width * height\n\nlimit = 5\nn = 1\nn = 1\n";
  const miss = (...texts) => ["workspace.patch", edit("a.py", ...texts)];
  const cases = [
    [miss("n = 1", "x"), /2 times, on lines 5, 6; .*replace_all/],
    [miss("    return width * height\n", "x"), /white space differs here:\n1\t.*\n2\t\treturn/],
    [miss("def area(width, hight):", "x"), /nearest passage is here:\n1\tdef area\(width, height/],
    [miss("limit = 3", "limit = 5"), /there already here:\n3\t\n4\tlimit = 5/],
    [miss("4\tlimit = 5\n", "x"), /leave out each line's number/],
    [miss("import os", "x"), /nor does anything like it/],
    [
      edits(edit("b.py", "b", "c"), edit("a.py", "n = 1", ""), edit("b.py", "b", "d")),
      /no edit was made, since 2 of 3 .*\nedit 2: .*2 times.*\nedit 3: .*not occur in b\.py/,
    ],
    [edits(edit("b.py", "b", "c"), edit(".env", "A", "B")), /credentials/],
    [edits(edit("b.py", "b", "c"), edit("out/x.log", "x", "y")), /git ignores it/],
    [["workspace.patch", { path: "b.py", old_text: "b" }], /give either/],
    [["workspace.patch", { ...edit("b.py", "b", "c"), edits: [edit("b.py", "b", "d")] }], /either/],
    [["only", { edits: [edit("a.py", "limit", "x")] }], /invalid arguments/],
    [
      ["workspace.patch", edit("key.ini", "port=2\nhost=example", "x")],
      /here:\n2\t\[redacted:TOKEN]\n3/,
    ],
    [remove("key.ini"), /lose the secret/],
    [remove("missing"), /does not exist/],
    [remove("."), /whole workspace/],
    [remove(".ctx"), /its own config/],
    [remove("scripts"), /its own config/],
    [remove("svc"), /holds deep\/\.env, and it may hold credentials/],
    [remove("out/x.log"), /git ignores it/],
    [remove("frozen"), /read-only/],
    [remove("../x"), /outside/],
    [move("out/x.log", "x.txt"), /git ignores it/],
    [move(".env", "env.txt"), /credentials/],
    [move("b.py", ".ctx/tools/b.toml"), /its own config/],
    [move("b.py", "a.py"), /a\.py exists/],
    [move("b.py", "a.py/b"), /is a file/],
    [move("out", "in"), /no file but what git ignores/],
    [move("svc", "svc/in"), /inside it/],
    [move("link", "other"), /symlink[^]*such as mv/],
    [move("b.py", "dangling"), /dangling exists/],
    [move("lib", "dangling"), /dangling exists/],
  ];
  using p = acting(cases.map(([made]) => made), {
    config: {
      server: { token_env: "TOKEN" },
      connectors: { script: { sync: { path: "scripts/sync.lua" } } },
    },
    files: {
      "a.py": code,
      "b.py": "b\n",
      ".env": "A=1",
      ".gitignore": "*.log\n",
      "out/x.log": "x",
      "svc/deep/.env": "",
      "scripts/sync.lua": "",
      "frozen": "",
      "lib/c.py": "",
      "key.ini": "key=first-line\nsecond-line\nport=1\nhost=example\n",
      ...binding("only", "builtin.workspace.patch", { fixed: { path: "b.py" } }),
    },
  });
  Deno.chmodSync(p.path("frozen"), 0o444);
  Deno.symlinkSync("a.py", p.path("link"));
  Deno.symlinkSync("nowhere", p.path("dangling"));
  p.env.TOKEN = "first-line\nsecond-line";
  const before = snapshot(p.root);
  const said = await outputs(p);
  cases.forEach(([made, expected], at) => assert.match(said[at], expected, JSON.stringify(made)));
  assert.deepEqual(snapshot(p.root), before);
});

for (const flags of [[], ["--staged"]]) {
  Deno.test(`files, links and folders are deleted and moved, and come back ${flags}`, async () => {
    const files = {
      "a.txt": "a\n",
      "only/run.sh": "true\n",
      "pkg/__init__.py": "",
      "pkg/sub/__init__.py": "",
      "pkg/sub/m.py": "m\n",
      "old/x.bin": "\0x",
      "old/y.txt": "y\n",
      "old/kept.log": "log",
      "cafe\u0301.md": "c",
      ".gitignore": "*.log\n",
    };
    using p = acting([
      remove("link"),
      move("only/run.sh", "bin/run.sh"),
      move("pkg", "src/lib"),
      remove("old/"),
      remove("caf\u00e9.md"),
      edits(edit("a.txt", "a", "b"), edit("src/lib/sub/m.py", "m", "n")),
    ], { files });
    Deno.symlinkSync("a.txt", p.path("link"));
    Deno.chmodSync(p.path("only/run.sh"), 0o750);
    const run = await p.go([...APPROVED, ...flags]);
    const said = (await p.inspect(run)).tool_invocations.map(({ output }) => output);
    assert.equal(said[2], "moved pkg to src/lib (3 files)");
    if (flags.length) await p.ok(["agent", "apply", run.id]);
    else assert.equal(said[3], "deleted old/ (2 files); what git ignores stays in the folder");
    const left = ["link", "only", "pkg", "old/x.bin", "old/y.txt", "cafe\u0301.md", "old/kept.log"];
    assert.deepEqual(left.filter(p.exists), ["old/kept.log"]);
    assert.deepEqual(["a.txt", "src/lib/sub/m.py"].map(p.read), ["b\n", "n\n"]);
    assert.ok(Deno.statSync(p.path("bin/run.sh")).mode & 0o100);

    await p.ok(["agent", "undo", run.id]);
    assert.deepEqual(Object.keys(files).map(p.read), Object.values(files));
    assert.deepEqual([Deno.readLinkSync(p.path("link")), p.exists("src")], ["a.txt", false]);
  });
}

const CUT_SHORT = {
  patch: [
    edits(edit("a/1", "1", "one"), edit("b/2", "2", "two")),
    (p) => p.write({ "a/1": "one" }),
  ],
  move: [move("b", "c"), (p) => (p.write({ "c/2": "2" }), Deno.removeSync(p.path("b/2")))],
};
for (const [name, [call, takeFirstStep]] of Object.entries(CUT_SHORT)) {
  Deno.test(`a ${name} that is killed between two files can be undone, or finished by a resume`, async () => {
    using p = acting([call], { files: { "a/1": "1", "b/2": "2", "b/3": "3" } });
    const held = Deno.createSync(p.path("b/.ctx-edit.tmp"));
    held.lockSync(true);
    const live = p.start(["agent", "run", "dev", "go", ...APPROVED]);
    const run = await until(async () => (await p.json(["agent", "history"]))[0]);
    await until(async () =>
      (await p.inspect(run)).events.some(({ type }) => type === "tool_started")
    );
    live.kill("SIGKILL");
    await live.done;
    held.close();
    assert.deepEqual(["a/1", "b/2"].map(p.read), ["1", "2"], "no file changes before all can");
    // No signal can be aimed between two renames, so the first is made here.
    takeFirstStep(p);
    assert.deepEqual((await p.json(["agent", "undo", run.id])).cannot_undo, []);
    assert.deepEqual([p.read("a/1"), p.read("b/2"), p.exists("c/2")], ["1", "2", false]);
    takeFirstStep(p);
    assert.equal((await p.resume(run)).status, "completed");
    const now = Object.keys(snapshot(p.root)).filter((path) => /\/[abc]\/[^/]+$/.test(path));
    assert.deepEqual(
      now.sort().map((path) => `${path.slice(-3)}=${p.read(path)}`),
      name === "patch" ? ["a/1=one", "b/2=two", "b/3=3"] : ["a/1=1", "c/2=2", "c/3=3"],
    );
  });
}

Deno.test("no file of a call changes if one has changed since, or cannot be renamed", async () => {
  using p = project({ "a/1": "1", "a/2": "2", "b/3": "3" });
  const fence = fenceAt(p.root);
  const change = ["a/1", "a/2", "b/3"].map((path) => edit(path, path.at(-1), "new"));
  const steps = (await planEdit({ fence, change })).planned.map(({ edit }) => stepOf(edit));
  p.write({ "b/3": "mine" });
  assert.equal(await applyEdit({ fence, steps }), false);
  p.write({ "b/3": "3" });
  // Renaming a folder into itself fails, once the other files are in place.
  const stuck = { path: "c/4", target: p.path("c/4"), before: null, after: "x", source: p.root };
  await assert.rejects(applyEdit({ fence, steps: [...steps, stuck] }));
  const left = Object.keys(snapshot(p.root)).filter((path) => Deno.statSync(path).isFile);
  assert.deepEqual([left.sort().map(p.read), p.exists("c")], [["1", "2", "3"], false]);
});

Deno.test("a patch of a large file gives the bytes and the line numbers of a plain replace", async () => {
  using p = project();
  const { int, pick } = random(5);
  for (let round = 0; round < 12; round++) {
    const end = pick(["\n", "\r\n"]);
    const lines = Array.from({ length: 20_000 }, (_, at) => `é line <${at}> of a long file`);
    const saved = pick(["", "\ufeff"]) + lines.join(end);
    const at = pick([0, 19_998, int(19_998), int(19_998)]);
    const [old, added] = [`<${at}> of a long file\né line <${at + 1}>`, "ü\n\nnew"];
    p.write({ f: saved });
    const { planned: [{ edit: made, shown }] } = await planEdit({
      fence: fenceAt(p.root),
      change: [edit("f", old, added)],
    });
    const [from, to] = [old, added].map((text) => text.replaceAll("\n", end));
    assert.ok(Buffer.from(saved.replace(from, to)).equals(made.after.bytes));
    assert.ok(shown.before.length < 200_000);
    assert.match(
      unifiedDiff({ from: "a", to: "b", ...shown }),
      RegExp(`@@ -${Math.max(1, at - 2)},`),
    );
  }
});

Deno.test("a diff that is cut still names every file, and shows the short ones whole", () => {
  const long = "a line of text\n".repeat(20_000);
  const sides = (to, after) => ({ from: "/dev/null", to, before: "", after });
  const diff = unifiedDiff([sides("one", long), sides("two", long), sides("three", "short\n")]);
  assert.ok(diff.length < 270_000);
  assert.match(
    diff,
    /\+ one\n[^]*\[cut: .*\n--- .*\n\+\+\+ two\n[^]*\[cut: [^]*three\n.*\n\+short\n$/,
  );
});

Deno.test("a folder does not go if that would lay open what its .gitignore hides", async () => {
  const files = {
    "svc/.gitignore": "local.yml\n",
    "svc/deep/local.yml": "made-up-password",
    "other/.gitignore": "local.yml\n",
    "other/kept.log": "log",
    ".gitignore": "*.log\n",
  };
  using p = acting([move("svc", "api"), remove("svc"), remove("other")], { files });
  const [moved, deleted, other] = (await p.calls(APPROVED)).map(({ output }) => output);
  for (const said of [moved, deleted]) assert.match(said, /would lay open svc\/deep\/local\.yml/);
  assert.match(other, /^deleted other/);
  assert.ok(p.exists("svc/.gitignore"));
});
