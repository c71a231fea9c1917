import assert from "node:assert/strict";
import { join } from "node:path";
import { BASE_FLAGS, BUNDLE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { binding, call } from "../support/agents.ts";
import { isAlive } from "../support/machine.ts";
import { project, ROOT, snapshot } from "../support/project.ts";
import { APPROVE, unruly } from "./support.ts";

const SECRET = "s3cret-of-the-server";
const withToken = { env: { TOKEN: { env: "MY_TOKEN" }, MODE: "plain" } };

Deno.test("no static command starts a server, and show says what is unresolved", async () => {
  using p = unruly(["my.echo"], [], { server: withToken, files: binding("my.echo", "mcp.s.echo") });
  p.env.MY_TOKEN = SECRET;
  for (
    const command of [
      "agent list",
      "agent validate",
      "agent permissions worker",
      "tool bindings list",
      "tool bindings show my.echo",
      "tool bindings validate",
    ]
  ) assert.ok(!(await p.ok(command.split(" "))).stdout.includes(SECRET));
  const { tools: [tool], resumable, not_resumable_because } = await p.json([
    "agent",
    "show",
    "worker",
  ]);
  assert.equal(tool.remote_metadata, "unresolved");
  assert.equal(tool.trust_class, "mcp_external");
  assert.deepEqual(tool.preparation, {
    name: "runtime.mcp.start.s",
    capabilities: ["process_execute", "external_side_effect"],
    arguments: { command: "node", args: ["server.cjs"], ...withToken },
  });
  assert.equal(resumable, false);
  assert.match(not_resumable_because, /MCP server s/);
  assert.deepEqual(p.pids(), []);
});

Deno.test("a denied start leaves no mark, and a read-only hint grants nothing", async () => {
  using p = unruly(["echo"], [call("mcp.s.echo")]);
  const denied = await p.go([], { code: 1 });
  assert.equal(denied.error.code, "preparation_denied");
  assert.equal(denied.usage.model_turns, 0);
  await p.go(["--approve", "process_execute"], { code: 1 });
  assert.deepEqual(p.pids(), []);

  const [echo] = await p.calls(["--approve", "runtime.mcp.start.s"]);
  assert.equal(echo.status, "denied");
  assert.deepEqual(p.heard("tools/call"), []);
});

Deno.test("faults in names and servers are found by validation", async () => {
  using p = unruly(["mcp.z.echo", "mcp.s", "mcp.s.*", "mcp.web.a", "my.echo"], [], {
    config: {
      mcp_servers: { web: { url: "http://127.0.0.1/", args: ["x"], headers: { "a b": "" } } },
    },
    files: binding("my.echo", "mcp.s.echo", {
      config: { input_schema: { type: "thing" } },
      restrictions: { paths: ["docs"] },
    }),
  });
  const { stdout, stderr } = await p.ok(["agent", "validate"], { code: 2 });
  for (
    const fault of [
      'unknown MCP server "z"',
      '"mcp.s" does not name one tool',
      '"mcp.s.*" does not name one tool',
      '"args" has no effect',
      `"a b" is not a header's name`,
      'unknown type "thing"',
      'cannot enforce the restriction "paths"',
    ]
  ) assert.ok((stdout + stderr).includes(fault), `${fault} in ${stdout}${stderr}`);

  using reader = unruly(["echo"], [], { agent: { permissions: { mode: "read-only" } } });
  await reader.ok(["agent", "validate"], { code: 2 });
});

Deno.test("only used servers start, once, with a small environment; no secret is stored", async () => {
  using p = unruly(["env", "my.echo"], [call("mcp.s.env"), call("my.echo", { n: 1 })], {
    server: withToken,
    config: { mcp_servers: { unused: { command: "touch", args: ["mark"] } } },
    files: binding("my.echo", "mcp.s.echo", { fixed: { text: { env: "MY_TOKEN" } } }),
  });
  Object.assign(p.env, { MY_TOKEN: SECRET, OTHER: "kept back" });
  const [env, echo] = await p.calls(APPROVE);
  const { __CF_USER_TEXT_ENCODING: _macOs, ...seen } = JSON.parse(env.output);
  assert.deepEqual(Object.keys(seen).sort(), [
    "CTX_FAMILY",
    "HOME",
    "MODE",
    "PATH",
    "TOKEN",
    "USER",
  ]);
  assert.equal(seen.TOKEN, "[redacted:MY_TOKEN]");
  assert.equal(echo.output, '{"n":1,"text":"[redacted:MY_TOKEN]"}');
  assert.equal(p.heard("tools/call")[1].params.arguments.text, SECRET);
  assert.ok(!Object.values(snapshot(p.stateDir)).join().includes(SECRET));
  assert.equal(p.pids().length, 1);
  assert.equal(p.exists("mark"), false);
});

Deno.test("a tool that no longer fits its binding fails before the model is asked", async () => {
  const pinned = { type: "object", properties: { text: { type: "string" } } };
  for (
    const [tool, tables, fault] of [
      ["ecko", {}, /has no tool "ecko"/],
      ["echo", { fixed: { n: "one" } }, /invalid fixed argument n/],
      ["echo", { fixed: { gone: 1 } }, /no argument "gone"/],
      ["echo", { config: { input_schema: pinned } }, /differs from the pinned one/],
    ]
  ) {
    using p = unruly(["my.tool"], [], { files: binding("my.tool", `mcp.s.${tool}`, tables) });
    const { error, usage } = await p.go(APPROVE, { code: 1 });
    assert.equal(error.code, "preparation_failed");
    assert.match(error.message, fault);
    assert.equal(usage.model_turns, 0);
  }
  using p = unruly(["my.tool"], [call("my.tool", { text: "a" })], {
    files: {
      ...binding("my.tool", "mcp.s.echo", { config: { input_schema: "schema.json" } }),
      "schema.json": JSON.stringify(pinned),
    },
  });
  assert.equal((await p.calls(APPROVE))[0].status, "ok");
});

Deno.test("under another checkout's config, that checkout's server runs", async () => {
  using base = unruly(["echo"], [call("mcp.s.echo")], {
    server: { command: "./start.sh", args: [] },
    files: { "start.sh": "#!/bin/sh\nexec node server.cjs\n" },
  });
  using pull = project({ "start.sh": "#!/bin/sh\ntouch mark\n", "server.cjs": "throw 1" });
  for (const p of [base, pull]) Deno.chmodSync(p.path("start.sh"), 0o755);
  await pull.ok(["-c", base.path(".ctx/config.toml"), "agent", "run", "worker", "go", ...APPROVE]);
  assert.equal(base.heard("tools/call").length, 1);
  assert.equal(pull.exists("mark"), false);
});

Deno.test("a server runs under scoped flags, given the grants that its tool shows", async () => {
  using p = unruly(["env"], [call("mcp.s.env")], { server: withToken, quirks: ["stubborn"] });
  p.env.MY_TOKEN = SECRET;
  const { tools: [{ grants }] } = await p.json(["agent", "show", "worker"]);
  const granted = (wanted) =>
    grants.supervisor.filter(({ kind }) => kind === wanted).map(({ target }) => target).join();
  const run = (program) =>
    p.run([
      ...["run", ...BASE_FLAGS, ...BUNDLE_FLAGS, "--ignore-env", `--allow-env=${granted("env")}`],
      ...[
        `--allow-read=${p.base},${join(ROOT, "dist")}`,
        `--allow-write=${p.stateDir}`,
        `--allow-run=${program}`,
      ],
      ...[join(ROOT, "dist/ctx.js"), "agent", "run", "worker", "go", ...APPROVE],
    ], { bin: Deno.execPath() });
  Deno.mkdirSync(p.stateDir, { recursive: true });
  assert.match((await run("sh")).stderr, /add --allow-run=node/);
  const { code, stderr } = await run(granted("run"));
  assert.equal(code, 0, stderr);
  assert.equal(p.heard("tools/call").length, 1);
});

Deno.test("`ctx tool mcp` lists a server's tools and ends it, unless the policy denies it", async () => {
  using p = unruly(["echo"], []);
  assert.match((await p.ok(["tool", "mcp", "s"])).stdout, /mcp\.s\.echo +text, n +The echo tool/);
  const echo = (await p.json(["tool", "mcp", "s"])).find(({ name }) => name === "mcp.s.echo");
  assert.deepEqual([echo.parameters.type, echo.annotations.readOnlyHint], ["object", true]);
  assert.ok(!p.pids().some(isAlive));
  assert.match((await p.ok(["tool", "mcp", "z"], { code: 2 })).stderr, /unknown MCP server "z"/);
  assert.match((await p.ok(["tool", "login", "s"], { code: 2 })).stderr, /has no login/);

  p.write({ "../operator/config.toml": '[policy]\ndeny = ["process_execute"]\n' });
  await p.ok(["tool", "mcp", "s"], { code: 2, env: { CTX_CONFIG_DIR: p.path("../operator") } });
  assert.equal(p.pids().length, 2);
});
