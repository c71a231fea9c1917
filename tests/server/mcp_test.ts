import assert from "node:assert/strict";
import { pinnedProgram } from "../mcp/support.ts";
import { until } from "../support/project.ts";
import { childrenOf, connect, luaTool, serve, site, WAYS } from "./support.ts";

for (const way of WAYS) {
  Deno.test(`the official client lists and calls tools and prompts over ${way}`, async () => {
    using p = site();
    await p.ok(["sync"]);
    await using client = await connect(p, way);
    const call = (name, args) => client.callTool({ name, arguments: args });

    const { tools } = await client.listTools();
    assert.deepEqual(tools.map(({ name }) => name), ["search", "get", "sources", "greet"]);
    assert.deepEqual(tools.map((it) => it.annotations?.readOnlyHint), [
      true,
      true,
      true,
      undefined,
    ]);
    assert.match(client.getInstructions(), /Use `search` to/);
    const found = await call("search", { query: "rollback", mode: "hybrid" });
    assert.deepEqual(found.structuredContent, await p.json(["search", "rollback"]));
    assert.deepEqual(JSON.parse(found.content[0].text), found.structuredContent);
    const { id } = found.structuredContent.results[0];
    assert.match((await call("get", { id })).structuredContent.body, /Roll back a release/);
    assert.equal((await call("sources")).structuredContent.sources[0].name, "filesystem:docs");
    assert.deepEqual((await call("greet", { name: "世界" })).structuredContent, {
      greeting: "héllo 世界",
    });

    for (const [name, args] of [["greet", {}], ["search", { query: 1 }], ["get", { id: "x" }]]) {
      assert.equal((await call(name, args)).isError, true);
    }
    await assert.rejects(call("serch", {}), { code: -32602, message: /did you mean "search"/ });

    assert.deepEqual((await client.listPrompts()).prompts, [{
      name: "triage",
      description: "Triage",
      arguments: [{ name: "topic", description: "", required: true }],
    }]);
    const { messages } = await client.getPrompt({
      name: "triage",
      arguments: { topic: "invoices" },
    });
    assert.deepEqual(messages.map(({ role, content }) => [role, content.text]), [
      ["user", "Triage invoices"],
      ["assistant", "Billing"],
    ]);
    await assert.rejects(client.getPrompt({ name: "triage" }), {
      code: -32602,
      message: /"topic"/,
    });
    await assert.rejects(client.getPrompt({ name: "nobody" }), { code: -32602 });
    assert.doesNotMatch(client.server?.stderr ?? "", /Deno/);
  });

  Deno.test(`over ${way} a long script reports progress, and cancelling kills it`, async () => {
    using p = site('[tools.script.spin]\npath = "spin.lua"\ntimeout = 600', {
      "spin.lua": luaTool("while true do end"),
    });
    await using client = await connect(p, way);
    await client.listTools();
    assert.equal(childrenOf(client.pid).length, 1);
    const reports = [];
    const stop = new AbortController();
    const spinning = client.callWith({ name: "spin" }, {
      signal: stop.signal,
      onprogress: ({ progress }) => reports.push(progress),
    });
    await until(async () => {
      await client.callTool({ name: "greet", arguments: { name: "x" } });
      return childrenOf(client.pid).length === 2;
    });
    await until(() => reports.length);
    stop.abort();
    await assert.rejects(spinning);
    await until(() => childrenOf(client.pid).length === 1);
  });
}

Deno.test("stdio answers bad lines, and all that is open when its input ends", async () => {
  using p = site();
  const params = { name: "greet", arguments: { name: "you" } };
  const stdin = [
    "not json",
    '{"jsonrpc": "2.0", "id": 7, "method": "ping", "params": []}',
    " ".repeat(5 << 20),
    "",
    JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
  ].join("\r\n");
  const { stdout } = await p.ok(["serve", "mcp", "--stdio"], { stdin });
  const answers = stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(answers.map(({ error }) => error?.code), [-32700, -32600, -32700, undefined]);
  assert.deepEqual(answers.map(({ id }) => id), [null, 7, null, 1]);
  assert.match(answers[2].error.message, /limit of 4 MiB/);
  assert.equal(answers[3].result.structuredContent.greeting, "héllo you");
});

Deno.test("HTTP answers bad messages, a GET, and a batch that cancels itself", async () => {
  using p = site();
  await using server = await serve(p);
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const ask = (body) => server.ask("/mcp", body, { headers });
  for (const bad of ["{", " ", "7", { id: 1 }]) assert.equal((await ask(bad)).status, 400);
  assert.equal((await ask()).status, 405);
  const { body } = await ask([
    {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "greet", arguments: { name: "x" } },
    },
    { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } },
  ]);
  assert.equal(body.id, 1);
});

Deno.test("the generic scenarios of the MCP conformance suite pass, in both revisions", async () => {
  using p = site();
  await using server = await serve(p);
  const reads = ["--allow-read", "--allow-env", "--allow-sys"];
  const { command, args, env } = pinnedProgram("conformance", [
    ...reads,
    `--allow-net=${new URL(server.url).host}`,
  ]);
  const shared = ["tools-list", "prompts-list", "dns-rebinding-protection"];
  for (
    const [revision, scenarios] of Object.entries({
      "2025-11-25": [...shared, "server-initialize", "ping", "server-sse-multiple-streams"],
      "2026-07-28": [...shared, "http-header-validation"],
    })
  ) {
    for (const scenario of scenarios) {
      const { stdout } = await p.ok(
        [...args, "server", "--url", `${server.url}/mcp`, "--scenario", scenario]
          .concat("--spec-version", revision),
        { bin: command, env },
      );
      assert.match(
        stdout,
        /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/,
        `${scenario}\n${stdout}`,
      );
    }
  }
});

for (const way of WAYS) {
  Deno.test(`${way}: malformed params are the client's fault, and the error names them`, async () => {
    using p = site();
    await using client = await connect(p, way);
    assert.ok((await client.callTool({ name: "sources", arguments: null })).structuredContent);
    await assert.rejects(client.callTool({ arguments: {} }), {
      code: -32602,
      message: /"name"[^]*expected string/,
    });
    await assert.rejects(client.getPrompt({ name: "triage", arguments: { topic: 1 } }), {
      code: -32602,
      message: /topic[^]*expected string/,
    });
  });
}

Deno.test("get gives a model a long document in bounded parts, which make up all of it", async () => {
  const text = Array.from({ length: 4000 }, (_, at) => `zebra "${at}" and some more words\n`).join(
    "",
  );
  using p = site("", { "docs/long.md": text });
  await p.ok(["sync"]);
  await using client = await connect(p, WAYS[0]);
  const call = (name, args) => client.callTool({ name, arguments: args });
  const [{ id }] = (await call("search", { query: "zebra" })).structuredContent.results;
  let read = "";
  for (let range = {}; range;) {
    const { content, structuredContent: { body, cut } } = await call("get", { id, ...range });
    assert.ok(content[0].text.length <= 32_768);
    read += body;
    range = cut && { start_line: Number(/start_line=(\d+)/.exec(cut)[1]) };
  }
  assert.equal(read, text);
});
