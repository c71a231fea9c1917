// A full disk and a read-only folder, under each command that stores or writes something.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fixer, write } from "../../changes/support.ts";
import { editorOf, talker } from "../../conversations/support.ts";
import { assertPlain } from "../../faults/support.ts";
import { logIn } from "../../mcp/oauth_client.ts";
import { protectedServer } from "../../mcp/oauth_server.ts";
import { agentProject, call } from "../../support/agents.ts";
import { noNamespaces } from "../../support/namespace.ts";
import { CTX_BIN, snapshot, until } from "../../support/project.ts";

const test = (name, body) => Deno.test(name, { ignore: noNamespaces }, body);

/**
 * Moves `folder` to a small disk in a namespace, in which the project's commands run from then on.
 * `spoil` takes "full" or "read-only", and `mend` takes either back.
 */
async function smallDisk(p, folder) {
  const script = `cp -a "$0" ../kept; mount -t tmpfs -o size=4m tmpfs "$0"; cp -a ../kept/. "$0"
    echo ready; exec cat`;
  const holder = p.start(["-Urm", "sh", "-ec", script, folder], { bin: "unshare", stdin: "open" });
  await until(() => holder.stdout);
  const { pid } = holder.child;
  const enter =
    `#!/bin/sh\nexec nsenter -t ${pid} -U -m --preserve-credentials sh -c 'cd "$0" && exec "$@"' "$PWD"`;
  p.write({ "../ctx": `${enter} '${CTX_BIN}' "$@"`, "../sh": `${enter} sh -c "$@"` });
  for (const name of ["../ctx", "../sh"]) Deno.chmodSync(p.path(name), 0o755);
  const { start } = p;
  p.start = (args, options) => start(args, { bin: p.path("../ctx"), ...options });
  const sh = async (script) => (await p.ok([script, folder], { bin: p.path("../sh") })).stdout;
  return {
    sh,
    spoil: (fault) =>
      sh(fault === "full" ? '! cat /dev/zero > "$0/.fill"' : 'mount -o remount,bind,ro "$0"'),
    mend: () => sh('mount -o remount,bind,rw "$0" && rm -f "$0/.fill"'),
  };
}

const FAULTS = {
  full: /No space left|disk is full|disk I\/O/,
  "read-only": /read-?only|unable to open/i,
};
const CASES = { "cases.jsonl": '{"input":"x"}\n{"input":"y"}\n' };
const SOURCE = { connectors: { filesystem: { all: {} } } };

for (const [fault, cause] of Object.entries(FAULTS)) {
  test(`with a ${fault} state folder, each command says so, and the journal stays whole`, async () => {
    using p = agentProject({ a: { turns: ["one", "two"] } }, { files: CASES });
    const { id } = await p.go();
    const disk = await smallDisk(p, p.stateDir);
    await disk.spoil(fault);
    for (
      const command of [
        `continue ${id} more`,
        "chat a",
        "batch a cases.jsonl",
        "usage",
        `export ${id} --output r.json`,
      ]
    ) {
      const { stderr } = await p.ok(["agent", ...command.split(" ")], { stdin: "hi", code: 1 });
      assertPlain(stderr, cause);
    }
    assert.match((await p.ok(["doctor"], { code: 1 })).stdout, /^state +failed/m);
    await disk.mend();
    assert.deepEqual((await p.json(["agent", "history"])).map((run) => run.id), [id]);
    assert.equal((await p.json(["agent", "continue", id, "more"])).output, "two");
  });

  test(`a file on a ${fault} disk is named, and keeps what it held`, async () => {
    using p = agentProject({ a: {} }, {
      config: SOURCE,
      files: { ...CASES, "a.md": "walrus", "out/kept.html": "kept" },
    });
    await p.ok(["sync"]);
    const { id } = await p.go();
    const disk = await smallDisk(p, p.path("out"));
    await disk.spoil(fault);
    for (
      const command of [
        "export --output",
        `agent export ${id} --output`,
        `agent report ${id} --output`,
        "agent batch a cases.jsonl --junit",
      ]
    ) {
      const { stderr } = await p.ok([...command.split(" "), "out/kept.html"], { code: 1 });
      assertPlain(stderr, cause);
      assert.match(stderr, /cannot write .*out\/kept.html: /);
    }
    await disk.mend();
    assert.equal(await disk.sh("ls -A out; cat out/kept.html"), "kept.html\nkept");
    assert.equal((await p.json(["agent", "history"])).length, 1, "no case was paid for");
  });

  test(`an edit of many files that reaches a ${fault} disk changes none`, async () => {
    const edits = ["a.txt", "out/b.txt"].map((path) => ({
      path,
      old_text: "old",
      new_text: "new",
    }));
    const turns = [
      call("workspace.patch", { edits }),
      // No file can be renamed onto another disk, full or not.
      call("workspace.move", { from: "dir", to: "out/dir" }),
      ...fault === "full" ? [] : [call("workspace.delete", { path: "out" })],
    ];
    const tools = turns.map(({ tool_calls: [{ name }] }) => name);
    using p = agentProject({
      a: { tools, permissions: { mode: "full" }, turns: [...turns, "done"] },
    }, {
      files: { "a.txt": "old", "dir/c.txt": "old", "out/b.txt": "old" },
    });
    const before = snapshot(p.root);
    const disk = await smallDisk(p, p.path("out"));
    await disk.spoil(fault);
    const calls = await p.calls(["--approve", "workspace_write"]);
    assert.deepEqual(calls.map(({ status }) => status), turns.map(() => "error"));
    assert.match(
      calls[0].output,
      fault === "full"
        ? /cannot write out\/b\.txt: No space left/
        : /out\/b\.txt: its folder is read-only/,
    );
    await disk.mend();
    assert.equal(await disk.sh("ls -A out; cat out/b.txt"), "b.txt\nold");
    assert.deepEqual(snapshot(p.root), before);
  });

  test(`an apply or an undo that reaches a ${fault} disk names the file, and changes none`, async () => {
    const paths = ["a.txt", "out/b.txt", "z/new.txt"];
    using p = fixer(paths.map((path) => write(path, "new")), {
      "a.txt": "old",
      "out/b.txt": "old",
    });
    const run = await p.stage();
    const disk = await smallDisk(p, p.path("out"));
    const files = () => disk.sh("find . -path ./.ctx -prune -o -print | sort; cat a.txt out/b.txt");
    for (const verb of ["apply", "undo"]) {
      const before = await files();
      await disk.spoil(fault);
      const { stderr } = await p.ok(["agent", verb, run.id], { code: 1 });
      assertPlain(stderr, cause);
      assert.match(stderr, /cannot write out\/b\.txt: /);
      await disk.mend();
      assert.equal((await p.ok(["agent", "history"])).stderr, "", "nothing is left to finish");
      assert.equal(await files(), before);
      assert.equal((await p[verb](run)).files.length, 3);
    }
  });

  test(`on a ${fault} disk no login begins, and no refresh token is spent`, async () => {
    await using server = protectedServer();
    using p = agentProject({ a: {} }, { config: { mcp_servers: { web: { url: server.url } } } });
    await logIn(p);
    const disk = await smallDisk(p, join(p.stateDir, "logins"));
    await disk.spoil(fault);
    server.state.access.clear();
    assertPlain((await logIn(p)).stderr, cause);
    assertPlain((await p.ok(["tool", "mcp", "web"], { code: 1 })).stderr, cause);
    assert.equal(server.state.issued.length, 2);
    await disk.mend();
    await p.ok(["tool", "mcp", "web"]);
  });
}

test("a batch whose report no longer fits names the key that writes it later", async () => {
  const turns = [call("workspace.write", { path: "b", content: "x" }), "done"];
  using p = agentProject({
    a: { tools: ["workspace.write"], permissions: { mode: "full" }, turns },
  }, {
    files: { "cases.jsonl": '{"input":"x"}', "out/.keep": "" },
  });
  const disk = await smallDisk(p, p.path("out"));
  const batch = "agent batch a cases.jsonl --junit out/j.xml --approvals wait".split(" ");
  const live = p.start(batch);
  const { run_id } = await until(async () => (await p.json(["agent", "approvals"]))[0]);
  await disk.spoil("full");
  await p.ok(["agent", "approve", run_id]);
  const [, key] = /No space left.*\nhint: .* --key (\w+)/.exec((await live.done).stderr);
  await disk.mend();
  await p.ok([...batch, "--key", key]);
  assert.match(await disk.sh("cat out/j.xml"), /tests="1"/);
});

test("a batch whose journal fills up goes on under its key, with every case stored once", async () => {
  const cases = Array.from(
    { length: 60 },
    (_, n) => JSON.stringify({ input: `${n} `.repeat(20_000) }),
  );
  using p = agentProject({ a: {} }, { files: { "cases.jsonl": cases.join("\n") } });
  await p.go();
  const disk = await smallDisk(p, p.stateDir);
  const batch = "agent batch a cases.jsonl --key k".split(" ");
  assertPlain((await p.ok(batch, { code: 1 })).stderr, FAULTS.full);
  await disk.sh('mount -o remount,size=64m "$0"');
  assert.equal((await p.json(batch)).summary.passed, 60);
  assert.equal((await p.json(["agent", "usage"])).total.runs, 61);
});

test("an editor's session outlives a full disk", async () => {
  await using p = talker();
  await p.go();
  const disk = await smallDisk(p, p.stateDir);
  await using editor = await editorOf(p, [], p.path("../ctx"));
  await editor.open();
  await editor.say("first");
  await disk.spoil("full");
  await assert.rejects(editor.say("lost ".repeat(100_000)), FAULTS.full);
  await disk.mend();
  assert.equal(await editor.say("second"), "end_turn");
  assert.deepEqual(p.heard(), ["first", "second"]);
});

test("sync --watch warns of a full disk, and catches up once there is room", async () => {
  using p = agentProject({ a: {} }, { config: SOURCE, files: { "a.md": "walrus" } });
  await p.ok(["sync"]);
  const disk = await smallDisk(p, p.path(".ctx/data"));
  const live = p.start(["sync", "--watch"]);
  await until(() => /Watching/.test(live.stderr));
  await disk.spoil("full");
  p.write({ "b.md": Array.from({ length: 20_000 }, (_, n) => `w${n}`).join(" ") });
  await until(() => FAULTS.full.test(live.stderr));
  await disk.mend();
  await until(async () => (await p.json(["search", "w19999"])).results.length);
  assert.doesNotMatch(live.stderr, /^\s+at |Uncaught/m);
});
