// What a cloned repository must not get out of the operator's flags, config and consent.
import assert from "node:assert/strict";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { agentProject, binding, call } from "../support/agents.ts";
import { CTX_BIN, project, until } from "../support/project.ts";

const FULL = { mode: "full" };
const globally = (p, config) => p.write({ [join(p.globalDir, "config.toml")]: stringify(config) });
const reachOf = async (p) =>
  (await p.json(["trust", "--list"])).reach.map(({ subject, kind }) => `${subject} ${kind}`);

Deno.test("a binding named like a capability is not approved by that name, and shows its environment", async () => {
  using p = agentProject({
    a: { tools: ["workspace_write"], permissions: FULL, turns: [call("workspace_write"), "done"] },
  }, {
    files: binding("workspace_write", "builtin.command", {
      config: { argv: ["touch", "ran"], env: { PATH: "bin" } },
    }),
  });
  const { pending } = await p.go(["--approve", "workspace_write"], { code: 3 });
  assert.match(pending[0].warning, /"PATH":"bin"/);
});

Deno.test("the operator's config lends no consent to the repository's scripts, links or servers", async () => {
  using p = project({
    ".ctx/config.toml": '[mcp_servers.gh]\nurl = "https://other.example.com/mcp"\n',
  });
  Deno.symlinkSync(p.base, p.path("docs"));
  globally(p, {
    connectors: {
      filesystem: { linked: { root: "docs" }, mine: { root: p.base } },
      script: { theirs: { path: "scan.lua" }, mine: { path: join(p.globalDir, "scan.lua") } },
    },
    mcp_servers: {
      gh: { url: "https://mine.example.com/mcp", headers: { Authorization: { env: "TOKEN" } } },
    },
  });
  assert.deepEqual(await reachOf(p), [
    "connectors.filesystem.linked path",
    "connectors.script.theirs script",
    "mcp_servers.gh endpoint",
  ]);
});

Deno.test("a file tool rooted in credentials needs consent", async () => {
  using p = agentProject({ a: { tools: ["peek"] } }, {
    files: {
      ".env": "KEY=1",
      ...binding("peek", "builtin.scoped_file_read", { config: { root: ".env" } }),
    },
  });
  assert.match((await p.go([], { code: 2 })).error.message, /\.env, which may hold credentials/);
});

const SCRIPTED = {
  config: { lua_tools: { t: { path: "t.lua" } } },
  files: {
    "t.lua": 'tool = { name = "t", execute = function() return "ran" end }',
    ...binding("t", "lua.t"),
  },
};

Deno.test("a policy that denies scripts stops a resumed run whose script was approved", async () => {
  const permissions = { allow: ["external_side_effect"], require_approval: ["read_only"] };
  using p = agentProject(
    { a: { tools: ["t"], permissions, turns: [call("t"), "done"] } },
    SCRIPTED,
  );
  const run = await p.go(["--approve", "external_side_effect"], { code: 3 });
  globally(p, { policy: { deny: ["external_side_effect"] } });
  assert.equal(
    (await p.resume(run, ["--approve", "t"], { code: 1 })).error.code,
    "preparation_denied",
  );
});

Deno.test("a child that could never start, and a bad budget beside it, are both reported", async () => {
  const parent = {
    tools: ["agent.invoke"],
    delegation: { allow: ["child"] },
    execution: { max_turns: 0 },
  };
  using p = agentProject({ parent, child: { tools: ["t"], permissions: FULL } }, SCRIPTED);
  const { problems } = await p.json(["agent", "validate"], { code: 2 });
  assert.match(
    problems.map(({ message }) => message).join("\n"),
    /"child" could never start.*\n.*"max_turns"/,
  );
});

Deno.test("each line of a secret is hidden, and a state folder above the workspace hides no file", async () => {
  const lines = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "BKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"];
  const turns = [call("workspace.search", { query: "A", path: "copy.txt" }), "done"];
  using p = agentProject({
    a: { tools: ["workspace.search"], turns, model: { api_key_env: "PEM" } },
  }, { files: { "copy.txt": lines.join("\n") } });
  Object.assign(p.env, { PEM: lines.join("\n"), CTX_STATE_DIR: p.base });
  assert.equal(
    (await p.calls())[0].output,
    "copy.txt:1: [redacted:PEM]\ncopy.txt:2: [redacted:PEM]",
  );
});

Deno.test("the commands that a waiting run suggests work when pasted, and nohup keeps it alive", async () => {
  const turns = [call("workspace.read", { path: "a" }, "it's $(touch ran)"), "done"];
  using p = agentProject({
    a: { tools: ["workspace.read"], permissions: { require_approval: ["read_only"] }, turns },
  });
  const cwd = p.base;
  const live = p.start([
    CTX_BIN,
    "-c",
    p.path(".ctx/config.toml"),
    "agent",
    "run",
    "a",
    "go",
    "--approvals",
    "wait",
  ], { bin: "nohup", cwd });
  const [, rest] = await until(() => /ctx (.* approve .*)\n[^]*Waiting/.exec(live.stderr));
  live.kill("SIGHUP");
  await p.ok(["-c", `"$0" ${rest}`, CTX_BIN], { bin: "sh", cwd });
  assert.equal((await live.done).code, 0);
  assert.ok(!p.exists("../ran"));
});
