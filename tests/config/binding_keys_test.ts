// A binding's `[config]` and `[restrictions]` are its implementation's own, so the compiler cannot
// ask for a verdict on their keys as it does in lib/config/key_reach.ts. This test asks instead.
import assert from "node:assert/strict";
import { join } from "node:path";
import { loadWorkspace } from "../../lib/config/workspace.ts";
import { findImplementation } from "../../lib/tools/mod.ts";
import { binding, locationsOf } from "../support/agents.ts";
import { project } from "../support/project.ts";

const APPROVED = "is shown in the approval of each call";
const NARROWS = "can only narrow what the tool does";

/** Why a key has no reach; or a binding that gives it some, with the path at its place. */
const VERDICTS = {
  "config.root": (path) => ["builtin.scoped_file_read", { root: path }],
  "config.read": (path) => ["builtin.workspace.exec", { read: [path] }],
  "config.input_schema": (path) => ["mcp.s.t", { input_schema: join(path, "schema.json") }],
  "config.source": NARROWS,
  "config.argv": APPROVED,
  "config.parameters": APPROVED,
  "config.env": APPROVED,
  "config.hosts": APPROVED,
  "config.files": "names files that are hashed, and never shown",
  "config.sandbox": NARROWS,
  "config.limits": "bounds a program whose call is approved",
  "config.timeout_seconds": "bounds a program whose call is approved",
  "restrictions.hosts": "bounds a URL that is shown in the approval of each call",
  "restrictions.paths": NARROWS,
  "restrictions.sources": NARROWS,
  "restrictions.scopes": NARROWS,
};

const CONFIG = { ".ctx/config.toml": '[mcp_servers.s]\ncommand = "true"' };

Deno.test("every key that a binding can have is judged for reach", () => {
  using p = project(CONFIG);
  const workspace = loadWorkspace(locationsOf(p));
  const find = (id) => findImplementation(id, workspace.config, []);
  const keys = new Set();
  const noting = (table) => (schema) => {
    for (const key of Object.keys(schema.shape)) keys.add(`${table}.${key}`);
    return schema.safeParse({ ..."root" in schema.shape && { root: "." } }).data;
  };
  const spy = {
    ...{ workspace, direct: false, fixed: [], hostSources: [], policy: { allow: [], deny: [] } },
    ...{ config: noting("config"), restrictions: noting("restrictions") },
    ...{ report() {}, warn() {}, reportConfig() {}, place: () => ({ file: { operator: true } }) },
  };
  for (const id of [...find("builtin.").hint.match(/builtin\.[\w.]*\w/g), "mcp.s.t"]) {
    find(id).define(spy);
  }
  assert.ok(keys.has("config.argv") && keys.has("restrictions.paths"));
  assert.deepEqual(
    [...keys].filter((key) => !VERDICTS[key]),
    [],
    "add the key to VERDICTS: could a stranger's value read, send or start something unseen?",
  );
});

Deno.test("each path in a binding has reach once it leaves the workspace", async () => {
  using p = project({ ...CONFIG, "../home/schema.json": '{"type": "object"}' });
  const rows = Object.entries(VERDICTS).filter(([, verdict]) => typeof verdict === "function");
  for (const [key, verdict] of rows) {
    const [implementation, config] = verdict(p.env.HOME);
    p.write(binding(key, implementation, { config }));
  }
  const { reach } = await p.json(["trust", "--list"]);
  assert.deepEqual(
    reach.map(({ subject }) => subject).sort(),
    rows.map(([key]) => `tool ${key}`).sort(),
  );
});
