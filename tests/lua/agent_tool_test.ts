import assert from "node:assert/strict";
import { join } from "node:path";
import { sha256Hex } from "../../lib/base/hash.ts";
import { openWorkspace } from "../../lib/mod.ts";
import { BASE_FLAGS, BUNDLE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { agentProject, binding, call, locationsOf } from "../support/agents.ts";
import { denoDir } from "../support/machine.ts";
import { ROOT, until } from "../support/project.ts";
import { listener, never, STUCK } from "./support.ts";

const PREPARE = "runtime.lua.prepare.lua.ticket";
const APPROVED = ["--approve", "ticket"];
const tool = (body) => `tool = {} function tool.execute(params, context)\n${body}\nend\n`;

function luaProject(source, { manifest, turns, tables, files, config, mode = "full" } = {}) {
  const agent = {
    tools: ["ticket"],
    permissions: { mode },
    turns: turns ?? [call("ticket"), "done"],
  };
  return agentProject({ main: agent }, {
    config: { lua_tools: { ticket: { path: "lua/ticket.lua", ...manifest } }, ...config },
    files: { "lua/ticket.lua": source, ...binding("ticket", "lua.ticket", tables), ...files },
  });
}

/** Leaves a mark on `server` when it is loaded, and another when it is called. */
function marking(server, options = {}) {
  return luaProject(
    `http.get("${server.url}/loaded")\n${
      tool(`return http.post("${server.url}/called", params).status`)
    }`,
    { ...options, manifest: { host_apis: ["http"], hosts: [server.host], ...options.manifest } },
  );
}

Deno.test("a script leaves no mark under a static command, after a denial, or before its call", async () => {
  await using server = listener();
  const config = {
    tools: { script: { t: { path: "lua/ticket.lua" } } },
    profiles: { script: { p: { path: "lua/ticket.lua" } } },
  };
  using p = marking(server, { config });
  for (
    const command of [
      ...["agent list", "agent show main", "agent validate", "agent permissions main"],
      ...["tool bindings list", "tool bindings show ticket", "tool bindings validate"],
      "profile validate",
    ]
  ) await p.ok([...command.split(" "), "--trust"]);
  const denied = await p.go(["--approvals", "deny"], { code: 1 });
  assert.equal(denied.error.code, "preparation_denied");

  const run = await p.go([], { code: 3 });
  assert.equal(run.pending[0].tool, PREPARE);
  assert.equal(run.pending[0].arguments.sha256, sha256Hex(p.read("lua/ticket.lua")));
  await p.ok(["agent", "approve", run.id]);
  assert.equal((await p.resume(run, [], { code: 3 })).pending[0].tool, "ticket");
  await p.ok(["agent", "deny", run.id]);
  assert.equal((await p.resume(run)).status, "completed");
  assert.deepEqual(server.paths(), []);

  assert.equal((await p.calls(APPROVED))[0].output, "200");
  assert.deepEqual(server.paths(), ["/loaded", "/called"]);
});

Deno.test("the bytes that were approved are the bytes that run", async () => {
  using p = luaProject(tool('return "first"'));
  const paused = await p.go([], { code: 3 });
  const live = p.start(["agent", "run", "main", "go", "--approvals", "wait", "--json"]);
  const waiting = await until(async () =>
    (await p.json(["agent", "history"])).find((run) => run.id !== paused.id && run.pending.length)
  );
  p.write({ "lua/ticket.lua": tool('return "second"') });
  await p.ok(["agent", "approve", waiting.id]);
  assert.equal((await live.done).code, 0);
  assert.equal((await p.inspect(waiting)).tool_invocations[0].output, "first");
  const refused = await p.ok(["agent", "resume", paused.id, ...APPROVED], { code: 4 });
  assert.match(refused.stderr, /implementation changed/);
  p.write({ "lua/ticket.lua": `\ufeff${tool('return "first"').replaceAll("\n", "\r\n")}` });
  assert.equal((await p.resume(paused, APPROVED)).status, "completed");
});

Deno.test("a call gets checked and fixed arguments, its config, the index and a fresh VM", async () => {
  const body = `calls = (calls or 0) + 1
    return { calls = calls, params = params, config = context.config, sent = #context.config.token,
      found = context.search("walrus")[1].source_id, http = http, variable = env.get("REGION") }`;
  const properties = { title: { type: "string" }, queue: { type: "string" } };
  using p = luaProject(tool(body), {
    manifest: { host_apis: ["context", "env"], env: ["REGION"], input_schema: "lua/schema.json" },
    tables: { config: { token: { env: "TOKEN" } }, fixed: { queue: "ops" } },
    config: { connectors: { filesystem: { docs: { root: "docs" } } } },
    files: { "lua/schema.json": JSON.stringify({ properties }), "docs/a.md": "a walrus" },
    turns: [
      call("ticket", { title: 1 }),
      call("ticket", { title: "a" }),
      call("ticket", { title: "a" }),
      "done",
    ],
  });
  const env = { TOKEN: "a-secret-value", REGION: "eu" };
  const [bad, first, second] = await p.calls(["--approve", PREPARE], { env });
  assert.match(bad.output, /invalid arguments/);
  assert.deepEqual(JSON.parse(first.output), {
    ...{ calls: 1, params: { title: "a", queue: "ops" }, found: "a.md", variable: "eu" },
    ...{ config: { token: "[redacted:TOKEN]" }, sent: 14 },
  });
  assert.equal(second.output, first.output);
});

Deno.test("a timeout is an unknown outcome only where a call can have effects", async () => {
  await using server = listener(({ path }) => path === "/called" ? never() : new Response());
  using effects = marking(server, { manifest: { timeout_seconds: 1 } });
  assert.equal((await effects.calls(APPROVED))[0].status, "unknown");
  using pure = luaProject(tool(`print("began") ${STUCK}`), { manifest: { timeout_seconds: 1 } });
  const [stuck] = await pure.calls(APPROVED);
  assert.equal(stuck.output, "error: lua/ticket.lua timed out after 1 s\n[info] began");
});

Deno.test("a broken script fails its preparation, with the line", async () => {
  using p = luaProject("tool = {}\nlocal = 1");
  const { error, usage } = await p.go(APPROVED, { code: 1 });
  assert.match(error.message, /lua\/ticket\.lua:2: /);
  assert.equal(usage.model_turns, 0);
});

Deno.test("validation names what is wrong with a manifest", async () => {
  for (
    const [options, message] of [
      [{ manifest: { path: "none.lua" } }, /config\.toml:\d+: none\.lua does not exist/],
      [{ manifest: { hosts: ["https://example.com/"] } }, /is not a host/],
      [{ manifest: { input_schema: { type: "text" } } }, /not a usable JSON Schema/],
      [{ files: binding("ticket", "lua.tickets") }, /did you mean "ticket"/],
      [{ tables: { restrictions: { paths: ["a"] } } }, /cannot enforce/],
      [{ mode: "read-only" }, /external_side_effect/],
    ]
  ) {
    using p = luaProject(tool(""), options);
    assert.match((await p.ok(["agent", "validate"], { code: 2 })).stderr, message);
  }
});

Deno.test("a host program's run kills a script that is stuck", async () => {
  using p = luaProject(tool(STUCK), { manifest: { timeout_seconds: 0.5 } });
  const workspace = openWorkspace(locationsOf(p));
  const run = await workspace.run("main", "go", { approve: ["ticket"] });
  // A Worker that was left spinning would keep this test's process from ending.
  assert.match(workspace.inspect(run.id).tool_invocations[0].output, /timed out after 0.5 s/);
});

Deno.test("a binding's sources bound all that context sees", async () => {
  const body =
    `return { #context.search("walrus"), #context.search("walrus", { source = "filesystem:closed" }),
    #context.sources(), (pcall(context.get, params.id)) }`;
  using p = luaProject(tool(body), {
    manifest: { host_apis: ["context"] },
    tables: { restrictions: { sources: ["filesystem:open"] } },
    config: { connectors: { filesystem: { open: { root: "a" }, closed: { root: "b" } } } },
    files: { "a/a.md": "a walrus", "b/b.md": "a secret walrus" },
  });
  await p.ok(["sync"]);
  const [{ id }] = (await p.json(["search", "secret", "--source", "filesystem:closed"])).results;
  p.write({ ".ctx/main.json": JSON.stringify([call("ticket", { id }), "done"]) });
  assert.equal((await p.calls(APPROVED))[0].output, "[1,0,1,false]");
});

Deno.test("a tool needs no more of Deno than its manifest says, from the bundle and the source", async () => {
  await using server = listener();
  using p = marking(server);
  const { imports } = JSON.parse(p.read(join(ROOT, "deno.json")));
  // A program that imports the source has a config of its own, without our unstable features.
  // It needs the lock: a fresh cache has the packages, but not the registry's lists of versions.
  p.write({
    "../host.json": JSON.stringify({ imports }),
    "../deno.lock": p.read(join(ROOT, "deno.lock")),
  });
  const scoped = [`--allow-write=${p.base}`, `--allow-net=${server.host}`, "--allow-env=HOME"];
  for (
    const program of [
      [`--allow-read=${p.base},${ROOT}/dist`, ...BUNDLE_FLAGS, join(ROOT, "dist/ctx.js")],
      [
        "--allow-read",
        "--config",
        "../host.json",
        "--cached-only",
        join(ROOT, "main.ts"),
      ],
    ]
  ) {
    const args = ["run", ...BASE_FLAGS, ...scoped, ...program, "agent", "run", "main", "go"];
    await p.ok([...args, ...APPROVED], {
      bin: Deno.execPath(),
      env: { DENO_DIR: denoDir() },
    });
  }
  assert.deepEqual(server.paths(), ["/loaded", "/called", "/loaded", "/called"]);
});
