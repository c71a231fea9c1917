import assert from "node:assert/strict";
import { ModelError, openWorkspace } from "../../lib/mod.ts";
import { APPROVE, unruly } from "../mcp/support.ts";
import { agentFiles, binding, call, locationsOf, together } from "../support/agents.ts";
import { checkout, LUA, TEAM } from "./support.ts";

const permissions = { mode: "full" };
const read = (path, id) => call("workspace.read", { path }, id);

Deno.test("a tree replays from its id or its file, with no model and no side effect", async () => {
  using a = checkout();
  const run = await a.go(["--approve", "mark"]);
  const expected = {
    run_id: run.id,
    agent: "lead",
    matches: true,
    difference: null,
    model_turns: 6,
    calls_compared: 2,
    calls_from_record: 2,
    calls_affected: 0,
  };
  const before = await a.json(["agent", "history"]);
  assert.deepEqual(await a.replay(run.id.slice(0, 8)), expected);
  assert.deepEqual(await a.json(["agent", "history"]), before);

  // Another workspace id, and a provider that has no key.
  const lead = { ...TEAM.lead, model: { provider: "openai", model: "any" } };
  using b = checkout({ ...TEAM, lead }, { config: { workspace: {} } });
  assert.deepEqual(await b.replay(await a.export(run)), expected);
  assert.deepEqual([a.effects(), b.effects()], [["helper", "lead"], []]);
  assert.ok(!b.exists(b.stateDir));
});

Deno.test("the first difference in prompt, schema, authority, result or end is a diff", async () => {
  using p = checkout();
  const file = await p.export(await p.go(["--approve", "mark"]));
  const agent = (name, change) => agentFiles({ ...TEAM, [name]: { ...TEAM[name], ...change } });
  const config = { argv: ["echo", "{word}"], parameters: { word: "integer" } };
  const cases = [
    [agent("helper", { prompt: "Be brief." }), /helper: prompt/, /^-Do the task\.\n\+Be brief/m],
    [
      agent("lead", { permissions: { allow: ["read_only", "agent_delegate", "process_execute"] } }),
      /lead: authority/,
      /^\+ {2}"network": "denied"/m,
    ],
    [binding("mark", "builtin.command", { config }), /tool mark of lead/, /^\+.*"echo"/m],
    [{ "long.txt": "another\n" }, /result of workspace\.read, call 1/, /^\+1\tanother$/m],
    [agent("lead", { execution: { max_turns: 1 } }), /ends otherwise/, /^\+.*turn_budget/m],
  ];
  for (const [files, description, diff] of cases) {
    using changed = checkout(TEAM, { files });
    const { difference } = await changed.replay(file, 1);
    assert.match(difference.description, description);
    assert.match(difference.diff, diff);
  }
  p.write({ "long.txt": "\x1b[2Jgone\n" });
  const { stdout } = await p.ok(["agent", "replay", file], { code: 1 });
  assert.match(stdout, /differs: .*\n--- recorded\n\+\+\+ today\n[^]*^\+1\t\\u001b\[2Jgone/m);
});

Deno.test("denials, refused calls, reused ids and records that stop short all replay", async () => {
  const turns = [
    together(read("long.txt", "x"), read("missing"), read("long.txt", "x"), call("nothing")),
    call("workspace.patch", { path: "long.txt", old_text: "absent", new_text: "" }),
    call("workspace.write", { path: "new.txt", content: "" }),
    call("mark", { word: "x" }),
    "done",
  ];
  const tools = ["workspace.read", "workspace.patch", "workspace.write", "mark"];
  using p = checkout({ dev: { tools, permissions, turns } });
  const run = await p.go([], { code: 3 });
  assert.equal((await p.replay(run.id)).model_turns, 3);
  await p.ok(["agent", "deny", run.id, "--reason", "not there"]);
  await p.resume(run, [], { code: 3 });
  await p.approve(run);
  p.write({ "../home/.config/ctx/config.toml": '[policy]\nallow = ["workspace_write"]' });
  assert.equal((await p.replay(run.id)).calls_compared, 5);
  await p.ok(["agent", "cancel", run.id]);
  assert.equal((await p.replay(run.id)).model_turns, 4);
  assert.ok(!p.exists("new.txt") && !p.exists("effects"));
});

Deno.test("searches match in a fresh checkout, whose files have other times and paths", async () => {
  const config = { connectors: { filesystem: { docs: { root: "docs" } } } };
  const files = { "docs/a.md": `# Pricing\n${"Orders are priced by weight.\n".repeat(4000)}` };
  const agents = { dev: { tools: ["search", "get"], model: { provider: "extractive" } } };
  using a = checkout(agents, { config, files });
  const run = await a.json(["agent", "run", "dev", "How are orders priced?"]);
  const file = await a.export(run);
  using b = checkout(agents, { config, files });
  Deno.utimeSync(b.path("docs/a.md"), 1e9, 1e9);
  const cwd = `${b.root} with a longer name`;
  Deno.renameSync(b.root, cwd);
  assert.equal((await b.json(["agent", "replay", file], { cwd })).calls_compared, 2);
  a.write({ "docs/a.md": "# Pricing\nOrders are priced by size.\n" });
  assert.match((await a.replay(file, 1)).difference.diff, /^\+.*by size/m);
});

Deno.test("shortened results, an overflow and a failed child replay as they happened", async () => {
  const reopen = call("runtime.reopen", { result: 1 });
  const turns = [read("big"), read("big"), read("big"), reopen];
  const agents = {
    lead: {
      tools: ["workspace.read", "agent.invoke"],
      delegation: { allow: ["helper"] },
      model: { context_tokens: 4000 },
      turns: [...turns, call("agent.invoke", { agent: "helper", input: "go" }), "done"],
    },
    helper: { tools: ["workspace.read"], model: { provider: "failing" } },
  };
  using p = checkout(agents, { files: { big: "word ".repeat(1000) } });
  const usage = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };
  const calls = [{ id: "a", name: "workspace.read", arguments: '{"path":"big"}' }];
  const failures = [undefined, "context_overflow", "provider_rejected"];
  const respond = () => {
    const code = failures.shift();
    if (code) return Promise.reject(new ModelError(code, "no", { filtered: true }));
    return Promise.resolve({ text: "", calls, stop: "end", usage });
  };
  const library = openWorkspace({ ...locationsOf(p), providers: { failing: () => ({ respond }) } });
  const run = await library.run("lead", "go");
  const outputs = library.inspect(run.id).tool_invocations.map(({ output }) => output);
  assert.match(outputs.slice(3).join(), /^1\tword [^]*helper failed: no$/);
  assert.equal(failures.length, 0);
  const { difference, calls_compared } = await library.replay(run.id);
  assert.deepEqual([difference, calls_compared], [null, 6]);
});

Deno.test("replay loads no Lua script", async () => {
  const dev = { tools: ["hello"], permissions, turns: [call("hello"), "done"] };
  using p = checkout({ dev }, LUA);
  const run = await p.go(["--approve", "hello"]);
  Deno.removeSync(p.path("needed"));
  assert.equal((await p.go(["--approve", "hello"], { code: 1 })).error.code, "preparation_failed");
  assert.equal((await p.replay(run.id)).calls_from_record, 1);
});

Deno.test("replay starts no MCP server", async () => {
  using p = unruly(["echo", "fail"], [call("mcp.s.echo", { n: 1 }), call("mcp.s.fail")]);
  const run = await p.go(APPROVE);
  const { stdout } = await p.ok(["agent", "replay", run.id]);
  assert.match(stdout, /matches .*2 from the record/);
  assert.equal(p.heard("started").length, 1);
});

Deno.test("a run that reads what it edits matches both before and after its edits", async () => {
  const look = [read("a.txt"), call("workspace.search", { query: "old" }), call("workspace.list")];
  const turns = [
    together(...look),
    call("workspace.patch", { path: "./a.txt", old_text: "old", new_text: "new" }),
    call("workspace.read", { path: "a.txt", start_line: 2 }),
    call("workspace.write", { path: "made/b.txt", content: "b" }),
    together(read("made/b.txt"), read("long.txt"), call("workspace.list", { glob: "*.txt" })),
    "done",
  ];
  const tools = ["read", "search", "list", "patch", "write"].map((name) => `workspace.${name}`);
  const fresh = () =>
    checkout({ dev: { tools, permissions, turns } }, { files: { "a.txt": "one\nold\n" } });
  using after = fresh();
  using before = fresh();
  const file = await after.export(await after.go(["--approve", "workspace_write"]));
  for (const p of [after, before]) {
    const { calls_compared, calls_affected } = await p.replay(file);
    assert.deepEqual([calls_compared, calls_affected], [4, 3]);
    // What the run did not do is still a difference: in another file, and in the edited one.
    p.write({ "long.txt": "other" });
    assert.match((await p.replay(file, 1)).difference.description, /read, call 8/);
    p.write({ "a.txt": `zero\n${p.read("a.txt")}` });
    assert.match((await p.replay(file, 1)).difference.description, /read, call 1/);
  }
});

Deno.test("a read before and after a command matches either of its two results", async () => {
  const turns = [read("effects"), call("mark", { word: "x" }), read("effects"), "done"];
  const dev = { tools: ["workspace.read", "mark"], permissions, turns };
  using p = checkout({ dev }, { files: { effects: "" } });
  const { id } = await p.go(["--approve", "mark"]);
  for (const [effects, code] of [["x\n", 0], ["", 0], ["y\n", 1]]) {
    p.write({ effects });
    assert.equal((await p.replay(id, code)).calls_affected, 1 - code);
  }
});

Deno.test("searches match with the run's own edit in the index, or without it", async () => {
  const turns = [
    call("workspace.patch", { path: "docs/a.md", old_text: "weight", new_text: "size and more" }),
    together(call("search", { query: "price" }), call("search", { query: "tax" })),
    "done",
  ];
  using p = checkout({ dev: { tools: ["search", "workspace.patch"], permissions, turns } }, {
    config: { connectors: { filesystem: { docs: { root: "docs" } } } },
    files: {
      "docs/a.md": "price by weight",
      "docs/b.md": "tax",
      "docs/c.md": "a tax on it",
      "docs/d.md": "one more text that is far from being about a tax",
    },
  });
  const { id } = await p.go(["--approve", "workspace_write"]);
  assert.equal((await p.replay(id)).calls_affected, 0);
  p.write({ "docs/a.md": "price by weight" });
  assert.equal((await p.replay(id)).calls_affected, 1);
  p.write({ "docs/b.md": "no tax" });
  assert.match((await p.replay(id, 1)).difference.diff, /^\+.*no tax/m);
});
