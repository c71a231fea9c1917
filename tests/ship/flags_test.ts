import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { listener } from "../lua/support.ts";
import { ADAPTERS } from "../models/adapters.ts";
import { embeddingServer } from "../retrieval/embedding_server.ts";
import { agentFiles, agentProject, binding, call, together } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { project, ROOT } from "../support/project.ts";
import { allowed, callsUnderFlags, flagsOf, runUnder } from "./scoped.ts";

const APPROVE = ["workspace_write", "process_execute", "network", "external_side_effect"]
  .flatMap((name) => ["--approve", name]);
const DOCS = { connectors: { filesystem: { docs: { root: "docs" } } } };
const SECRET = "hunter2-hunter2";

/** An agent with every capability, which makes `calls` in one turn. */
const full = (calls, more) => ({
  tools: [...new Set(calls.map((turn) => turn.tool_calls[0].name))],
  permissions: { mode: "full" },
  turns: [together(...calls), "done"],
  ...more,
});

function assertCompleted(calls, count) {
  const outcomes = calls.map(({ status, output }) => status === "ok" || output);
  assert.deepEqual(outcomes, Array(count).fill(true));
}

/** Asserts that the flags are of these kinds, and that a run without any one of them names it. */
async function assertEachIsNeeded(p, kinds) {
  const flags = await flagsOf(p);
  assert.deepEqual(flags.flatMap((flag) => /^--allow-(\w+)/.exec(flag)?.[1] ?? []), kinds);
  for (const kind of kinds) {
    const fewer = flags.filter((flag) => !flag.startsWith(`--allow-${kind}`));
    const { stderr } = await runUnder(p, fewer, APPROVE, { code: 1 });
    assert.match(stderr, new RegExp(`^error: Deno was not given .*: add --allow-${kind}=.`, "m"));
    assert.match(stderr, /^hint: .*--flags/m);
  }
  return flags;
}

Deno.test("a read-only agent runs under its flags, which reach its model and ctx's data", async () => {
  const calls = [{ name: "search", arguments: { query: "lighthouse" } }];
  await using mock = mockChat([{ calls }, "In spring."], { key: SECRET });
  const model = { provider: "openai-chat", model: "m", base_url: mock.url, api_key_env: "KEY" };
  using p = agentProject({ main: { tools: ["search"], model } }, {
    config: { ...DOCS, models: { other: { provider: "anthropic", model: "m" } } },
    files: {
      ".gitignore": "draft.md\n",
      "docs/coast.md": `The lighthouse is painted in spring. ${SECRET}-2`,
      "docs/draft.md": "The lighthouse is ignored.",
    },
  });
  Object.assign(p.env, { KEY: SECRET, ANTHROPIC_API_KEY: `${SECRET}-2` });
  await p.ok(["trust"]);
  const [{ output }] = await callsUnderFlags(p);
  assert.match(output, /painted in spring. \[redacted:ANTHROPIC_API_KEY\]/);
  assert.doesNotMatch(output, /ignored/);
  assert.deepEqual(mock.refusals, []);

  const flags = await assertEachIsNeeded(p, ["read", "write", "net", "env"]);
  assert.deepEqual(allowed(flags, "net"), [new URL(mock.url).host]);
  const [journal, ...others] = allowed(flags, "write");
  assert.equal(dirname(journal), join(p.stateDir, "workspaces"));
  assert.deepEqual(others, [p.path(".ctx/data")]);
  assert.deepEqual(
    allowed(flags, "read").filter((path) => path.startsWith(p.root) && !path.includes("docs/")),
    [
      ".ctx",
      ...["HEAD", "commondir", "config", "index", "info/exclude"].map((name) => `.git/${name}`),
      ".gitignore",
      "docs",
    ].map(p.path),
  );

  // Each of these would otherwise go unnoticed: an ignored file indexed, a secret left in place.
  for (const target of [p.path(".gitignore"), "ANTHROPIC_API_KEY"]) {
    const fewer = flags.map((flag) => flag.replace(`${target},`, ""));
    assert.ok((await runUnder(p, fewer, [], { code: 1 })).stderr.includes(`=${target}\n`));
  }
});

Deno.test("a writing agent runs under its flags, which let it write only where it may", async () => {
  const edit = call("edit", { path: "src/a.txt", old_text: "old", new_text: "new" });
  using p = agentProject({ main: full([edit]) }, {
    files: {
      "src/a.txt": "old\n",
      ...binding("edit", "builtin.workspace.patch", { restrictions: { paths: ["src"] } }),
    },
  });
  assertCompleted(await callsUnderFlags(p, APPROVE), 1);
  assert.equal(p.read("src/a.txt"), "new\n");
  const flags = await assertEachIsNeeded(p, ["read", "write", "env"]);
  assert.deepEqual(allowed(flags, "write").slice(1), [p.path("src")]);
});

Deno.test("a Lua agent runs under its flags", async () => {
  await using server = listener();
  const manifest = { host_apis: ["http", "env", "fs", "context"], hosts: [server.host] };
  using p = agentProject({ main: full([call("ticket")]) }, {
    config: { ...DOCS, lua_tools: { t: { path: "lua/t.lua", env: ["TEAM"], ...manifest } } },
    files: {
      "docs/coast.md": "A lighthouse.",
      "lua/name.txt": "name",
      "lua/t.lua": `tool = {} function tool.execute(_, context)
        local found = context.search("lighthouse")[1].source_id
        return http.get("${server.url}/" .. env.get("TEAM") .. fs.read("name.txt") .. found).status
      end`,
      ...binding("ticket", "lua.t"),
    },
  });
  p.env.TEAM = "ops";
  assertCompleted(await callsUnderFlags(p, APPROVE), 1);
  const flags = await assertEachIsNeeded(p, ["read", "write", "net", "env"]);
  assert.deepEqual(server.paths(), ["/opsnamecoast.md"]);
  assert.deepEqual(allowed(flags, "net"), [server.host]);
});

Deno.test("an MCP agent runs under its flags", async () => {
  const server = { command: "node", args: ["server.cjs"], env: { TOKEN: { env: "MY_TOKEN" } } };
  using p = agentProject({ main: full([call("mcp.s.env")]) }, {
    config: { mcp_servers: { s: server } },
    files: { "server.cjs": Deno.readFileSync(join(ROOT, "tests/mcp/unruly_server.cjs")) },
  });
  p.env.MY_TOKEN = SECRET;
  const [{ output }] = await callsUnderFlags(p, APPROVE).then((calls) => calls.slice(-1));
  assert.match(output, /TOKEN.*\[redacted:MY_TOKEN\]/);
  const flags = await assertEachIsNeeded(p, ["read", "write", "run", "env"]);
  assert.deepEqual(allowed(flags, "run"), ["node"]);
});

Deno.test("the flags cover a child's tools, git, the harness and an output schema", async () => {
  const edits = [{ action: "create", kind: "memory", title: "t", content: "c" }];
  const refine = (scope) => call("harness.refine", { summary: "s", edits, scope });
  using p = agentProject({
    main: full([call("agent.invoke", { agent: "child", input: "x" })], {
      delegation: { allow: ["child"] },
    }),
    child: full([call("git.status"), refine("local"), refine("global")], {
      harness: { scopes: ["local", "global"] },
      output: { schema: "out.json" },
      turns: [together(call("git.status"), refine("local"), refine("global")), "{}"],
    }),
  }, { files: { ".ctx/agents/out.json": '{"type": "object"}' } });
  await p.ok(["init", "-q"], { bin: "git" });
  assertCompleted(await callsUnderFlags(p, APPROVE), 1);
  const [run] = (await p.json(["agent", "history"])).filter(({ agent }) => agent === "main");
  const [child] = (await p.inspect(run)).children;
  assertCompleted((await p.inspect(child)).tool_invocations, 3);
  assert.deepEqual(allowed(await flagsOf(p), "run"), ["git"]);
  const { stdout } = await p.ok(["agent", "permissions", "main"]);
  assert.match(stdout, /git\.status of child.*\n.*\n.*run git +\(reads the repository/);
});

Deno.test("[policy] holds under the flags, and hiding it does not go unnoticed", async () => {
  const write = call("workspace.write", { path: "a.txt", content: "x" });
  using p = agentProject({ main: full([write]) });
  const flags = await flagsOf(p);
  // Written after the flags were made.
  p.write({ [join(p.globalDir, "config.toml")]: '[policy]\ndeny = ["workspace_write"]\n' });
  await runUnder(p, flags, APPROVE);

  const envOnly = (names) => flags.map((flag) => flag.replace(/(?<=^--allow-env=).*/, names));
  const options = { env: { CTX_STATE_DIR: p.stateDir }, code: 1 };
  const refused = await runUnder(p, envOnly("CTX_STATE_DIR"), APPROVE, options);
  assert.match(refused.stderr, /^error: .*add --allow-env=.*HOME/m);
  const warned = await runUnder(p, envOnly("HOME"), APPROVE);
  assert.match(warned.stderr, /^warning: .*\[policy\].*--allow-env=CTX_CONFIG,CTX_CONFIG_DIR/m);
  assert.equal(p.exists("a.txt"), false);
});

Deno.test("the flags follow symlinks, quotes, a subfolder and remembered consent", async () => {
  const odd = `it's $HOME "x" \`y\` (z)`;
  using p = agentProject({
    main: full([call("search", { query: "lighthouse" }), call("read", { path: "a.md" })]),
  }, {
    config: { ...DOCS, db: { path: "../index/ctx.sqlite" } },
    files: {
      [`${odd}/a.md`]: "A lighthouse.",
      "deep/er/.keep": "",
      ...binding("read", "builtin.scoped_file_read", { config: { root: "docs" } }),
    },
  });
  Deno.symlinkSync(odd, p.path("docs"));
  Deno.symlinkSync("home", p.path("../linked-home"));
  p.env.HOME = p.path("../linked-home");
  await p.ok(["trust"]);
  const calls = await callsUnderFlags(p, [], { cwd: p.path("deep/er") });
  assertCompleted(calls, 2);
  for (const { output } of calls) assert.match(output, /A lighthouse/);
});

Deno.test("a first run creates the index and the harness behind a symlink", async () => {
  const edits = [{ action: "create", kind: "memory", title: "t", content: "c" }];
  const refine = call("harness.refine", { summary: "s", edits, scope: "global" });
  using p = agentProject({ main: full([call("search", { query: "lighthouse" }), refine]) }, {
    config: { ...DOCS, db: { path: "../linked-home/index/ctx.sqlite" } },
    files: { "docs/a.md": "A lighthouse." },
  });
  Deno.symlinkSync("home", p.path("../linked-home"));
  p.env.HOME = p.path("../linked-home");
  assertCompleted(await callsUnderFlags(p, ["--trust", ...APPROVE]), 2);
});

Deno.test("every provider's SDK, and search by meaning, work under the flags", async () => {
  await using embedder = embeddingServer();
  const calls = [{ name: "search", arguments: { query: "feline", mode: "semantic" } }];
  for (const { provider, mock: serve } of ADAPTERS) {
    await using mock = serve([{ calls }, "done"], { key: SECRET });
    const model = { provider, model: "m", base_url: mock.url, api_key_env: "KEY" };
    using p = agentProject({ main: { tools: ["search"], model } }, {
      config: { ...DOCS, embedding: { provider: "ollama", model: "m", url: embedder.origin } },
      files: { "docs/pets.html": "<p>A kitten sleeps.</p>" },
    });
    p.env.KEY = SECRET;
    await p.ok(["trust"]);
    await p.ok(["sync"]);
    assert.match((await callsUnderFlags(p))[0].output, /A kitten sleeps/);
  }
});

Deno.test("an MCP server over HTTP needs its host, and no program", async () => {
  const mcp = new McpServer({ name: "remote", version: "1" });
  mcp.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "hi" }] }));
  const transport = new Transport({ sessionIdGenerator: () => "one", enableJsonResponse: true });
  await mcp.connect(transport);
  const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
  await using server = Deno.serve(options, (request) => transport.handleRequest(request));
  const host = `127.0.0.1:${server.addr.port}`;
  using p = agentProject({ main: full([call("mcp.web.hello")]) }, {
    config: { mcp_servers: { web: { url: `http://${host}/mcp` } } },
  });
  try {
    assert.equal((await callsUnderFlags(p, APPROVE)).at(-1).output, "hi");
  } finally {
    await mcp.close();
  }
  const flags = await flagsOf(p);
  assert.deepEqual([allowed(flags, "net"), allowed(flags, "run")], [[host], undefined]);
});

Deno.test("a script behind a symlink stays out of a writing tool's reach", async () => {
  using p = agentProject({ main: full([call("put", { path: "src/t.lua", content: "x" })]) }, {
    config: { tools: { script: { t: { path: "t.lua" } } } },
    files: {
      "src/t.lua": "tool = {}",
      ...binding("put", "builtin.workspace.write", { restrictions: { paths: ["src"] } }),
    },
  });
  Deno.symlinkSync("src/t.lua", p.path("t.lua"));
  assert.match((await callsUnderFlags(p, APPROVE))[0].output, /cannot change its own config/);
});

Deno.test("the flags work with --config, and with the older config's place", async () => {
  const agents = { main: full([call("workspace.read", { path: "a.md" })]) };
  using base = agentProject(agents);
  using pull = project({ "a.md": "text" });
  assertCompleted(await callsUnderFlags(pull, [], { config: base.path(".ctx/config.toml") }), 1);
  const { ".ctx/config.toml": config, ...rest } = agentFiles({ main: {} });
  using old = project({ "config/ctx.toml": config, ...rest });
  assertCompleted(await callsUnderFlags(old), 0);
});

Deno.test("--allow-run drops its names only where Deno would refuse the run", async () => {
  const write = call("workspace.write", { path: "a.txt", content: "x" });
  for (
    const [calls, env, named] of [
      [[call("check")], {}, true],
      [[call("check"), write], {}, false],
      [[call("check")], { LD_LIBRARY_PATH: "lib" }, false],
    ]
  ) {
    using p = agentProject({ main: full(calls) }, {
      files: {
        "check.sh": "#!/bin/sh\necho fine\n",
        ...binding("check", "builtin.command", { config: { argv: ["./check.sh"], env } }),
      },
    });
    Deno.chmodSync(p.path("check.sh"), 0o755);
    assertCompleted(await callsUnderFlags(p, APPROVE), calls.length);
    const flags = await flagsOf(p);
    assert.deepEqual(allowed(flags, "run"), named ? [p.path("check.sh")] : true);
    if (named) continue;
    const narrower = flags.map((flag) => flag.replace(/^--allow-run$/, "$&=./check.sh"));
    const { stdout, stderr } = await p.run(
      ["run", ...narrower, join(ROOT, "dist/ctx.js"), "agent", "run", "main", "go", ...APPROVE],
      { bin: Deno.execPath() },
    );
    const [run] = await p.json(["agent", "history"]);
    assert.match(stdout + stderr + JSON.stringify(await p.inspect(run)), /--allow-run/);
  }
});

Deno.test("a path that no flag can hold is refused, not widened or split", async () => {
  for (const [root, fault] of [["a,b", /"[^"]*a,b", which has a comma/], ["a\nb", /control/]]) {
    using p = agentProject({ main: { tools: ["search"] } }, {
      config: { connectors: { filesystem: { docs: { root } } } },
    });
    const { stdout, stderr } = await p.ok(["agent", "permissions", "main", "--flags"], { code: 2 });
    assert.equal(stdout, "");
    assert.match(stderr, fault);
    await p.ok(["agent", "permissions", "main"]);
  }
});
