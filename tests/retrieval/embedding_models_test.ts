// What particular embedding models need to be sent.
import assert from "node:assert/strict";
import { embeddingServer } from "./embedding_server.ts";
import { indexed, PROJECT_SOURCE } from "./support.ts";

const config = (provider, url, keys) =>
  `${PROJECT_SOURCE}[embedding]\nprovider = "${provider}"\nurl = "${url}"\n${keys}`;
const SEARCH = ["search", "feline", "--mode", "semantic"];

Deno.test("a model gets its prefixes, but vectors stored without them stay until a rebuild", async () => {
  await using server = embeddingServer();
  const nomic = (keys = "") =>
    config("ollama", server.origin, `model = "nomic-embed-text:v1.5"\n${keys}`);
  const sent = async (...commands) => {
    server.inputs.length = 0;
    for (const command of commands) await p.ok(command);
    return server.inputs.map((text) => text.trim());
  };
  // This writes the index as the first release did.
  using p = indexed({ "a.md": "A kitten." }, nomic('document_prefix = ""'));
  await p.ok(["sync"]);
  p.write({ ".ctx/config.toml": nomic(), "b.md": "A car." });
  assert.deepEqual(await sent(["sync"], SEARCH), ["A car.", "feline"]);

  assert.deepEqual((await sent(["embed", "rebuild"], SEARCH)).sort(), [
    "search_document: A car.",
    "search_document: A kitten.",
    "search_query: feline",
  ]);
  p.write({ ".ctx/config.toml": nomic('document_prefix = "passage: "') });
  assert.match(
    (await p.ok(SEARCH, { code: 1 })).stderr,
    /search_document.*passage[^]*ctx embed rebuild/,
  );
});

Deno.test("dims is asked of Ollama at once, and of another server when its vectors are longer", async () => {
  for (const [provider, path, asked] of [["ollama", "", [3]], ["openai", "/v1", [undefined, 3]]]) {
    await using server = embeddingServer();
    server.fail = () => void (server.dims = server.requests.at(-1).dimensions ?? 4);
    using p = indexed(
      { "a.md": "A kitten." },
      config(provider, server.origin + path, 'model = "m"\ndims = 3'),
    );
    assert.match((await p.ok(["sync"])).stdout, /1 chunk embedded/);
    assert.deepEqual(server.requests.map(({ dimensions }) => dimensions), asked);
  }
});
