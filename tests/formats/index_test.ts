// Today's program, on an index of code in each format. See ../fixtures/README.md.
import assert from "node:assert/strict";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { embeddingServer } from "../retrieval/embedding_server.ts";
import { noNamespaces, READ_ONLY_INDEX, within } from "../support/namespace.ts";
import { project, ROOT } from "../support/project.ts";

const INDEX = ".ctx/data/ctx.sqlite";

function withIndex(format, config = "") {
  const packed = Deno.readFileSync(join(ROOT, `tests/fixtures/format-${format}/code.sqlite.gz`));
  return project({
    [INDEX]: gunzipSync(packed),
    ".ctx/config.toml": `[chunking]\nmax_tokens = 40
      [connectors.filesystem.code]\nroot = "code"\n${config}`,
  });
}

for (const format of [1, 2]) {
  Deno.test(`format ${format} is brought up to date while its source is away`, async () => {
    await using server = embeddingServer();
    using p = withIndex(
      format,
      `[embedding]\nprovider = "openai"\nmodel = "topics"\nurl = "${server.origin}/v1"`,
    );
    const best = async (...args) => (await p.json(["search", ...args])).results[0];
    const [bytes, exported] = [Deno.readFileSync(p.path(INDEX)), await p.json(["export"])];
    assert.equal((await best("start_engine")).line === 10, format === 2);
    assert.deepEqual(Deno.readFileSync(p.path(INDEX)), bytes, "reading migrates nothing");

    assert.match((await p.ok(["sync"], { code: 1 })).stderr, /is not a folder/);
    const { source_id, line } = await best("start_engine");
    assert.deepEqual([source_id, line], ["engine.py", 10]);
    assert.equal((await best("feline", "--mode", "semantic")).source_id, "pets.md");
    assert.deepEqual(await p.json(["export"]), exported);

    for (const { source_id, body } of exported.documents) p.write({ [`code/${source_id}`]: body });
    assert.equal((await p.json(["sync"])).sources[0].unchanged, 3);
    assert.deepEqual(server.inputs, ["feline"], "the stored vectors still count");
  });

  Deno.test(
    `format ${format} answers from a read-only folder`,
    { ignore: noNamespaces },
    async () => {
      using p = withIndex(format);
      const { stdout, stderr } = await within(p, READ_ONLY_INDEX).run([
        "search",
        "kitten",
        "--json",
      ]);
      const { results, warning } = JSON.parse(stdout || assert.fail(stderr));
      assert.equal(results[0].source_id, "pets.md");
      assert.match(warning, /may be stale/);
      assert.equal((await p.json(["search", "kitten"])).warning, undefined);
    },
  );
}
