// Cases that have a private copy, and the program that checks it.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { sandboxTest } from "../sandbox/support.ts";
import { mockChat } from "../support/mock_chat.ts";
import { batchProject, inputOf, jsonl, numbered, on, turnsOf } from "./support.ts";

const WRITER = { tools: ["workspace.write"], permissions: { mode: "workspace-write" } };

/** A model that writes its input to `out.txt`, unless that is "idle". */
const writer = () =>
  mockChat((body) => {
    const args = { path: "out.txt", content: `${inputOf(body)}\n` };
    const isDone = turnsOf(body) || inputOf(body) === "idle";
    return isDone ? "ok" : { calls: [{ name: "workspace_write", arguments: args }] };
  });

const copiesOf = (p) =>
  readdirSync(p.stateDir, { recursive: true }).filter((it) => /copies\/[^/]+$/.test(it)).length;

Deno.test("each staged case has its own copy, and leaves only its changes", async () => {
  await using mock = writer();
  using p = batchProject({ a: { model: on(mock), ...WRITER } }, numbered(3));
  const { results } = await p.batch(["--staged", "--key", "k"]);
  assert.deepEqual([p.exists("out.txt"), copiesOf(p)], [false, 1]);
  await p.ok(["agent", "apply", results[1].run_id]);
  assert.equal(p.read("out.txt"), "case 2\n");
  assert.match((await p.batch(["--key", "k"], { code: 2 })).error.message, /cases were staged/);
});

sandboxTest("a check sees its case's files in the sandbox, and changes nothing", async () => {
  await using mock = writer();
  const sh = (input, script) => ({ input, expect: { check: ["sh", "-c", script] } });
  const cases = [
    sh("one", "grep -qx one out.txt && grep -q built made.gen && echo more >> a.txt"),
    sh("two", "cat out.txt; echo wrong >&2; exit 7"),
    sh("idle", 'test ! -e out.txt && test "$MODE,$TOKEN" = "ci,"'),
    { input: "four", expect: { check: ["./absent"] } },
  ];
  const files = {
    ".gitignore": "*.gen\n",
    "made.gen": "built",
    ".ctx/tools/sh.toml": `schema_version = 1\n[tool]\nname = "sh"
      implementation = "builtin.workspace.exec"\n[config]\nenv = { MODE = "ci", TOKEN = { env = "TOKEN" } }`,
  };
  const agent = { ...WRITER, model: on(mock), tools: ["workspace.write", "sh"] };
  using p = batchProject({ a: agent }, cases, { files });
  p.env.TOKEN = "very-secret-value";
  const go = async () => (await p.batch(["--key", "k", "--trust"], { code: 1 })).results;
  const results = await go();
  assert.deepEqual(results.map((it) => it.outcome), ["passed", "failed", "passed", "unfinished"]);
  assert.match(results[1].failures[0], /^the check sh -c .* exited with 7\ntwo\nwrong$/);
  assert.match(results[3].failures[0], /^its check did not run: .*absent/);
  assert.deepEqual([p.exists("out.txt"), p.read("a.txt")], [false, "port 4711\n"]);
  const { run } = await p.json(["agent", "inspect", results[0].run_id]);
  assert.deepEqual(run.changes, [{ path: "out.txt", change: "added" }]);

  const paid = mock.requests.length;
  p.write({ "cases.jsonl": jsonl(cases.with(3, sh("four", "grep -qx four out.txt"))) });
  assert.deepEqual((await go()).map((it) => it.passed), [true, false, true, true]);
  assert.deepEqual([mock.requests.length, copiesOf(p)], [paid, 1]);

  p.write({
    "cases.jsonl": jsonl([
      sh("one", "! grep -q more a.txt"),
      sh("two", "grep -qx two out.txt"),
      ...cases.slice(2, 3),
    ]),
  });
  assert.equal((await p.batch(["--key", "k", "--trust"])).summary.passed, 3);
});

Deno.test("a policy against programs refuses checks before any case runs", async () => {
  using p = batchProject({ a: {} }, [{ input: "go", expect: { check: ["true"] } }]);
  const { globalDir } = p;
  Deno.mkdirSync(globalDir, { recursive: true });
  Deno.writeTextFileSync(`${globalDir}/config.toml`, '[policy]\ndeny = ["process_execute"]\n');
  assert.match((await p.batch([], { code: 2 })).error.message, /denies process_execute/);
  assert.deepEqual(await p.json(["agent", "history"]), []);
});
