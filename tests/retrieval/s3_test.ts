// Faults that a real server will not produce on demand. The rest is in tests/servers/s3_test.ts.
import assert from "node:assert/strict";
import { indexed } from "./support.ts";

Deno.test("a listing that is cut off, or is no listing, removes nothing", async () => {
  const contents = "<Contents><Key>a.md</Key><ETag>1</ETag><Size>5</Size></Contents>";
  const listing = (inner) => `<ListBucketResult>${inner}</ListBucketResult>`;
  let answer = listing(`<IsTruncated>false</IsTruncated>${contents}`);
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    ({ url }) => new Response(url.endsWith("a.md") ? "apple" : answer),
  );
  const source = `[connectors.s3.b]\nendpoint_url = "http://127.0.0.1:${server.addr.port}"\n`;
  using p = indexed({}, `${source}bucket = "b"`);
  p.env.CTX_TRUST = "1";
  await p.ok(["sync"]);
  for (
    answer of [
      "<html>Please sign in</html>",
      listing("<IsTruncated>true</IsTruncated>"),
      listing("<IsTruncated>true</IsTruncated><NextContinuationToken>1</NextContinuationToken>"),
    ]
  ) {
    assert.equal((await p.json(["sync"], { code: 1 })).sources[0].error.code, "s3_error");
    assert.deepEqual(await p.find("apple"), ["a.md"]);
  }
  p.write({ ".ctx/config.toml": `${source}bucket = "b/docs"` });
  assert.match((await p.ok(["sync"], { code: 1 })).stderr, /bucket's name alone/);
});
