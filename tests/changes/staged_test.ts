// What the tools of a staged run see and may do. Programs here run outside the sandbox, so that these
// tests need no bubblewrap; sandboxed_test.ts has the others.
import assert from "node:assert/strict";
import { join } from "node:path";
import * as z from "zod/mini";
import { defineTool, openWorkspace } from "../../lib/mod.ts";
import { call, locationsOf, wholeLine } from "../support/agents.ts";
import { snapshot } from "../support/project.ts";
import {
  binding,
  COMMIT,
  fixer,
  listed,
  OUTSIDE,
  outside,
  patch,
  read,
  tree,
  write,
} from "./support.ts";

Deno.test("a staged run edits with no prompt, sees its own edits, and leaves the workspace alone", async () => {
  using p = fixer([
    patch("src/a.txt", "old", "new"),
    write("src/b.txt", "brand new\n"),
    read("src/a.txt"),
    call("workspace.list", { path: "src" }),
    call("workspace.search", { query: "new", path: "src" }),
    call("git.status"),
    call("git.diff", { path: "src/a.txt" }),
    read("draft.txt"),
  ], { "src/a.txt": "old\n" });
  await p.sh(`git init -q; ${COMMIT}; echo uncommitted > draft.txt`);
  const before = snapshot(p.root);
  const run = await p.stage();
  assert.deepEqual(snapshot(p.root), before);
  assert.equal(run.staged, true);
  assert.deepEqual(listed(run), ["modified src/a.txt", "added src/b.txt"]);
  const [, , text, list, found, status, diff, draft] = await p.outputs(run);
  assert.equal(text, wholeLine("new"));
  assert.equal(list, "src/a.txt\nsrc/b.txt\n");
  assert.match(found, /src\/a.txt:1: new\nsrc\/b.txt:1: brand new/);
  assert.match(status, / M src\/a.txt\n\?\? draft.txt\n\?\? src\/b.txt$/);
  assert.match(diff, /-old\n\+new\n/);
  assert.equal(draft, wholeLine("uncommitted"));

  const { stderr } = await p.ok(["agent", "run", "fixer", "again", "--staged"]);
  assert.match(stderr, /changed 2 files in its private copy.*\n {2}ctx agent diff \w{8}\n/);
  assert.deepEqual((await p.json(["agent", "history"])).map(listed), [listed(run), listed(run)]);
});

for (
  const [name, setup] of Object.entries({
    "a subfolder of a repository":
      `cd ..; git init -q; printf 'home\\n*.log\\n' > .gitignore; ${COMMIT}`,
    "a linked worktree": `git init -q; echo '*.log' > .gitignore; ${COMMIT}; here=$PWD; cd ..
      mv "$here" main; git -C main worktree add -q -b side "$here"`,
    "a repository with a submodule": `git init -q ../lib; (cd ../lib; echo l > l.txt; ${COMMIT})
      git init -q; echo '*.log' > .gitignore
      git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib; ${COMMIT}`,
  })
) {
  Deno.test(`a staged run in ${name} has git, and a commit in it stays private`, async () => {
    using p = fixer([
      patch("a.txt", "old", "new"),
      call("git.status"),
      outside(`echo x > out.log; [ ! -d lib ] || echo more >> lib/l.txt
        git -c user.name=t -c user.email=t@example.com commit -qm private a.txt; git log --format=%s`),
    ], { "a.txt": "old\n" });
    await p.sh(setup);
    const run = await p.stage(OUTSIDE);
    const [, status, log] = await p.outputs(run);
    assert.match(status, /^## \S+\n M a.txt$/);
    assert.equal(JSON.parse(log).stdout, "private\nall\n");
    assert.equal(await p.sh("git log --format=%s; git status --porcelain"), "all\n");
    const inner = name.includes("submodule") ? ["modified lib/l.txt"] : [];
    assert.deepEqual(listed(run), ["modified a.txt", ...inner]);
  });
}

Deno.test("ignored files are usable, and what is written there goes nowhere", async () => {
  using p = fixer([
    read("node_modules/dep/index.js"),
    call("workspace.list", { path: "node_modules/dep" }),
    patch("node_modules/dep/index.js", "1", "2"),
    read("node_modules/dep/index.js"),
    patch("src/own.js", "a", "b"),
    read("node_modules/own/own.js"),
    patch("kept.gen", "old", "new"),
    outside(
      "cat node_modules/dep/index.js node_modules/many/7; rm -r node_modules/many; echo x > y.gen",
    ),
    call("workspace.delete", { path: "node_modules/dep" }),
  ], {
    ".gitignore": "node_modules\n*.gen\n",
    "kept.gen": "old\n",
    "src/own.js": "a\n",
    "node_modules/dep/index.js": "one 1\n",
    ...Object.fromEntries(
      Array.from({ length: 520 }, (_, n) => [`node_modules/many/${n}`, `${n}`]),
    ),
  });
  await p.sh(`ln -s ../src node_modules/own; git init -q; git add -f kept.gen; ${COMMIT}`);
  const before = tree(p.root);
  const run = await p.stage(OUTSIDE);
  const [first, list, edit, second, , linked, , program, removal] = await p.outputs(run);
  assert.deepEqual([first, list, second], [
    wholeLine("one 1"),
    "node_modules/dep/index.js\n",
    wholeLine("one 2"),
  ]);
  assert.match(edit, /git ignores node_modules\/dep\/index.js, so this will not be applied/);
  assert.match(removal, /^error: a staged run cannot remove or move what is in node_modules/);
  assert.equal(linked, wholeLine("b"));
  assert.equal(JSON.parse(program).stdout, "one 2\n7");
  assert.deepEqual(tree(p.root), before);
  assert.deepEqual(listed(run), ["modified kept.gen", "modified src/own.js"]);
  const { ignored } = await p.json(["agent", "diff", run.id]);
  assert.deepEqual(ignored, ["node_modules/dep/index.js"]);
  await p.apply(run);
  assert.equal(p.read("node_modules/dep/index.js"), "one 1\n");
});

Deno.test("credential files enter neither the copy nor the journal, with no git at all", async () => {
  using p = fixer([outside("ls -A . keys; echo made-up-by-the-run > .env.local; echo 1 > n.txt")], {
    ".env": "the-env-secret",
    "keys/id_rsa": "the-key-secret",
  });
  const run = await p.stage(OUTSIDE);
  assert.deepEqual(listed(run), ["added n.txt"]);
  assert.doesNotMatch((await p.outputs(run))[0], /\.env|id_rsa/);
  assert.doesNotMatch(JSON.stringify(snapshot(p.stateDir)), /the-(env|key)-secret/);
});

Deno.test("--staged approves only what lands in the copy", async () => {
  const edits = [{ action: "create", kind: "memory", id: "m", title: "t", content: "c" }];
  const asks = async (p, code = 3) => (await p.stage([], { code })).pending[0];
  {
    using p = fixer([outside("true")]);
    assert.match(
      (await asks(p)).warning,
      /Staging cannot hold this: it starts in the private copy/,
    );
  }
  {
    using p = fixer(
      [call("refine", { summary: "s", edits })],
      binding("refine", "builtin.harness.refine"),
    );
    assert.equal((await asks(p)).tool, "refine");
  }
  {
    const permissions = { allow: ["read_only"], require_approval: ["workspace_write"] };
    using p = fixer([write("a.txt", "a")], {}, { permissions });
    const { tool, run_id: id } = await asks(p);
    assert.equal(tool, "workspace.write");
    await p.ok(["agent", "approve", id]);
    assert.deepEqual(listed(await p.resume({ id })), ["added a.txt"]);
    assert.ok(!p.exists("a.txt"));
  }
  {
    using p = fixer([write("a.txt", "a")]);
    p.write({ [join(p.globalDir, "config.toml")]: '[policy]\ndeny = ["workspace_write"]\n' });
    const run = await p.stage();
    assert.match((await p.outputs(run))[0], /^denied/);
    assert.deepEqual([...Deno.readDirSync(p.copyOf())], [], "a copy with no changes is not kept");
  }
});

Deno.test("a staged run cannot write ctx's files, nor leave its copy", async () => {
  using p = fixer(
    [
      write(".ctx/agents/x.toml", "x"),
      write("scripts/tool.lua", "x"),
      write("../escape.txt", "x"),
      write("back/a.txt", "x"),
      read("../base.pack"),
    ],
    { "scripts/tool.lua": "tool = {}" },
    {
      config: { lua_tools: { t: { path: "scripts/tool.lua", description: "d" } } },
    },
  );
  Deno.symlinkSync(p.root, p.path("back"));
  const run = await p.stage();
  for (const output of await p.outputs(run)) assert.match(output, /^error: cannot (write|read)/);
  assert.ok(!p.exists("a.txt"));
});

Deno.test("children, scripts, commands and the host's tools all see the one copy", async () => {
  const script = "tool = { execute = function() return fs.read('note.txt') end }";
  const lua = { path: "scripts/peek.lua", description: "d", host_apis: ["fs"] };
  using p = fixer([
    call("agent.invoke", { agent: "child", input: "edit" }),
    call("peek"),
    call("where"),
    call("host"),
  ], {
    "scripts/peek.lua": script,
    "scripts/note.txt": "old",
    "scripts/where.sh": 'cat "$(dirname "$0")/note.txt"',
    ...binding("peek", "lua.peek"),
    ...binding("host", "rust.host"),
    ...binding("where", "builtin.command", { config: { argv: ["sh", "scripts/where.sh"] } }),
  }, {
    config: { lua_tools: { peek: lua } },
    delegation: { allow: ["child"] },
    agents: {
      child: {
        turns: [write("scripts/note.txt", "new"), "edited"],
        tools: ["workspace.write"],
        permissions: { mode: "workspace-write" },
      },
    },
  });
  const host = defineTool({
    id: "rust.host",
    version: "1",
    description: "d",
    input: z.object({}),
    capabilities: ["workspace_write"],
    execute(_input, { root }) {
      Deno.writeTextFileSync(join(root, "host.txt"), "by the host");
      return Deno.readTextFileSync(join(root, "scripts/note.txt"));
    },
  });
  const workspace = openWorkspace({ ...locationsOf(p), tools: [host], trust: true });
  const asked = [];
  const approvals = ({ tool }) => (asked.push(tool), true);
  const run = await workspace.run("fixer", "go", { staged: true, approvals });
  assert.equal(run.status, "completed", run.error?.message);
  const [, peeked, where, hosted] = workspace.inspect(run.id).tool_invocations.map((it) =>
    it.output
  );
  assert.deepEqual([peeked, JSON.parse(where).stdout, hosted], ["new", "new", "new"]);
  assert.deepEqual(asked, ["runtime.lua.prepare.lua.peek", "where", "host"]);
  assert.deepEqual(listed(run), ["added host.txt", "modified scripts/note.txt"]);

  const { fingerprint, files } = await workspace.diff(run.id);
  assert.match(files[1].patch, /\n-old\n.*\n\+new\n/);
  await workspace.apply(run.id, { expect: fingerprint });
  assert.equal(p.read("scripts/note.txt"), "new");
  await workspace.undo(run.id);
  assert.ok(!p.exists("host.txt"));
});

Deno.test("a change that keeps a file's size and time is seen, and so is a swapped folder", async () => {
  using p = fixer([
    outside(
      "cp -p a.txt /tmp/ctx-$$; echo two > a.txt; touch -r /tmp/ctx-$$ a.txt; rm /tmp/ctx-$$",
    ),
    outside("mv x t; mv y x; mv t y; touch same.txt"),
  ], { "a.txt": "one\n", "x/f": "x", "y/f": "y", "same.txt": "same" });
  await p.sh("touch -r x/f y/f");
  assert.deepEqual(listed(await p.stage(OUTSIDE)), [
    "modified a.txt",
    "modified x/f",
    "modified y/f",
  ]);
});

Deno.test("a change past the limit is rolled back, and the model is told", async () => {
  using p = fixer([outside("echo 1 > small.txt; truncate -s 65M huge.bin"), outside("ls")]);
  const run = await p.stage(OUTSIDE);
  const [refused, listing] = await p.outputs(run);
  assert.match(refused, /^error: .*rolled back, as huge.bin is over the limit of 64 MiB/);
  assert.equal(JSON.parse(listing).stdout, "");
});

Deno.test("a lost copy is made again, here or elsewhere, and another base is refused by name", async () => {
  const files = { "a.txt": "old\n", "b.txt": "b\n", "c.txt": "c\n" };
  const make = () =>
    fixer([patch("a.txt", "old", "new"), outside("cat *.txt > all")], files, {
      config: { workspace: { id: "shared" } },
    });
  using p = make();
  const run = await p.stage([], { code: 3 });
  await p.ok(["agent", "export", run.id, "-o", "../run.json"]);

  using there = make();
  there.write({ "b.txt": "other\n", "extra.txt": "not in the base\n" });
  await there.ok(["agent", "import", join(p.base, "run.json")]);
  const { error } = await there.resume(run, OUTSIDE, { code: 4 });
  assert.equal(error.code, "base_changed");
  assert.match(error.message, /began with in b.txt$/);
  there.write({ "b.txt": "b\n" });
  await there.resume(run, OUTSIDE);

  // Here the base's own bytes are still beside the copy, so later edits do not matter.
  p.write({ "b.txt": "edited since\n" });
  Deno.removeSync(join(p.copyOf(run), "tree"), { recursive: true });
  await p.resume(run, OUTSIDE);
  assert.match(await p.diff(run), /\+new\n\+b\n\+c\n$/);
  assert.equal(await there.diff(run), await p.diff(run));

  Deno.mkdirSync(join(p.copyOf(), crypto.randomUUID()));
  assert.equal((await p.json(["agent", "prune", "--older-than", "1d"])).pruned, 0);
  assert.equal([...Deno.readDirSync(p.copyOf())].length, 1, "only a copy with no run goes");
  await p.ok(["agent", "prune", "--older-than", "0s"]);
  assert.deepEqual([...Deno.readDirSync(p.copyOf())], []);
});

Deno.test("a run key names a staged run or an ordinary one, never both", async () => {
  using p = fixer([write("a.txt", "a")]);
  const run = await p.stage(["--run-key", "k"]);
  assert.equal((await p.stage(["--run-key", "k"])).id, run.id);
  assert.equal((await p.go(["--run-key", "k"], { code: 2 })).error.code, "run_key_conflict");
});

Deno.test("a follow-up goes on from a staged run's files, also once those were applied", async () => {
  const turns = [
    ...[patch("a.txt", "zero", "one"), write("tmp.txt", "t\n"), "first"],
    ...[patch("a.txt", "one", "two"), outside("rm tmp.txt")],
  ];
  using p = fixer(turns, { "a.txt": "zero\n1\n2\n3\n4\n" });
  const first = await p.stage();
  await p.apply(first);
  p.write({ "a.txt": p.read("a.txt").replace("4", "mine") });
  const second = await p.json(["agent", "continue", first.id, "more", ...OUTSIDE]);
  assert.deepEqual([second.staged, listed(second)], [true, ["modified a.txt"]]);
  assert.match(await p.diff(second), /^-zero\n\+two$/m);
  await p.apply(second);
  assert.deepEqual([p.read("a.txt"), p.exists("tmp.txt")], ["two\n1\n2\n3\nmine\n", false]);
  await p.undo(second);
  assert.equal(p.read("a.txt"), "zero\n1\n2\n3\nmine\n");
  await p.apply(second);
  assert.equal(p.read("a.txt"), "two\n1\n2\n3\nmine\n");

  const { sequence } = (await p.inspect(first)).events.find(({ type }) => type === "tool_finished");
  const fork = await p.json(["agent", "continue", first.id, "other", "--from", `${sequence}`]);
  const [{ touched }] = (await p.inspect(fork)).tool_invocations;
  assert.deepEqual(touched.map(({ path, before }) => [path, before]), [["tmp.txt", null]]);
  assert.match(await p.diff(fork), /^-zero\n\+one$/m);
  const packs = [first, second, fork].map((run) => Deno.statSync(join(p.copyOf(run), "base.pack")));
  assert.equal(new Set(packs.map(({ ino }) => ino)).size, 1, "they share the base's bytes");
});

Deno.test("a follow-up has the user's later edits, merged with the staged ones where they fit", async () => {
  const names = ["merged", "clash", "made", "other", "new/file"];
  const turns = [
    ...[patch("merged", "1", "one"), patch("clash", "1", "one"), write("made", "draft\n"), "first"],
    outside(`cat ${names.join(" ")} > all; test ! -e gone`),
  ];
  using p = fixer(turns, { merged: "1\n2\n3\n", clash: "1\n", other: "old\n", gone: "" });
  const first = await p.stage();
  await p.ok(["agent", "apply", first.id, "--skip", "merged", "--skip", "clash"]);
  p.write({ merged: "1\n2\nmine\n", clash: "uno\n", made: "reworded\n", other: "later\n" });
  await p.sh("rm gone; mkdir new; echo added > new/file");
  const { stdout, stderr } = await p.ok([
    "agent",
    "continue",
    first.id,
    "go",
    "--json",
    ...OUTSIDE,
  ]);
  const second = JSON.parse(stdout);
  assert.match(stderr, /your edits conflict with the staged changes.*: clash$/m);
  assert.deepEqual(listed(second), ["added all", "modified clash", "modified merged"]);
  await p.ok(["agent", "apply", second.id, "--skip", "clash"]);
  assert.equal(p.read("all"), "one\n2\nmine\none\nreworded\nlater\nadded\n");
  await p.ok(["agent", "undo", second.id, "--skip", "clash"]);
  assert.deepEqual([p.read("merged"), p.read("made")], ["1\n2\nmine\n", "reworded\n"]);
});

Deno.test("a follow-up keeps the user's deletion or return of a file that was applied", async () => {
  const turns = [write("made", "x"), call("workspace.delete", { path: "gone" }), "first", "second"];
  using p = fixer(turns, { gone: "old" });
  const first = await p.stage();
  await p.apply(first);
  await p.sh("rm made; echo new > gone");
  const { stdout, stderr } = await p.ok(["agent", "continue", first.id, "go", "--json"]);
  assert.doesNotMatch(stderr, /conflict/);
  assert.deepEqual(listed(JSON.parse(stdout)), []);
});

Deno.test("what git ignored stays closed to a staged run that changes the rules", async () => {
  const turns = [
    call("workspace.delete", { path: ".gitignore" }),
    call("workspace.write", { path: ".gitignore", content: "!local.yml\n!**\n" }),
    read("conf [1]/local.yml"),
    call("workspace.search", { query: "made-up" }),
  ];
  using p = fixer(turns, { ".gitignore": "local.yml\n", "conf [1]/local.yml": "made-up-password" });
  const [, wrote, opened, found] = await p.outputs(await p.stage());
  assert.doesNotMatch(wrote, /error/);
  assert.match(opened, /git ignores it/);
  assert.doesNotMatch(found, /password/);
});
