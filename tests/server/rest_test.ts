import assert from "node:assert/strict";
import { agentFiles } from "../support/agents.ts";
import { project, until } from "../support/project.ts";
import { childrenOf, connect, luaTool, serve, site } from "./support.ts";

Deno.test("the REST routes answer as the CLI does", async () => {
  using p = site();
  await p.ok(["sync"]);
  await using server = await serve(p);
  const body = async (...args) => (await server.ask(...args)).body;

  assert.equal((await body("/health")).status, "ok");
  assert.deepEqual(
    (await body("/tools/list")).tools.map(({ name, builtin }) => [name, builtin]),
    [["search", true], ["get", true], ["sources", true], ["greet", false]],
  );
  const found = await p.json(["search", "rollback"]);
  const filters = { source: "filesystem", since: null };
  assert.deepEqual(await body("/tools/search", { query: "rollback", filters }), {
    ...found,
    result: found,
  });
  const document = await p.json(["get", found.results[0].id]);
  assert.deepEqual(await body("/tools/get", { id: document.id }), {
    ...document,
    result: document,
  });
  const line = await body("/tools/get", { id: document.id, start_line: 1, end_line: 1 });
  assert.deepEqual([line.body, line.end_line], [document.body.split(/(?<=\n)/)[0], 1]);
  const sources = await body("/tools/sources");
  assert.equal(sources.sources[0].healthy, true);
  assert.deepEqual(await body("/tools/sources", " "), { ...sources, result: sources });
  assert.deepEqual(await body("/tools/greet", '\ufeff{"name": "you"}'), {
    result: { greeting: "héllo you" },
  });

  for (
    const [path, sent, status, code] of [
      ["/tools/search", {}, 400, "bad_request"],
      ["/tools/search", "{", 400, "bad_request"],
      ["/tools/search", [], 400, "bad_request"],
      ["/tools/search", "[".repeat(100) + "]".repeat(100), 400, "bad_request"],
      ["/tools/search", { query: "a", limit: 0 }, 400, "bad_request"],
      ["/tools/search", { query: "a", filters: { source: "git" } }, 400, "bad_request"],
      ["/tools/search", { query: "a", filters: { since: "soon" } }, 400, "bad_request"],
      ["/tools/search", { query: "a", mode: "semantic" }, 400, "embeddings_disabled"],
      ["/tools/greet", { name: 1 }, 400, "bad_request"],
      ["/profiles/triage/prompt", {}, 400, "bad_request"],
      ["/tools/get", { id: document.id, start_line: 9999 }, 400, "bad_request"],
      ["/tools/get", { id: "x" }, 404, "not_found"],
      ["/tools/constructor", {}, 404, "not_found"],
      ["/profiles/%zz/prompt", {}, 404, "not_found"],
      ["/agents/triage/run", {}, 404, "not_found"],
    ]
  ) {
    const answer = await server.ask(path, sent);
    assert.deepEqual(
      [answer.status, answer.body.error.code],
      [status, code],
      JSON.stringify(answer.body),
    );
    assert.deepEqual(Object.keys(answer.body.error), ["code", "message"]);
  }
});

Deno.test("one role gives one prompt through every door and spelling, and starts no run", async () => {
  const system = "Review with care, café.";
  const tools = ["search", "get"];
  const inline = { tools, system_prompt: system };
  const lua = (table) =>
    `${table} = { tools = { "search", "get" } }
function ${table}.resolve() return { system = "${system}" } end`;
  using p = project({
    ...agentFiles({ projected: { tools, prompt: system } }, {
      profiles: { inline: { inline }, script: { scripted: { path: "new.lua" } } },
      agents: { inline: { old_inline: inline }, script: { old_script: { path: "old.lua" } } },
    }),
    "new.lua": lua("profile"),
    "old.lua": lua("agent"),
  });
  await using server = await serve(p);
  await using client = await connect(p, "stdio");
  const { profiles } = (await server.ask("/profiles/list")).body;
  assert.deepEqual((await server.ask("/agents/list")).body, { agents: profiles });
  assert.equal(profiles.length, 5);

  const expected = { system, tools, messages: [] };
  for (const { name } of profiles) {
    for (const word of ["profile", "agent"]) {
      assert.deepEqual(await p.json([word, "test", name]), expected);
      assert.deepEqual((await server.ask(`/${word}s/${name}/prompt`, {})).body, expected);
    }
    const { messages, _meta } = await client.getPrompt({ name });
    assert.deepEqual(messages, [{ role: "user", content: { type: "text", text: system } }]);
    assert.deepEqual(_meta["ctx/tools"], tools);
  }
  assert.equal(server.stderr.match(/under \/agents\/ are deprecated/g).length, 1);
  assert.equal(p.exists(p.stateDir), false);
});

Deno.test("a profile's arguments go flat or under `arguments`", async () => {
  using p = site();
  await p.ok(["sync"]);
  await using server = await serve(p);
  for (const sent of [{ topic: "invoices" }, { arguments: { topic: "invoices" } }]) {
    assert.equal(
      (await server.ask("/profiles/triage/prompt", sent)).body.system,
      "Triage invoices",
    );
  }
});

Deno.test("with --no-sync, searches work before, during and after a sync, and on a rebuilt index", async () => {
  using p = site();
  await using server = await serve(p, { flags: ["--no-sync"] });
  const search = (query) => server.ask("/tools/search", { query, limit: 500 });
  assert.match((await search("rollback")).body.error.message, /run `ctx sync`/);
  await p.ok(["sync"]);

  for (let n = 0; n < 300; n++) p.write({ [`docs/${n}.md`]: `Zeppelin number ${n}` });
  let syncing = true;
  const sync = p.ok(["sync"]).finally(() => syncing = false);
  await Promise.all([1, 2, 3].map(async () => {
    while (syncing) assert.equal((await search("rollback")).body.results.length, 1);
  }));
  await sync;
  assert.equal((await search("zeppelin")).body.results.length, 300);

  p.write({ "docs/deploy.md": "Use the airship." });
  assert.equal((await search("rollback")).body.results[0].stale, true);
  Deno.removeSync(p.path(".ctx/data"), { recursive: true });
  await p.ok(["sync"]);
  assert.equal((await search("airship")).body.results[0].stale, false);
});

Deno.test("a stuck script blocks no request, is killed at its timeout, and may crash", async () => {
  const stuck = 'path = "stuck.lua"\ntimeout';
  using p = site(`[tools.script.brief]\n${stuck} = 3\n[tools.script.long]\n${stuck} = 600`, {
    // No hook of the VM fires inside a pattern match.
    "stuck.lua": luaTool('return ("a"):rep(200):find((".-"):rep(30) .. "b")'),
  });
  await p.ok(["sync"]);
  await using server = await serve(p);
  const children = () => childrenOf(server.child.pid);

  const [first] = children();
  const { status, body } = await server.ask("/tools/brief", {});
  assert.deepEqual([status, body.error.code], [408, "timeout"]);
  await until(() => !children().includes(first));

  const waiting = server.ask("/tools/long", {});
  const second = await until(() => children()[0]);
  assert.equal((await server.ask("/tools/search", { query: "rollback" })).status, 200);
  assert.equal((await server.ask("/tools/greet", { name: "you" })).status, 200);
  Deno.kill(second, "SIGKILL");
  assert.equal((await waiting).body.error.code, "tool_error");
  assert.equal((await server.ask("/tools/greet", { name: "you" })).status, 200);
});

Deno.test("a script gets the environment only with trust, and no answer holds a secret or a stack", async () => {
  const secret = "s3cret-of-the-script";
  using p = site(
    '[tools.script.leak]\npath = "leak.lua"\n[lua_tools.other]\npath = "x"\nenv = ["API_KEY"]',
    {
      "leak.lua": luaTool(
        'local key = env.get("API_KEY")\nif params.fail then error("bad " .. key) end return key',
      ),
    },
  );
  p.env.API_KEY = secret;
  {
    await using server = await serve(p);
    assert.match((await server.ask("/tools/leak", {})).body.error.message, /ctx trust/);
  }
  await using server = await serve(p, { flags: ["--trust"] });
  assert.deepEqual((await server.ask("/tools/leak", {})).body, { result: "[redacted:API_KEY]" });
  const { status, body: { error } } = await server.ask("/tools/leak", { fail: true });
  assert.deepEqual([status, error.code], [500, "tool_error"]);
  assert.match(error.message, /^leak\.lua:3: bad \[redacted:API_KEY\][^\n]*$/);
});
