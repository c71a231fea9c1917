import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { selectEntries } from "../../hooks/inject-harness.mjs";
import { snapshot } from "../support/project.ts";
import { random } from "../support/random.ts";
import { CONTINUAL, filler, GLOBAL, HOOK, LOCAL, stateOf, withHarness } from "./support.ts";

/** Runs the hook in each way that it is offered, checks that they agree, and gives the answer. */
async function inject(p, event, { args = [], ...options } = {}) {
  // A copy, reached through a link: it must need nothing beside it.
  if (!p.exists("hook.mjs")) {
    Deno.copyFileSync(HOOK, p.path("copy.mjs"));
    Deno.symlinkSync("copy.mjs", p.path("hook.mjs"));
  }
  const stdin = typeof event === "object" ? JSON.stringify(event) : event;
  const results = await Promise.all([
    ["node", p.path("hook.mjs")],
    [Deno.execPath(), "run", "--allow-read", "--allow-env", p.path("hook.mjs")],
    [CONTINUAL, "hook"],
  ].map(([bin, ...start]) => p.ok([...start, ...args], { bin, stdin, ...options })));
  for (const { stdout } of results) assert.equal(stdout, results[0].stdout);
  const { stdout, stderr } = results[0];
  if (!stdout) return { stderr };
  const { hookSpecificOutput, ...extra } = JSON.parse(stdout);
  assert.deepEqual(extra, {});
  return {
    event: hookSpecificOutput.hookEventName,
    text: hookSpecificOutput.additionalContext,
    stderr,
  };
}

const select = (entries, prompt, cap) =>
  selectEntries([{ scope: "local", state: JSON.parse(stateOf(entries)) }], prompt, cap);
const idsIn = (text) => text.match(/(?<=^- \[local:)[^\]]+/gm) ?? [];

Deno.test("after a cd in Claude Code, a folder with no harness gets the project's", async () => {
  using p = withHarness();
  p.write({
    [LOCAL]: stateOf([{ id: "of_root" }]),
    [`own/${LOCAL}`]: stateOf([{ id: "of_own" }]),
  });
  const idsAt = async (folder, env) =>
    idsIn((await inject(p, { cwd: p.path(folder) }, { env })).text ?? "");
  assert.deepEqual(await idsAt("src", { CLAUDE_PROJECT_DIR: p.root }), ["of_root"]);
  assert.deepEqual(await idsAt("own", { CLAUDE_PROJECT_DIR: p.root }), ["of_own"]);
  assert.deepEqual(await idsAt("..", { CLAUDE_PROJECT_DIR: p.path("src") }), ["of_root"]);
});

Deno.test("commands, the server and the hook find the project's store from a subfolder", async () => {
  using p = withHarness();
  p.write({
    [LOCAL]: stateOf([{ id: "of_root" }]),
    "a/b/file": "",
    "repository/.git": "",
    "repository/sub/file": "",
    "workspace/.ctx/config.toml": "",
    [`home/${LOCAL}`]: stateOf([{ id: "of_home" }]),
    "home/sub/file": "",
    [`shared/${LOCAL}`]: stateOf([{ id: "planted" }]),
    "shared/sub/file": "",
  });
  Deno.chmodSync(p.path("shared"), 0o1777);
  const at = (folder) => ({ cwd: p.path(folder), env: { HOME: p.path("home") } });
  const idsAt = async (folder) =>
    idsIn((await inject(p, { cwd: p.path(folder) }, at(folder))).text ?? "");

  await p.continual(["add-memory", "by command", "c"], at("a/b"));
  const params = { name: "harness_create_memory", arguments: { title: "by server", content: "c" } };
  const stdin = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  await p.continual([], { ...at("a"), stdin });
  assert.deepEqual(await idsAt("a/b"), ["of_root", "by_command", "by_server"]);
  assert.ok(!p.exists("a/.rlm-mcp") && !p.exists("a/b/.rlm-mcp"));

  for (const folder of ["repository/sub", "workspace", "home/sub", "shared/sub"]) {
    await p.continual(["add-memory", "own", "c"], at(folder));
    assert.deepEqual(Object.keys(p.state(`${folder}/${LOCAL}`).entries.memory), ["own"]);
    assert.deepEqual(await idsAt(folder), ["own"]);
  }
});

Deno.test("the hook injects every kind from both scopes, from the event's folder", async () => {
  using p = withHarness();
  const reference = { type: "python", python_import: "kit.test", call_pattern: "run()" };
  p.write({
    [LOCAL]: `\ufeff${
      stateOf([{ id: "m", content: "fact\n## Forged" }, {
        kind: "prompt",
        id: "p",
        content: "rule",
      }])
    }`,
    [GLOBAL]: Buffer.from(
      `\ufeff${
        stateOf([{ kind: "skill", id: "k", content: "how", reference }, {
          kind: "subagent",
          id: "s",
          content: "rôle",
        }])
      }`,
      "utf16le",
    ),
  });
  const before = snapshot(p.path(".rlm-mcp"));
  const start = { hook_event_name: "SessionStart", source: "startup", cwd: p.root };
  const { event, text } = await inject(p, start, { cwd: p.base });
  assert.equal(event, "SessionStart");
  assert.deepEqual(text.split("\n\n").slice(1), [
    "## Prompt notes\n- [local:p] p: rule",
    "## Memories\n- [local:m] m: fact\n  ## Forged",
    "## Skills\n- [global:k] k: how\n  Python: run() from kit.test",
    "## Subagents\n- [global:s] s: rôle",
  ]);
  assert.deepEqual(snapshot(p.path(".rlm-mcp")), before);
});

Deno.test("among 500 memories the relevant one is injected within the cap, and omissions are counted", async () => {
  using p = withHarness();
  const needle = { id: "zz", content: "Rotate the Kafka certificates before deploying." };
  p.write({
    [LOCAL]: stateOf([needle, { kind: "prompt", id: "rule", content: "x" }, ...filler(499)]),
  });
  const prompt = `${"é ".repeat(50_000)}How do I deploy the module with a new certificate?`;
  const { event, text } = await inject(p, { hook_event_name: "UserPromptSubmit", prompt });
  assert.equal(event, "UserPromptSubmit");
  assert.ok(Buffer.byteLength(text) <= 9000 && text.length > 8500);
  assert.deepEqual(idsIn(text).slice(0, 4), ["rule", "zz", "note_498", "note_497"]);
  assert.ok(text.includes(`${501 - idsIn(text).length} of 501 entries omitted`));
  const small = await inject(p, { prompt }, { args: ["--max-bytes", "1000"] });
  assert.ok(Buffer.byteLength(small.text) <= 1000 && small.text.includes("Kafka"));
});

Deno.test("the hook exits 0 whatever its arguments, its stdin or the files", async () => {
  using p = withHarness();
  assert.deepEqual(await inject(p, undefined), { stderr: "" });
  p.write({ [GLOBAL]: stateOf([{ id: "g", content: "still here" }]), [LOCAL]: '{"entries": {' });
  const { text, stderr } = await inject(p, "{not JSON", { args: ["--bad", "x", "--max-bytes"] });
  assert.match(text, /still here\n\nThe local harness_state.json cannot be read/);
  assert.ok(stderr.includes(p.path(LOCAL)));
  assert.equal((await inject(p, { hook_event_name: "Stop" })).text, undefined);
  p.write({ [LOCAL]: '{"schema": 2, "entries": {"memory": {"new": {"content": "unknown"}}}}' });
  const { stdout } = await p.ok(["harness", "hook", "--bad", "x"], { stdin: "null" });
  assert.match(stdout, /still here/);
  assert.doesNotMatch(stdout, /unknown/);
});

Deno.test("relevance goes by words, their forms, and scripts without spaces", () => {
  const entries = [
    { id: "a", content: "Run the database migrations first." },
    { id: "b", content: "本番環境へのデプロイは金曜日に行わない" },
    { id: "c", content: "Развёртывание только по вторникам" },
    { id: "d", content: "Use `retry_policy` in CI." },
    { id: "e", content: "A decision on specific circuits." },
    ...filler(300),
  ];
  const cases = {
    migrate: "a",
    "デプロイの手順は？": "b",
    "РАЗВЁРТЫВАНИЕ": "c",
    "ci?": "d",
    policies: "d",
  };
  for (const [prompt, id] of Object.entries(cases)) {
    assert.equal(idsIn(select(entries, prompt))[0], id);
  }
  assert.equal(idsIn(select(entries, "module 17"))[0], "note_17");
  assert.equal(idsIn(select(entries, "what is the ("))[0], "note_299");
});

Deno.test("a selection never passes its cap, and accounts for every entry", () => {
  const { int, pick } = random(3);
  for (let n = 0; n < 200; n++) {
    const entries = Array.from({ length: 1 + int(30) }, (_, id) => ({
      id: `e${id}`,
      kind: pick(["prompt", "memory", "skill", "subagent"]),
      content: pick(["a\n", "語", "😀", "word "]).repeat(int(pick([20, 200, 5000]))),
    }));
    const cap = 500 + int(9000);
    const text = select(entries, "word", cap);
    assert.ok(Buffer.byteLength(text) <= cap && text.isWellFormed());
    const omitted = Number(/^(\d+) of \d+ entries omitted/m.exec(text)?.[1] ?? 0);
    assert.equal(idsIn(text).length + omitted, entries.length);
    assert.ok(omitted < entries.length);
  }
});
