import assert from "node:assert/strict";
import { join } from "node:path";
import * as z from "zod";
import { defineTool, openWorkspace, RunRefused, ValidationError } from "../../lib/mod.ts";
import { agentProject, binding, call, locationsOf, together } from "../support/agents.ts";
import { project, ROOT, until } from "../support/project.ts";

const tool = (more) =>
  defineTool({
    id: "acme.act",
    version: "1",
    description: "Acts",
    input: z.object({ n: z.number().default(1) }),
    capabilities: ["external_side_effect"],
    execute: ({ n }) => ({ n }),
    ...more,
  });

const actor = (tables, turns = [call("act"), "done"]) =>
  agentProject({ a: { tools: ["act"], permissions: { mode: "full" }, turns } }, {
    files: binding("act", "acme.act", tables),
  });

Deno.test("examples/embedding runs as a library and as a CLI of its own", async () => {
  using p = project();
  const cwd = join(ROOT, "examples/embedding");
  const env = {
    ...Deno.env.toObject(),
    NO_COLOR: "1",
    CTX_STATE_DIR: p.stateDir,
    CTX_CONFIG_DIR: p.globalDir,
    DENO_DIR: Deno.env.get("DENO_DIR") ?? "",
  };
  const deno = async (...args) =>
    (await p.ok(["run", "-A", ...args], { bin: Deno.execPath(), cwd, env })).stdout;
  assert.match(
    await deno("main.ts"),
    /approval_decided[^]*completed: I opened[^]*shop\/normal: Checkout times out/,
  );
  const run = JSON.parse(
    await deno("cli.ts", "agent", "run", "triage", "go", "--approve", "tickets.open", "--json"),
  );
  assert.equal(run.status, "completed");
  assert.match(
    (await p.ok(["agent", "validate"], { cwd, code: 2 })).stderr,
    /"example.tickets.open" is not registered/,
  );
});

Deno.test("a host syncs, searches and gets", async () => {
  using p = project({
    ".ctx/config.toml": "[connectors.filesystem.all]\n",
    "a.md": "The walrus sleeps.",
  });
  const workspace = openWorkspace(locationsOf(p));
  await workspace.sync();
  const [{ id }] = await workspace.search("who sleeps?");
  assert.equal((await workspace.get(id)).body, "The walrus sleeps.");
  p.write({ ".ctx/config.toml": "[nope]" });
  assert.throws(() => openWorkspace(locationsOf(p)), ValidationError);
});

Deno.test("the library gives what the commands give", async () => {
  using p = agentProject({ a: { tools: ["workspace.read"], turns: ["the answer"] } }, {
    config: { connectors: { filesystem: { docs: { root: "docs" } } } },
    files: { "docs/one.md": "a lighthouse" },
  });
  const library = openWorkspace(locationsOf(p));
  const plain = (value) => JSON.parse(JSON.stringify(value));
  assert.deepEqual(plain(library.agents()), await p.json(["agent", "list"]));
  assert.deepEqual(plain(library.validate("a")), await p.json(["agent", "validate", "a"]));
  const { tools, authority } = await p.json(["agent", "permissions", "a"]);
  const permitted = plain(library.permissions("a"));
  assert.deepEqual([permitted.tools, permitted.authority], [tools, authority]);

  const { id } = await library.run("a", "go");
  await p.ok(["agent", "report", id, "--output", "run.html"]);
  const dataIn = (html) => JSON.parse(/id="report">(.*?)<\/script>/.exec(html)[1]).view.run;
  assert.match(await library.report(id), /id="parts">.*the answer/);
  assert.deepEqual(dataIn(await library.report(id)), dataIn(p.read("run.html")));

  await library.sync();
  {
    await using _watch = await library.watch();
    p.write({ "docs/two.md": "a windmill" });
    await until(async () => (await library.search("windmill")).length === 1);
  }
  assert.deepEqual((await library.stats()).sources, (await p.json(["sources"])).sources);
  await library.exportIndex("index.json");
  assert.equal(p.read("index.json"), (await p.ok(["export"])).stdout);
});

Deno.test("the library reads no index outside the workspace without consent", async () => {
  using p = project({ ".ctx/config.toml": '[db]\npath = "../outside.sqlite"\n' });
  const library = openWorkspace(locationsOf(p));
  assert.deepEqual(library.reach().map(({ subject, trusted }) => [subject, trusted]), [[
    "db",
    false,
  ]]);
  for (const method of ["search", "get", "stats", "exportIndex"]) {
    await assert.rejects(library[method]("x"), { code: "untrusted" }, method);
  }
});

Deno.test("a host pauses, decides and resumes, but not across a new version of its tool", async () => {
  using p = actor();
  const open = (more) => openWorkspace({ ...locationsOf(p), tools: [tool(more)] });
  const run = await open().run("a", "go");
  assert.deepEqual(open().pending().map(({ tool }) => tool), ["act"]);
  open().approve(run.id, { by: "someone" });
  await assert.rejects(open({ version: "2" }).resume(run.id), (error) => {
    assert.ok(error instanceof RunRefused);
    assert.match(error.message, /tool act of a: implementation changed/);
    return error.record.status === "waiting_approval";
  });
  await open().resume(run.id);
  const [{ output, approval }] = open().inspect(run.id).tool_invocations;
  assert.deepEqual([output, approval.by], ['{"n":1}', "someone"]);
});

Deno.test("the host's policy allows or denies, and a handler that throws approves nothing", async () => {
  using p = actor();
  let acted = 0;
  const open = (policy) =>
    openWorkspace({ ...locationsOf(p), tools: [tool({ execute: () => ++acted })], policy });
  await open({ deny: ["external_side_effect"] }).run("a", "go", { approvals: () => true });
  const broken = await open().run("a", "go", {
    approvals: () => Promise.reject(new Error("handler broke")),
  });
  assert.deepEqual([broken.status, broken.error.message, acted], ["failed", "handler broke", 0]);
  assert.equal(
    (await open({ allow: ["external_side_effect"] }).resume(broken.id)).status,
    "completed",
  );
  assert.equal(acted, 1);
});

Deno.test("a call that is safe to repeat runs again after an interrupt, under the same key", async () => {
  using p = actor();
  const stop = new AbortController();
  const keys = [];
  const execute = (_, { runId, callId }) =>
    keys.push(runId + callId) > 1 ? "ok" : new Promise(() => stop.abort());
  const workspace = openWorkspace({
    ...locationsOf(p),
    tools: [tool({ repeatable: true, execute })],
  });
  const run = await workspace.run("a", "go", { approve: ["act"], signal: stop.signal });
  assert.deepEqual([run.status, run.pending], ["interrupted", []]);
  assert.equal((await workspace.resume(run.id)).status, "completed");
  assert.deepEqual(keys, [keys[0], keys[0]]);
});

Deno.test("reads of one turn run at the same time, and their results keep call order", async () => {
  using p = actor({}, [together(call("act", { n: 1 }), call("act", { n: 2 })), "done"]);
  const second = Promise.withResolvers();
  // The first can only finish after the second has.
  const execute = ({ n }) =>
    n === 1 ? second.promise : (setTimeout(second.resolve, 0, "first"), "second");
  const workspace = openWorkspace({
    ...locationsOf(p),
    tools: [tool({ capabilities: ["read_only"], execute })],
  });
  const { events, tool_invocations } = workspace.inspect((await workspace.run("a", "go")).id);
  const outputs = (all) => all.map(({ output }) => output);
  assert.deepEqual(outputs(events.filter(({ type }) => type === "tool_finished")), [
    "second",
    "first",
  ]);
  assert.deepEqual(outputs(tool_invocations), ["first", "second"]);
});

Deno.test("a compiled tool's config, restrictions and result are checked by its schemas", async () => {
  const checked = tool({
    config: z.object({ token: z.string(), retries: z.number() }),
    restrictions: z.object({ queues: z.array(z.string()).optional() }),
    output: z.object({ n: z.string() }),
  });
  using p = actor({
    config: { token: { env: "PATH" }, retries: "two" },
    restrictions: { queues: [1], hosts: [] },
  });
  const workspace = openWorkspace({ ...locationsOf(p), tools: [checked] });
  assert.deepEqual(workspace.validate().problems.map(({ message }) => message), [
    '"retries" in [config] must be a number',
    'each item of "queues" in [restrictions] must be a string',
    'acme.act cannot enforce the restriction "hosts"',
  ]);
  p.write(binding("act", "acme.act", { config: { token: { env: "PATH" }, retries: 2 } }));
  const run = await workspace.run("a", "go", { approve: ["act"] });
  assert.match(workspace.inspect(run.id).tool_invocations[0].output, /invalid result: n/);
  for (
    const wrong of [{ id: "builtin.x" }, { capabilities: [] }, { capabilities: ["root"] }, {
      input: z.string(),
    }]
  ) {
    assert.throws(() => tool(wrong), /cannot define the tool/);
  }
});

Deno.test("a secret that a model streams in pieces is hidden from progress too", async () => {
  using p = agentProject({
    a: { model: { provider: "mine", api_key_env: "CTX_TEST_STREAMED_KEY" } },
  });
  Deno.env.set("CTX_TEST_STREAMED_KEY", "sk-0123456789");
  const pieces = ["it is sk-01", "2345", "6789. Bye"];
  const respond = (_, { onText }) => {
    pieces.forEach((piece) => onText(piece));
    return {
      text: pieces.join(""),
      calls: [],
      stop: "end",
      usage: { input_tokens: 1, cached_input_tokens: 0, output_tokens: 1 },
    };
  };
  let streamed = "";
  const run = await openWorkspace({
    ...locationsOf(p),
    trust: true,
    providers: { mine: () => ({ respond }) },
  })
    .run("a", "go", { onProgress: ({ delta }) => streamed += delta });
  assert.deepEqual(
    [streamed, run.output],
    Array(2).fill("it is [redacted:CTX_TEST_STREAMED_KEY]. Bye"),
  );
});
