// The crash matrix of staged runs. However one is killed, it ends in the same diff with no operator.
import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { killed, readyToApply, staged, stopInsideProgram } from "../changes/crash.ts";
import { boxed, fixer, listed, OUTSIDE, outside, patch, tree } from "../changes/support.ts";
import { engine, sandboxTest } from "../sandbox/support.ts";
import { call, locationsOf } from "../support/agents.ts";

const patchOf = async (workspace, id) =>
  (await workspace.diff(id)).files.map(({ patch }) => patch).join("");

Deno.test(`killed around each commit, a staged run ends in the same diff${engine ? "" : " (NOT RUN with programs: no sandbox)"}`, async () => {
  // Each step would show if it were taken twice, also the one that writes an ignored file.
  const program = boxed("mkdir made && echo x >> out.log && cat a.txt out.log >> made/b.txt");
  using p = fixer(
    [
      patch("a.txt", "$", "x$"),
      ...engine ? [program] : [],
      call("agent.invoke", { agent: "child", input: "your part" }),
    ],
    { ".gitignore": "*.log\n", "a.txt": "$\n" },
    {
      delegation: { allow: ["child"] },
      agents: {
        child: {
          tools: ["workspace.patch"],
          permissions: { mode: "workspace-write" },
          turns: [patch("a.txt", "$", "y$"), "child done"],
        },
      },
    },
  );
  const before = tree(p.root);
  const workspace = openWorkspace(locationsOf(p));
  const finish = (runKey) => workspace.run("fixer", "go", { staged: true, runKey });
  const expected = await patchOf(workspace, (await finish("whole")).id);
  assert.match(expected, engine ? /\+xy\$\n[^]*\+x\$\n\+x\n$/ : /\+xy\$\n$/);

  let rolledBack = 0;
  // A kill after a commit leaves the same journal as one before the next, but less in the copy.
  for (const when of ["before", "after"]) {
    for (let n = 1;; n++) {
      const key = `${when}:${n}`;
      if (!await killed(p, "../runs/killed_at_commit.js", key, staged(key))) break;
      const run = await finish(key);
      assert.equal(run.status, "completed", key);
      assert.equal(await patchOf(workspace, run.id), expected, key);
      const { events } = workspace.inspect(run.id);
      rolledBack += events.filter(({ type }) => type === "tool_withdrawn").length;
    }
  }
  assert.equal(rolledBack, engine ? 4 : 2);
  assert.deepEqual(tree(p.root), before);
});

sandboxTest(
  "interrupted inside a sandboxed program, a staged run rolls it back and runs it again",
  () => stopInsideProgram("SIGINT"),
  { linuxOnly: true },
);

Deno.test("killed inside a program that can reach outside, a staged run asks the operator", async () => {
  using p = fixer([outside("echo x >> a.txt; kill -9 $PPID")]);
  await p.run([...staged("k"), ...OUTSIDE]);
  const { id, pending: [{ call_id, reason }] } = await p.json([...staged("k"), ...OUTSIDE], {
    code: 4,
  });
  assert.equal(reason, "uncertain");
  await p.ok(["agent", "reconcile", id, call_id, "--outcome", "done"]);
  assert.deepEqual(listed(await p.resume({ id })), ["added a.txt"]);
  assert.match(await p.diff({ id }), /@@\n\+x\n$/);
});

Deno.test("killed at each write, an apply is all or nothing once any command has run", async () => {
  using p = await readyToApply();
  const outcomes = [];
  for (let point = 1; await p.killedAt(point); point++) {
    const { stderr } = await p.ok(["agent", "history"]);
    const isApplied = p.read("a.txt") === "new\n";
    assert.deepEqual(tree(p.root), isApplied ? p.after : p.before, `killed at ${point}`);
    outcomes.push(/is now (.*)/.exec(stderr)?.[1]);
    await p.workspace.undo(p.id);
    assert.deepEqual(tree(p.root), p.before);
  }
  assert.ok(outcomes.filter((outcome) => outcome === "finished").length >= 5, outcomes.join());
});

Deno.test("a killed apply whose remaining file was edited since is rolled back, also if killed again", async () => {
  using p = await readyToApply();
  for (let point = 1; p.read("a.txt") === "old\n"; point += 2) {
    await p.workspace.undo(p.id);
    assert.ok(await p.killedAt(point));
  }
  p.write({ "z.txt": "mine\n" });
  const recover = (point) => killed(p, "killed_at_write.js", point, ["agent", "history"]);
  for (let point = 3; await recover(point); point += 2);
  assert.deepEqual(tree(p.root), { ...p.before, "z.txt": `file ${btoa("mine\n")}` });
});
