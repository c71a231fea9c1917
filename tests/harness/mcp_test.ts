import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { connect } from "../server/support.ts";
import { until } from "../support/project.ts";
import { CONTINUAL, create, GLOBAL, LOCAL, withHarness } from "./support.ts";

Deno.test({
  name: "a real MCP client uses all eight tools and both resources over stdio",
  // The SDK's client leaves the timers of its shutdown running.
  sanitizeOps: false,
  sanitizeResources: false,
  async fn() {
    using p = withHarness();
    const client = new Client({ name: "test", version: "1" });
    const updates = [];
    client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => {
      updates.push(params.uri);
    });
    await client.connect(new StdioClientTransport({ command: CONTINUAL, cwd: p.root, env: p.env }));
    await using _closing = { [Symbol.asyncDispose]: () => client.close() };
    assert.match(client.getInstructions(), /Save with `harness_create_memory` when/);
    const used = new Set();
    const raw = (name, args) => client.callTool({ name: `harness_${name}`, arguments: args });
    const call = async (name, args) => {
      used.add(`harness_${name}`);
      const { isError, content: [{ text }] } = await raw(name, args);
      assert.ok(!isError, text);
      return JSON.parse(text);
    };
    const uris = (await client.listResources()).resources.map(({ uri }) => uri);
    assert.deepEqual(uris, ["harness://state/local", "harness://state/global"]);
    const [local, global] = uris;
    for (const uri of uris) await client.subscribeResource({ uri });

    await call("create_memory", { title: "M", content: "m", path: "x", metadata: { a: 1 } });
    await call("create_prompt", { title: "P", content: "p", scope: "global" });
    await until(() => updates.length === 2);
    assert.deepEqual(updates, uris);
    await call("create_subagent", { title: "S", content: "s", id: "helper" });
    await call("create_skill", { title: "K", content: "k", import: "a.b", callable: "c" });
    assert.equal((await call("update", { kind: "memory", id: "m", content: "n" })).version, 2);
    await call("delete", { kind: "subagent", id: "helper" });
    const edits = [create("memory", "R")];
    const record = await call("refine", { summary: "s", edits, expected_outcome: "o" });
    assert.equal(record.outcome, "o");
    await Promise.all(
      [1, 2, 3].map((n) => call("create_memory", { title: `n${n}`, content: "c" })),
    );
    const state = await call("get_state");
    assert.deepEqual(Object.keys(state.entries.memory).sort(), ["m", "n1", "n2", "n3", "r"]);
    assert.deepEqual(used, new Set((await client.listTools()).tools.map(({ name }) => name)));
    assert.equal(used.size, 8);
    const read = async (uri) => JSON.parse((await client.readResource({ uri })).contents[0].text);
    assert.deepEqual([await read(local), await read(global)], [state, p.state(GLOBAL)]);

    await client.unsubscribeResource({ uri: local });
    updates.length = 0;
    await p.harness.createMemory("by another process", "c");
    await p.harness.createMemory("by another process", "c", { scope: "global" });
    await until(() => updates.length);
    assert.deepEqual(updates, [global]);

    const refusal = async (name, args) => {
      const { isError, content } = await raw(name, args);
      assert.ok(isError);
      return content[0].text;
    };
    assert.match(await refusal("create_memory", { title: "M", content: "m" }), /already exists/);
    assert.match(await refusal("create_memory", { title: "M" }), /"content" is missing/);
    assert.match(await refusal("get_state", { scope: "all" }), /"scope" cannot be "all"/);
    assert.match(await refusal("get_state", { scoep: "global" }), /did you mean "scope"/);
    await assert.rejects(raw("get_state", []), { code: -32602, message: /"arguments"/ });
    await assert.rejects(raw("nothing", {}), { code: -32602 });
    await assert.rejects(read("harness://state/other"), { code: -32602 });
    p.write({ [LOCAL]: "{" });
    assert.match(await refusal("get_state"), /harness_state.json:1:2/);
    await assert.rejects(read(local), /harness_state.json:1:2/);
  },
});

Deno.test("a client that speaks only 2026-07-28 saves, and hears of the scope it asked for", async () => {
  using p = withHarness();
  await using client = await connect(p, "stdio 2026-07-28", ["harness"]);
  const updates = [];
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => {
    updates.push(params.uri);
  });
  await client.listen({ resourceSubscriptions: ["harness://state/global"] });
  await client.callTool({ name: "harness_create_memory", arguments: { title: "t", content: "c" } });
  assert.ok(p.state().entries.memory.t);
  await p.harness.createMemory("by another process", "c", { scope: "global" });
  await until(() => updates.length);
  assert.deepEqual(updates, ["harness://state/global"]);
});

Deno.test("the server answers all that came before stdin ended, with nothing but protocol", async () => {
  using p = withHarness();
  const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const stdin = [
    request(1, "resources/subscribe", { uri: "harness://state/global" }),
    "not JSON",
    '{"id": 2}',
    request(3, "tools/call", {
      name: "harness_create_memory",
      arguments: { title: "t", content: "c" },
    }),
  ].join("\r\n");
  const { stdout, stderr } = await p.ok(["harness"], { stdin });
  const answers = stdout.trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(
    Object.fromEntries(answers.map(({ id, error }) => [id, error?.code ?? "ok"])),
    { 1: "ok", null: -32700, 2: -32600, 3: "ok" },
  );
  assert.equal(stderr, "");
  assert.ok(p.state().entries.memory.t);
});
