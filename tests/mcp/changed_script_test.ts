import assert from "node:assert/strict";
import { identityChanges } from "../../lib/resolve/identity.ts";
import { call } from "../support/agents.ts";
import { APPROVE, unruly } from "./support.ts";

Deno.test("a resume is refused by name when a server's script has changed, but not its data", async () => {
  const args = ["--require=./setup.cjs", "server.cjs", "data.json"];
  using p = unruly(["echo"], [call("mcp.s.echo")], {
    server: { args },
    // Larger than any other script may be, as a bundled server is.
    files: { "setup.cjs": "// padding\n".repeat(100_000), "data.json": "{}" },
  });
  const run = await p.go(["--approvals", "pause"], { code: 3 });
  const flags = ["--restart-mcp", ...APPROVE];
  const before = { "setup.cjs": p.read("setup.cjs"), "server.cjs": p.read("server.cjs") };
  for (const [name, text] of Object.entries(before)) p.write({ [name]: `${text}\n// changed` });

  const { error } = await p.resume(run, flags, { code: 4 });
  assert.equal(error.code, "plan_changed");
  assert.match(error.message, /mcp\.s\.echo of worker: its server's script server\.cjs changed/);
  assert.match(error.message, /script setup\.cjs changed/);
  assert.deepEqual(p.pids(), []);

  p.write({ ...before, "data.json": "[]" });
  assert.equal((await p.resume(run, flags)).output, "done");
});

Deno.test("a run that stored no hash of its server's script still has the same plan", () => {
  const identity = (parts) => ({ workspace: "w", agents: {}, tools: { "a/mcp.s.t": parts } });
  const today = identity({ schema: 1, "its server's script s.js": "ab" });
  assert.deepEqual(identityChanges(identity({ schema: 1 }), today), []);
  assert.equal(identityChanges(identity({ schema: 2 }), today).length, 1);
});
