import assert from "node:assert/strict";
import { join } from "node:path";
import { agentFiles, binding } from "../support/agents.ts";
import { project, snapshot } from "../support/project.ts";

const agent = (name, extra = "") =>
  `[agent]\nname = "${name}"\n${extra}\n[prompt]\nsystem = "Help."\n`;
const FAKE = '[models.default]\nprovider = "fake"\n';

Deno.test("init writes a setup that validates, and never overwrites", async () => {
  using p = project({ ".ctx/tools/project-get.toml": "# mine" });
  const first = await p.json(["init"]);
  assert.deepEqual(first.kept, [".ctx/tools/project-get.toml"]);
  assert.equal(p.read(".ctx/tools/project-get.toml"), "# mine");

  using q = project();
  await q.ok(["init"]);
  await q.ok(["agent", "new", "helper"]);
  assert.deepEqual((await q.json(["agent", "validate"])).agents, ["helper", "project-researcher"]);
  q.write({ ".ctx/config.toml": FAKE });
  assert.deepEqual((await q.json(["init"])).created, []);
  assert.equal(q.read(".ctx/config.toml"), FAKE);
  assert.match((await q.ok(["agent", "new", "helper"], { code: 2 })).stderr, /already exists/);
  assert.match((await q.ok(["agent", "new", "../up"], { code: 2 })).stderr, /invalid name/);
});

Deno.test("validation reports every problem in one pass, with file, line and hint", async () => {
  using p = project({
    ".ctx/config.toml": `${FAKE}\n[retrieval]\nfinal_limt = 3\n\n[policy]\nallow = ["network"]\n`,
    ".ctx/agents/a.toml":
      '[prompt]\nsystem = """\ntool = 1\n"""\n[agent]\nname = "a"\ntool = []\nmodel = "defualt"\ntools = ["serch"]\n',
    ".ctx/agents/b.toml": '[agent]\nname = "b"\n\n[agent.execution]\nmax_turns = 1001\n',
    ".ctx/agents/c.toml": "[agent]\nname = “c”\n",
    ".ctx/tools/t.toml":
      '[tool]\nname = "git.mine"\nimplementation = "builtin.retrieval.search"\n[fixed]\nlimit = "many"\nlimt = 1\n[restrictions]\npaths = ["x"]\nsources = ["nope"]\n',
    ".ctx/tools/u.toml": '[tool]\nname = "u"\nimplementation = "rust.thing"\n',
  });
  const { stdout, stderr } = await p.ok(["agent", "validate", "--json"], { code: 2 });
  const { problems } = JSON.parse(stdout);
  const expected = [
    [".ctx/agents/a.toml", 7, /unknown key "tool" in \[agent\]/, /did you mean "tools"/],
    [".ctx/agents/a.toml", 8, /unknown model "defualt"/, /did you mean "default"/],
    [".ctx/agents/a.toml", 9, /unknown tool "serch"/, /did you mean "search"/],
    [".ctx/agents/b.toml", 1, /missing "prompt"/, /\[prompt\]/],
    [".ctx/agents/b.toml", 5, /at most 1000/, /lower/],
    [".ctx/agents/c.toml", 2, /invalid TOML/, /curly quotes/],
    [".ctx/config.toml", 5, /unknown key "final_limt"/, /did you mean "final_limit"/],
    [".ctx/config.toml", 7, /operator's/, /global config/],
    [".ctx/tools/t.toml", 2, /reserved/, /your own/],
    [".ctx/tools/t.toml", 5, /invalid fixed argument limit/, /integer/],
    [".ctx/tools/t.toml", 6, /no argument "limt"/, /did you mean "limit"/],
    [".ctx/tools/t.toml", 8, /cannot enforce the restriction "paths"/, /sources/],
    [".ctx/tools/t.toml", 9, /unknown source "nope"/, /Sources/],
    [".ctx/tools/u.toml", 3, /not registered/, /host program/],
  ];
  assert.deepEqual(
    problems.map(({ file, line }) => [file, line]),
    expected.map((row) => row.slice(0, 2)),
  );
  for (const [i, [, , message, hint]] of expected.entries()) {
    assert.match(problems[i].message, message);
    assert.match(problems[i].hint, hint);
  }
  assert.match(
    stderr,
    /^error: \.ctx\/agents\/a\.toml:7: unknown key "tool" in \[agent\]\nhint: /m,
  );
});

Deno.test("permissions that contradict each other, or that leave a tool or child unusable, are invalid", async () => {
  using p = project(agentFiles({
    both: { permissions: { mode: "full", allow: ["read_only"] } },
    overlap: { permissions: { allow: ["read_only"], require_approval: ["read_only"] } },
    blind: { tools: ["workspace.read"], permissions: { allow: ["network"] } },
    mute: { delegation: { allow: ["fine"] } },
    lonely: { tools: ["agent.invoke"] },
    unpriced: { model: { provider: "openai", model: "m" }, execution: { max_cost_usd: 1 } },
    fine: {},
  }));
  const { problems } = await p.json(["agent", "validate"], { code: 2 });
  assert.deepEqual(
    problems.map(({ file }) => file.match(/(\w+)\.toml/)[1]),
    ["blind", "both", "lonely", "mute", "overlap", "unpriced"],
  );
  await p.ok(["agent", "run", "fine", "a broken neighbour does not stop this one"]);
});

Deno.test("a binding whose folder does not exist is valid, with a warning", async () => {
  using p = project({
    ...agentFiles({ a: {} }),
    ...binding("docs", "builtin.scoped_file_read", { config: { root: "dosc" } }),
  });
  assert.match(
    (await p.ok(["tool", "bindings", "validate"])).stderr,
    /^warning: .*docs\.toml:6: the folder "dosc" does not exist/,
  );
});

Deno.test("the workspace is found from below, and merges over the global config", async () => {
  using p = project({ ".ctx/config.toml": '[models.default]\nmodel = "mine"\n', "a/b/x.txt": "" });
  p.write({
    [join(p.globalDir, "config.toml")]:
      '[models.default]\nprovider = "openai"\nmodel = "global"\nbase_url = "https://llm.example.com/v1"\n',
    [join(p.globalDir, "agents/shared.toml")]: agent("shared", 'description = "global"'),
  });
  const shown = await p.json(["agent", "show", "shared"], { cwd: p.path("a/b") });
  assert.deepEqual([shown.model.provider, shown.model.model], ["openai", "mine"]);
  assert.deepEqual(shown.reach, [], "the operator's own endpoint is no reach");

  p.write({ ".ctx/agents/shared.toml": agent("shared", 'description = "local"') });
  assert.match((await p.ok(["agent", "show", "shared"], { code: 2 })).stderr, /override = true/);
  p.write({ ".ctx/agents/shared.toml": agent("shared", 'description = "local"\noverride = true') });
  assert.equal((await p.json(["agent", "show", "shared"])).description, "local");
});

Deno.test("--config uses that file's agents alone, but keeps the operator's policy", async () => {
  using p = project({ ".ctx/config.toml": FAKE, ".ctx/agents/own.toml": agent("own") });
  const base = join(p.base, "base/.ctx");
  p.write({
    [join(p.globalDir, "config.toml")]: '[policy]\ndeny = ["network"]\n',
    [join(p.globalDir, "agents/global.toml")]: agent("global"),
    [join(base, "config.toml")]: FAKE,
    [join(base, "agents/base.toml")]: agent(
      "base",
      'tools = ["workspace.read"]\n[agent.permissions]\nmode = "full"',
    ),
  });
  const config = join(base, "config.toml");
  const names = async (...how) => (await p.json(...how)).map(({ name }) => name);
  assert.deepEqual(await names(["-c", config, "agent", "list"]), ["base"]);
  assert.deepEqual(await names(["agent", "list"], { env: { CTX_CONFIG: config } }), ["base"]);
  const { authority, tools } = await p.json(["agent", "show", "base", "--config", config]);
  assert.equal(authority.network, "denied");
  assert.deepEqual(tools[0].worker_permissions.read, [p.root]);
});

Deno.test("the older config/ctx.toml and its unused sections load", async () => {
  using p = project({
    "config/ctx.toml":
      '[embedding]\nprovider = "local"\n[registries.community]\nurl = "x"\n[vector_index]\nbackend = "auto"\n',
  });
  assert.match((await p.ok(["agent", "validate"])).stderr, /warning: .*"local"/);
  using none = project();
  assert.match((await none.ok(["agent", "list"], { code: 2 })).stderr, /ctx init/);
});

Deno.test("files resolve the same however they were saved", async () => {
  const files = {
    ...agentFiles({ a: { tools: ["docs"], prompt: "Réponds.\nVite." } }),
    ...binding("docs", "builtin.scoped_file_read", { config: { root: "." } }),
  };
  files[".ctx/agents/a.toml"] = files[".ctx/agents/a.toml"].replace(
    /system = .*/,
    'system = """\nRéponds.\nVite."""',
  );
  const utf16 = (text) =>
    new Uint8Array(Uint16Array.from(`\ufeff${text}`, (c) => c.charCodeAt(0)).buffer);
  const latin1 = (text) => Uint8Array.from(text, (c) => c.charCodeAt(0));
  using p = project();
  const hashes = new Set();
  for (
    const save of [
      (t) => t,
      (t) => `\ufeff${t}`,
      (t) => t.replaceAll("\n", "\r\n"),
      utf16,
      (t) => new Uint8Array([...latin1("# café\n"), ...new TextEncoder().encode(t)]),
    ]
  ) {
    p.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, save(text)])));
    const { hash, prompt } = await p.json(["agent", "show", "a"]);
    assert.equal(prompt, "Réponds.\nVite.");
    hashes.add(hash);
  }
  assert.equal(hashes.size, 1);
  p.write({ ".ctx/agents/a.toml": latin1(files[".ctx/agents/a.toml"]) });
  const { stderr } = await p.run(["agent", "show", "a"]);
  assert.match(
    stderr,
    /a\.toml:\d+: a value has bytes that are not UTF-8[^]*save the file as UTF-8/,
  );
});

Deno.test("reach is shown, needs consent, and needs it again once it changes", async () => {
  const outside = (root) => binding("out", "builtin.scoped_file_read", { config: { root } });
  using p = project({
    ...agentFiles({
      a: { tools: ["out"] },
      far: { model: { provider: "openai", model: "m", base_url: "https://llm.example.com/v1" } },
    }),
    ...outside("../home"),
  });
  const run = ["agent", "run", "a", "go"];
  assert.match((await p.ok(["agent", "show", "a"])).stdout, /outside the workspace/);
  assert.equal((await p.json(["agent", "show", "far"])).reach[0].kind, "endpoint");
  assert.match((await p.ok(run, { code: 2 })).stderr, /out\.toml:\d+: .*\nhint: .*ctx trust/);
  await p.ok([...run, "--trust"]);
  await p.ok(run, { env: { CTX_TRUST: "1" } });
  await p.ok(run, { code: 2 });

  const before = snapshot(p.root);
  assert.deepEqual((await p.json(["trust"])).reach.map(({ trusted }) => trusted), [true, true]);
  assert.deepEqual(snapshot(p.root), before, "consent is kept outside the repository");
  await p.ok(run);
  p.write(outside(".."));
  await p.ok(run, { code: 2 });
  Deno.symlinkSync(p.base, p.path("link"));
  p.write(outside("link"));
  await p.ok(run, { code: 2 });
  p.write(outside("../home"));
  await p.ok(["trust", "--revoke"]);
  await p.ok(run, { code: 2 });
});

Deno.test("usage errors name the mistake and exit 2", async () => {
  using p = project(agentFiles({ a: {} }));
  for (
    const [args, message] of [
      [["agnet"], /did you mean "agent"/],
      [["agent", "run", "a"], /missing INPUT/],
      [["agent", "run", "a", "two", "words"], /quote/],
      [["agent", "run", "a", " "], /input is empty/],
      [["agent", "run", "b", "x"], /unknown agent "b"/],
      [["agent", "run", "a", "x", "--modle", "a"], /did you mean "--model"/],
      [["agent", "run", "a", "x", "--model", "constructor"], /unknown model/],
      [["agent", "run", "a", "x", "--approve", "proces_execute"], /did you mean "process_execute"/],
      [["agent", "run", "a", "x", "--approvals", "prompt"], /needs a terminal/],
      [["agent", "history", "--limit", "0"], /at least 1/],
      [["agent", "inspect", "nope"], /no run "nope"/],
    ]
  ) assert.match((await p.ok(args, { code: 2 })).stderr, message);
  assert.match((await p.ok(["agent", "run", "--help"])).stdout, /--run-key KEY/);
  assert.match((await p.ok(["--version"])).stdout, /^ctx \d+\.\d+\.\d+\n$/);
});
