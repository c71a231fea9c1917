import assert from "node:assert/strict";
import { counts, indexed } from "../retrieval/support.ts";
import { s3Server } from "./seaweed.ts";

Deno.test("the S3 connector against SeaweedFS", async (t) => {
  await using s3 = await s3Server();
  const source = (bucket, prefix) =>
    `[connectors.s3.b]\nbucket = "${bucket}"\nprefix = "${prefix}"\nendpoint_url = "${s3.url}"`;
  using p = indexed({}, source("docs", "run books/"));
  Object.assign(p.env, s3.env, { CTX_TRUST: "1" });
  const sync = async (options) => (await p.json(["sync", "s3"], options)).sources[0];
  const odd = "a+b & c (é) 100%?#.md";

  await t.step("pages through more than a thousand objects, whatever their keys", async () => {
    for (let from = 0; from < 1010; from += 10) {
      await Promise.all(
        Array.from({ length: 10 }, (_, i) => s3.put(`run books/${from + i}.md`, "page")),
      );
    }
    await s3.put(`run books/${odd}`, "quince");
    await s3.put("run books/.env", "quince");
    await s3.put("elsewhere/x.md", "quince");
    assert.deepEqual(counts(await sync()), { added: 1011 });
    const results = await p.search("quince");
    assert.deepEqual(results.map((r) => [r.source_id, r.source_url]), [[
      odd,
      `s3://docs/run books/${odd}`,
    ]]);
  });

  await t.step("notices changes by ETag, and deletions", async () => {
    await s3.put("run books/1.md", "plum");
    await s3.remove("run books/2.md");
    assert.deepEqual(counts(await sync()), { updated: 1, unchanged: 1009, removed: 1 });
    assert.deepEqual(await p.find("plum"), ["1.md"]);
  });

  await t.step("a wrong key, no key or a wrong bucket fails, and removes nothing", async () => {
    const wrong = await sync({ code: 1, env: { AWS_SECRET_ACCESS_KEY: "not-the-secret" } });
    assert.match(wrong.error.message, /SignatureDoesNotMatch/);
    const none = await sync({ code: 1, env: { AWS_ACCESS_KEY_ID: "" } });
    assert.match(none.error.hint, /AWS_ACCESS_KEY_ID/);
    p.write({ ".ctx/config.toml": source("nope", "") });
    assert.match((await sync({ code: 1 })).error.message, /NoSuchBucket/);
    assert.equal((await p.json(["stats"])).documents, 1010);
  });
});
