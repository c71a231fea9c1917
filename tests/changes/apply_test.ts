import assert from "node:assert/strict";
import { join } from "node:path";
import { sha256Hex } from "../../lib/base/hash.ts";
import { seal } from "../../lib/journal/blobs.ts";
import { readRunFile } from "../../lib/transfer/run_file.ts";
import { formatRunFile } from "../support/run_file.ts";
import { call } from "../support/agents.ts";
import { snapshot, until } from "../support/project.ts";
import { fixer, listed, OUTSIDE, outside, patch, tree, write } from "./support.ts";

const lines = (...changed) =>
  Array.from({ length: 20 }, (_, n) => changed.includes(n) ? `changed ${n}\n` : `line ${n}\n`).join(
    "",
  );

Deno.test("diff, git apply, apply and undo agree on every kind of change", async () => {
  const script = String.raw`set -e
    printf 'a\r\nB\r\n' > crlf.txt; printf 'no end' >> end.txt; printf 'caf\351s\n' > latin.txt
    printf '\357\273\277new\n' > bom.txt; printf '\033[31m\n' > escape.txt
    head -c 5000 /dev/urandom > new.bin; printf '\0\1\2' >> old.bin; rm gone.bin gone.txt was-empty
    : > empty; : > emptied.txt; chmod +x tool.sh; echo more >> both.sh; chmod -x both.sh
    ln -s end.txt link; rm relinked; ln -s crlf.txt relinked; rm to-link; ln -s end.txt to-link
    rm to-file; echo plain > to-file; rm to-folder; mkdir to-folder; echo in > to-folder/in.txt
    rm -r folder; echo flat > folder; mkdir -p 'deep/er one'; echo q > 'deep/er one/"é" \x.txt'
    echo n > "$(printf 'new\nline')"; echo 'on: push' > .github/workflows/ci.yml
    echo '{"scripts": {"postinstall": "x"}, "version": "2"}' > package.json`;
  using p = fixer([outside(script)], {
    ...Object.fromEntries(
      ["end.txt", "latin.txt", "gone.txt", "emptied.txt", "tool.sh", "both.sh", "to-link"]
        .concat("to-folder", "folder/a/b.txt", ".github/workflows/ci.yml", "escape.txt")
        .map((name) => [name, "text\n"]),
    ),
    "crlf.txt": "a\r\nb\r\n",
    "bom.txt": "\ufeffold\n",
    "was-empty": "",
    "old.bin": new Uint8Array([0, 255, 1]),
    "gone.bin": new Uint8Array([0, 7]),
    "package.json": '{"version": "1"}\n',
  });
  await p.sh("chmod +x both.sh; chmod 600 gone.txt; ln -s end.txt relinked; ln -s end.txt to-file");
  const before = tree(p.root);
  const run = await p.stage(OUTSIDE);
  assert.equal(JSON.parse((await p.outputs(run))[0]).exit_code, 0);
  const after = tree(join(p.copyOf(run), "tree"));

  const { stdout, stderr } = await p.ok(["agent", "diff", run.id]);
  assert.deepEqual(stderr.match(/(?<=runs later: )\S+/g), [
    ".github/workflows/ci.yml",
    "package.json",
    "tool.sh",
  ]);
  assert.match(stderr, /package manager acts on its scripts/);
  assert.match(
    (await p.ok(["agent", "diff", run.id, "--stat"])).stdout,
    /^added +new.bin +binary$/m,
  );
  await p.sh("cp -a . ../other; cd ../other; git apply --whitespace=nowarn", { stdin: stdout });
  assert.deepEqual(tree(join(p.base, "other")), after);

  assert.equal((await p.apply(run, ["--dry-run"])).files.length, run.changes.length);
  assert.deepEqual(tree(p.root), before);
  await p.apply(run);
  assert.deepEqual(tree(p.root), after);
  assert.deepEqual((await p.apply(run)).files, []);
  const { cannot_undo } = await p.undo(run);
  assert.deepEqual(tree(p.root), before);
  assert.deepEqual(cannot_undo.map(({ tool }) => tool), ["process.exec"]);
  assert.equal(Deno.statSync(p.path("gone.txt")).mode & 0o777, 0o600);
  assert.ok(!p.exists("deep"));
  assert.deepEqual((await p.undo(run)).files, []);
});

Deno.test("apply merges with later edits, or names every conflict and changes nothing", async () => {
  using p = fixer([
    write("a.txt", lines(2)),
    write("b.txt", lines(2)),
    write("c.txt", lines(2)),
    write("new.txt", "theirs\n"),
    write("dir/new.txt", "x\n"),
  ], { "a.txt": lines(), "b.txt": lines(), "c.txt": lines() });
  const run = await p.stage();
  p.write({ "a.txt": lines(15), "b.txt": lines().replace("line 2", "mine"), "new.txt": "mine\n" });
  await p.sh("rm c.txt; chmod 700 a.txt; mkdir ../out; ln -s ../out dir");
  const before = tree(p.root);
  const { error } = await p.apply(run, [], { code: 4 });
  assert.equal(error.code, "conflict");
  assert.deepEqual(error.paths.map(({ path, why }) => `${path}: ${why}`), [
    "b.txt: it was edited since, at line 3",
    "c.txt: it was deleted since",
    "new.txt: it was created, with other content, since",
    "dir/new.txt: dir is a symlink now",
  ]);
  assert.deepEqual(tree(p.root), before);

  const skip = ["b.txt", "c.txt", "new.txt", "dir/"].flatMap((path) => ["--skip", path]);
  const other = await p.apply(run, [...skip, "--expect", "0".repeat(32)], { code: 4 });
  assert.equal(other.error.code, "not_as_reviewed");
  assert.match((await p.apply(run, ["--skip", "z"], { code: 2 })).error.message, /cannot skip z/);
  const { fingerprint } = await p.json(["agent", "diff", run.id]);
  const { files } = await p.apply(run, [...skip, "--expect", fingerprint]);
  assert.deepEqual(files.map(({ path, merged }) => [path, merged]), [["a.txt", true]]);
  assert.equal(p.read("a.txt"), lines(2, 15));
  assert.equal(Deno.statSync(p.path("a.txt")).mode & 0o777, 0o700);
  await p.undo(run, skip);
  assert.equal(p.read("a.txt"), lines(15));
});

Deno.test("diff and undo of an ordinary run leave out what others did between its edits", async () => {
  using p = fixer([
    patch("a.txt", "line 2\n", "changed 2\n"),
    outside("sed -i 's/line 10/changed 10/' a.txt"),
    patch("a.txt", "line 18", "changed 18"),
    write("new/b.txt", "b\n"),
  ], { "a.txt": lines() });
  await p.sh("chmod +x a.txt");
  const run = await p.go([...OUTSIDE, "--approve", "workspace_write"]);
  assert.equal(run.staged, false);
  assert.deepEqual(listed(run), ["modified a.txt", "added new/b.txt"]);
  assert.deepEqual((await p.diff(run)).match(/^\+\w.*/gm), ["+changed 2", "+changed 18", "+b"]);
  const { stderr } = await p.ok(["agent", "undo", run.id]);
  assert.match(stderr, /cannot undo: process.exec .*sed -i.*it could act outside/);
  assert.equal(p.read("a.txt"), lines(10));
  assert.ok(Deno.statSync(p.path("a.txt")).mode & 0o100);
  assert.ok(!p.exists("new"));
});

Deno.test("a configured secret in a changed file is applied, and never shown or exported", async () => {
  const secret = "s3cr3t-value-0123456789";
  const files = {
    "app.ini": `token = ${secret}\nport = 1\n`,
    ".ctx/tools/t.toml": `[tool]\nname = "t"\nimplementation = "builtin.command"
      [config]\nargv = ["true"]\nenv = { T = { env = "APP_TOKEN" } }`,
  };
  using p = fixer([patch("app.ini", "port = 1", "port = 2")], files);
  p.env.APP_TOKEN = secret;
  const run = await p.stage();
  const { stdout, stderr } = await p.ok(["agent", "diff", run.id]);
  assert.match(stdout, /token = \[redacted:APP_TOKEN\]/);
  assert.match(stderr, /a secret is hidden in app.ini/);
  await p.ok(["agent", "export", run.id, "-o", "../run.json"]);
  const { blobs } = readRunFile(join(p.base, "run.json"));
  for (const hash of blobs.keys()) {
    assert.ok(!new TextDecoder().decode(blobs.get(hash)).includes(secret));
  }
  const unset = await p.apply(run, [], { code: 1, env: { APP_TOKEN: "" } });
  assert.equal(unset.error.code, "missing_secret");
  await p.apply(run);
  assert.equal(p.read("app.ini"), `token = ${secret}\nport = 2\n`);
});

Deno.test("an imported run is applied, unless it names what no tool may write", async () => {
  const config = {
    workspace: { id: "shared" },
    lua_tools: { t: { path: "scripts/t.lua", description: "d" } },
  };
  const make = () => fixer([write("a.txt", "a\n")], { "scripts/t.lua": "" }, { config });
  using maker = make();
  const run = await maker.stage();
  const exported = join(maker.base, "run.json");
  await maker.ok(["agent", "export", run.id, "-o", exported]);

  using p = make();
  /** Imports the run under a new id, with other changes: `[path, content, mode?]` each. */
  async function forged(changes, code = 0) {
    const file = readRunFile(exported);
    const blobs = new Map(
      [...file.blobs.keys()].map((hash) => [hash, file.blobs.get(hash).slice()]),
    );
    const id = file.runs[0].id = crypto.randomUUID();
    file.runs[0].events.find(({ touched }) => touched).touched = changes.map(
      ([path, text, mode]) => {
        blobs.set(sha256Hex(text), seal(new TextEncoder().encode(text), []));
        return { path, before: null, after: sha256Hex(text), after_mode: mode };
      },
    );
    p.write({ "../forged.json": formatRunFile(file, blobs) });
    await p.ok(["agent", "import", "../forged.json"], { code });
    return { id };
  }
  const LINK = 0o120000;
  const bad = [
    ...["../out.txt", join(p.base, "abs.txt"), "a/../../b", "", ".", "a//b", "nul\0"],
    ...[".git/hooks/pre-commit", "sub/.GIT/config", ".env", ".ssh/config", ".ctx/agents/x.toml"],
    ...["config/ctx.toml", "scripts/t.lua", ".ctx-edit.tmp"],
  ].map((path) => [path, "x"]).concat([
    ["up", "..", LINK],
    ["absolute", p.base, LINK],
    ["hooks", ".git/hooks", LINK],
    ["key", ".env", LINK],
    ["round", "here/..", LINK],
    ["here/through.txt", "x"],
  ]);
  const unsafe = await forged([...bad, ["here", ".", LINK], ["fine.txt", "x"]]);
  const before = snapshot(p.root);
  const { error } = await p.apply(unsafe, [], { code: 4 });
  assert.equal(error.code, "path_refused");
  assert.deepEqual(error.paths.map(({ path }) => path).sort(), bad.map(([path]) => path).sort());
  assert.deepEqual(snapshot(p.root), before);

  await forged([["suid", "x", 0o4755]], 2);
  await p.apply(await forged([["open", "x", 0o777]]));
  assert.equal(Deno.statSync(p.path("open")).mode & 0o102, 0o100);
  await p.ok(["agent", "import", exported]);
  assert.equal(await p.diff(run), await maker.diff(run));
  await p.apply(run);
  assert.equal(p.read("a.txt"), "a\n");
});

Deno.test("a live run can be diffed, and not applied", async () => {
  using p = fixer([write("a.txt", "a\n"), call("process.exec", { argv: ["true"] })]);
  const live = p.start(["agent", "run", "fixer", "go", "--staged", "--approvals", "wait"]);
  const { run_id: id } = await until(async () => (await p.json(["agent", "approvals"]))[0]);
  assert.match(await p.diff({ id }), /^\+a$/m);
  assert.equal((await p.apply({ id }, [], { code: 4 })).error.code, "run_owned");
  live.kill("SIGTERM");
  await live.done;
  assert.match((await p.ok(["agent", "apply", id])).stderr, /its work may be half done/);
});
