import assert from "node:assert/strict";
import { embeddingServer } from "./embedding_server.ts";
import { indexed, PROJECT_SOURCE } from "./support.ts";

const FILES = {
  "pets.md": "A kitten sleeps.",
  "road.md": "The engine stalls.",
  "sky.md": "A storm.",
};

function configOf(server, keys = 'model = "m"') {
  return `${PROJECT_SOURCE}[embedding]\nprovider = "openai"\nurl = "${server.origin}/v1"\n${keys}`;
}

const refuse = (status, message) =>
  Response.json({ error: { message } }, { status, headers: { "retry-after": "0" } });

Deno.test("semantic and hybrid search find by meaning, and explain their scores", async () => {
  await using server = embeddingServer();
  using p = indexed(FILES, configOf(server, 'model = "m"\napi_key_env = "KEY"'));
  Object.assign(p.env, { KEY: "k-123456789", CTX_TRUST: "1" });
  assert.match((await p.ok(["sync"])).stdout, /m: 3 chunks embedded/);
  assert.equal(server.requests[0].authorization, "Bearer k-123456789");
  assert.equal(server.requests[0].encoding_format, "float");
  const search = async (...args) => (await p.json(["search", "--explain", ...args])).results;
  assert.equal((await search("feline", "--mode", "semantic"))[0].source_id, "pets.md");
  const [first, second] = await search("feline stalls", "--mode", "hybrid");
  assert.deepEqual([first.source_id, first.score, first.explain.bm25], ["pets.md", 0.6, null]);
  assert.deepEqual([second.source_id, second.score], ["road.md", 0.4]);
  assert.deepEqual(second.explain.terms, [{ term: "stalls", score: second.explain.bm25 }]);
});

Deno.test("an agent searches by meaning, also in what was edited since the last sync", async () => {
  await using server = embeddingServer();
  using p = indexed({
    ...FILES,
    ".ctx/script.json": JSON.stringify([
      {
        tool_calls: [{
          name: "search",
          arguments: { query: "vehicle", mode: "semantic", limit: 1 },
        }],
      },
      { text: "done" },
    ]),
    ".ctx/agents/a.toml":
      '[agent]\nname = "a"\nmodel = "f"\ntools = ["search"]\n[prompt]\nsystem = "s"',
  }, `${configOf(server)}\n[models.f]\nprovider = "fake"\nscript = ".ctx/script.json"`);
  await p.ok(["sync"]);
  const seen = async () => {
    const { id } = await p.json(["agent", "run", "a", "go"]);
    return JSON.stringify((await p.json(["agent", "inspect", id])).events);
  };
  p.write({ "road.md": "The engine roars." });
  assert.match(await seen(), /engine roars/);
  // A server that is down for the refresh costs a warning, and the next run catches up.
  p.write({ "road.md": "The engine purrs." });
  server.fail = (inputs) => inputs[0].includes("purrs") && refuse(503, "busy");
  assert.match((await p.ok(["agent", "run", "a", "go"])).stderr, /by keyword only.*busy/);
  server.fail = () => undefined;
  assert.match(await seen(), /engine purrs/);
});

Deno.test("no text is embedded twice, through edits, renames and a full sync", async () => {
  await using server = embeddingServer();
  const config =
    `${PROJECT_SOURCE}[embedding]\nprovider = "ollama"\nmodel = "m"\nurl = "${server.origin}"`;
  using p = indexed({ ...FILES, "copy.md": FILES["sky.md"] }, config);
  await p.ok(["sync"]);
  Deno.renameSync(p.path("pets.md"), p.path("cats.md"));
  p.write({ "road.md": "Rain." });
  await p.ok(["sync", "--full"]);
  assert.deepEqual(server.inputs.sort(), [...Object.values(FILES), "Rain."].sort());
  assert.deepEqual(await p.find("feline", { mode: "semantic", limit: 1 }), ["cats.md"]);
  const { state, vectors } = await p.json(["vector-index", "status"]);
  assert.deepEqual([state, vectors], ["fresh", 3]);
});

Deno.test("embedding retries, and after a failure goes on where it stopped", async () => {
  await using server = embeddingServer();
  using p = indexed(FILES, configOf(server, 'model = "m"\nbatch_size = 1\nmax_retries = 2'));
  const statuses = [429, 503, 0, 500, 500, 500];
  server.fail = () => [statuses.shift()].filter(Boolean).map((status) => refuse(status, "busy"))[0];
  assert.match((await p.ok(["sync"])).stderr, /warning: .*ctx embed pending.*HTTP 500: busy/);
  assert.match(
    (await p.ok(["search", "cat", "--mode", "hybrid"])).stderr,
    /no vector yet for 2 chunks/,
  );
  assert.equal((await p.json(["embed", "pending", "--limit", "1"])).pending, 1);
  assert.equal((await p.json(["embed", "pending"])).pending, 0);
  assert.deepEqual(server.inputs.filter((text) => text !== "cat"), Object.values(FILES));

  server.requests.length = 0;
  server.fail = () => Response.json({ error: { code: "insufficient_quota" } }, { status: 429 });
  await p.ok(["embed", "rebuild"], { code: 1 });
  assert.equal(server.requests.length, 1);
  assert.equal((await p.json(["stats"])).embedded, 3);
});

Deno.test("a text that the server refuses holds up no other, and a long one is cut", async () => {
  await using server = embeddingServer();
  using p = indexed(
    { ...FILES, "bad.md": "poison", "long.md": "cat ".repeat(200) },
    configOf(server),
  );
  server.fail = (inputs) =>
    inputs.includes("poison")
      ? refuse(400, "invalid token")
      : inputs.some(({ length }) => length > 300) && refuse(500, "input is too large to process");
  await p.sync();
  const { embedded, truncated, failed } = await p.json(["embed", "pending"], { code: 1 });
  assert.deepEqual([embedded, truncated, failed.map((f) => f.source_id)], [4, 1, ["bad.md"]]);
});

Deno.test("a changed model or dimension is detected, and a rebuild mends it", async () => {
  await using server = embeddingServer();
  using p = indexed(FILES, configOf(server));
  await p.sync();
  await assert.rejects(p.search("cat", { mode: "semantic" }), { hint: /ctx embed pending/ });
  await p.ok(["embed", "pending"]);
  const code = "embedding_model_changed";
  server.dims = 5;
  await assert.rejects(p.search("cat", { mode: "semantic" }), { code });
  p.write({ "new.md": "More rain." });
  assert.equal((await p.json(["sync"])).embedding.error.code, code);
  p.write({ ".ctx/config.toml": configOf(server, 'model = "other"\ndims = 4') });
  await assert.rejects(p.search("cat", { mode: "hybrid" }), { code });
  assert.equal((await p.search("kitten", { mode: "hybrid" }, { fallback: true })).length, 1);
  assert.match((await p.ok(["embed", "rebuild"], { code: 2 })).stderr, /dims = 5/);
  server.dims = 4;
  assert.equal((await p.json(["embed", "rebuild"])).embedded, 4);
  assert.deepEqual(await p.find("cat", { mode: "semantic", limit: 1 }), ["pets.md"]);
});

Deno.test("a malformed answer, a redirect or silence stores nothing", async () => {
  await using server = embeddingServer();
  using p = indexed(FILES, configOf(server, 'model = "m"\nmax_retries = 0\ntimeout_secs = 2'));
  await p.sync();
  const silence = Promise.withResolvers();
  const answers = [
    [Response.json({ data: [{ index: 0, embedding: [1] }] }), /one vector for each/],
    [Response.json({ embeddings: [[1], [null], [1]] }), /one vector for each/],
    [Response.redirect(`${server.origin}/api/embed`, 307), /HTTP 307/],
    [silence.promise, /no answer for 2 s/],
  ];
  for (const [answer, message] of answers) {
    server.fail = () => answer;
    assert.match((await p.ok(["embed", "pending"], { code: 1 })).stderr, message);
  }
  silence.resolve(new Response());
  assert.equal((await p.json(["stats"])).embedded, 0);
});

Deno.test("an edit leaves the other chunks of its file their vectors", async () => {
  await using server = embeddingServer();
  const text = (ending) => `# One\nA kitten sleeps all day.\n# Two\nThe engine ${ending}.\n`;
  using p = indexed({ "a.md": text("stalls") }, `${configOf(server)}\n[chunking]\nmax_tokens = 10`);
  await p.ok(["sync"]);
  p.write({ "a.md": text("starts") });
  await p.sync();
  const { chunks, embedded } = await p.json(["stats"]);
  assert.deepEqual([chunks, embedded], [2, 1]);
});
