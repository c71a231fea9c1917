// A run's `search` and `get` find what it has written. Only an ordinary run's text reaches the real index.
import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { documentId } from "../../lib/retrieval/ingest.ts";
import { call, locationsOf } from "../support/agents.ts";
import { snapshot } from "../support/project.ts";
import { fixer, OUTSIDE, outside, patch, write } from "./support.ts";

const search = (query) => call("search", { query });
const config = { connectors: { filesystem: { project: { root: "." } } } };
const hitsIn = (output) =>
  JSON.parse(output).results.map(({ path, stale }) => path + (stale ? " (stale)" : "")).sort();

for (const staged of [false, true]) {
  Deno.test(`${staged ? "a staged" : "an ordinary"} run finds what it has just written`, async () => {
    const turns = [
      search("zebra"),
      patch("a.md", "zebra", "quagga"),
      write("new/c.md", "zebra quagga"),
      search("zebra"),
      outside("rm b.md; echo zebra > d.md"),
      search("zebra"),
      call("get", { id: documentId("filesystem:project", "a.md") }),
    ];
    using p = fixer(turns, { "a.md": "a zebra", "b.md": "b zebra" }, { config });
    const run = await p.go([
      ...OUTSIDE,
      ...staged ? ["--staged"] : ["--approve", "workspace_write"],
    ]);
    const [first, , , second, , third, got] = await p.outputs(run);
    assert.deepEqual([first, second, third].map(hitsIn), [
      ["a.md", "b.md"],
      ["b.md", "new/c.md"],
      ["d.md", "new/c.md"],
    ]);
    assert.equal(JSON.parse(got).body, "a quagga");
    if (!staged) return;
    const stored = Object.values(snapshot(p.path(".ctx/data"))).join();
    assert.deepEqual([stored.includes("zebra"), stored.includes("quagga")], [true, false]);
    assert.ok(!p.exists(`${p.copyOf(run)}/index`));
  });
}

Deno.test("a resumed staged run searches its copy, whatever the user has written since", async () => {
  const turns = [write("c.md", "zebra"), outside("true"), search("zebra")];
  using p = fixer(turns, { "a.md": "zebra", "b.md": "horse" }, { config });
  const run = await p.stage([], { code: 3 });
  p.write({ "a.md": "horse", "b.md": "zebra", "mine.md": "zebra" });
  await p.resume(run, OUTSIDE);
  assert.deepEqual(hitsIn((await p.outputs(run))[2]), ["a.md", "c.md"]);
});

Deno.test("each run of a session finds what was edited before it", async () => {
  using p = fixer([search("zebra")], { "a.md": "zebra" }, { config });
  await using session = openWorkspace(locationsOf(p)).session("fixer");
  await session.run("first");
  p.write({ "a.md": "horse", "b.md": "zebra" });
  assert.deepEqual(hitsIn((await p.outputs(await session.run("second")))[0]), ["b.md"]);
});
