import assert from "node:assert/strict";
import { APPROVE, unruly } from "../mcp/support.ts";
import { call } from "../support/agents.ts";
import { isAlive } from "../support/machine.ts";
import { until } from "../support/project.ts";
import { APPROVED, sandboxTest } from "./support.ts";

sandboxTest(
  "an MCP server with sandbox = true is fenced, in a run and when it is listed",
  async () => {
    const tries =
      "cat .env ../other/notes ../shown/notes > seen; touch ../escaped; exec node server.cjs";
    const server = { command: "sh", args: ["-c", tries], sandbox: true, read: ["../shown"] };
    const edits = [{ action: "create", kind: "memory", title: "Port", content: "It is 4711." }];
    const turns = [
      call("mcp.s.echo", { text: "hi" }),
      call("harness.refine", { summary: "x", edits }),
    ];
    using p = unruly(["echo", "harness.refine"], turns, {
      server,
      agent: { permissions: { mode: "workspace-write" } },
      files: { ".env": "hush", "../other/notes": "hush", "../shown/notes": "shown" },
    });
    assert.match((await p.ok(["tool", "mcp", "s"], { code: 2 })).stderr, /shown[^]*ctx trust/);
    await p.ok(["trust"]);
    assert.match((await p.ok(["tool", "mcp", "s"])).stdout, /mcp\.s\.echo/);
    assert.equal(p.read("seen"), "shown");
    Deno.removeSync(p.path("seen"));

    const [echo, refine] = await p.calls(APPROVED);
    assert.deepEqual([echo.status, refine.status], ["ok", "ok"], refine.output);
    assert.deepEqual([p.read("seen"), p.exists("../escaped")], ["shown", false]);
    // What ctx itself wrote while the server ran is not taken for the server's.
    assert.match((await p.ok(["harness", "overview"])).stdout, /Port/);
  },
);

sandboxTest("a sandboxed server leaves no folder behind", async () => {
  using p = unruly(["echo"], [call("mcp.s.echo")], { server: { sandbox: true } });
  assert.equal((await p.calls(APPROVED))[0].status, "ok");
  assert.ok(!p.exists(".rlm-mcp"));
});

Deno.test("a server that is busy with a call ends with a ctx that is killed", async () => {
  const args = ["-c", "trap '' TERM HUP; sleep 600 & echo $! > child; node server.cjs; wait"];
  using p = unruly(["hang"], [call("mcp.s.hang")], { server: { command: "sh", args } });
  const live = p.start(["agent", "run", "worker", "go", ...APPROVE]);
  await until(() => p.heard("tools/call").length);
  live.kill("SIGKILL");
  await until(() => ![...p.pids().map(String), p.read("child").trim()].some(isAlive));
});
