import assert from "node:assert/strict";
import { prose } from "../../lib/server/console/markdown.ts";
import { fixer, OUTSIDE, outside, patch, write } from "../changes/support.ts";
import { openConsole } from "./support.ts";

Deno.test("an apply or an undo covers what was shown of the run and of the workspace", async () => {
  const text = "old\n2\n3\n4\n5\n6\n7\n8\nlast\n";
  using project = fixer([patch("a.txt", "old", "new"), write("b.txt", "b\n")], { "a.txt": text });
  const { id } = await project.stage();
  const web = await openConsole(project);
  const { fingerprint } = await web.get(`runs/${id}/changes`);
  const moves = () => web.get(`runs/${id}/moves/${fingerprint}`);
  const press = async (verb, { seen }, more) =>
    (await web.api(`runs/${id}/move`, { verb, fingerprint, seen, skip: [], ...more })).status;

  const first = await moves();
  assert.equal(await web.get(`runs/${id}/moves/another`), null);
  for (const wrong of [{ fingerprint: "another" }, { fingerprint: undefined }, { verb: "undo" }]) {
    assert.equal(await press("apply", first.apply, wrong), 400);
  }
  // The page had not said that this file would be merged.
  const edited = text.replace("last", "mine");
  project.write({ "a.txt": edited });
  assert.equal(await press("apply", first.apply), 400);
  assert.deepEqual([project.read("a.txt"), project.exists("b.txt")], [edited, false]);

  const { apply } = await moves();
  assert.deepEqual(apply.files, [{ path: "a.txt", merged: true }, {
    path: "b.txt",
    merged: false,
  }]);
  assert.equal(await press("apply", apply, { skip: ["b.txt"] }), 200);
  assert.deepEqual([project.read("a.txt"), project.exists("b.txt")], [
    edited.replace("old", "new"),
    false,
  ]);
  assert.equal(await press("apply", apply), 400);
  assert.equal(await press("undo", (await moves()).undo), 200);
  assert.equal(project.read("a.txt"), edited);
});

Deno.test("a review has the last test though another program followed, and reads UTF-16", async () => {
  using project = fixer([
    outside("echo 1 failed; exit 1 # test"),
    outside(String.raw`printf '\377\376h\0i\0\n\0' > wide.txt; printf '\0\1' > data.bin`),
  ]);
  const { id } = await project.stage(OUTSIDE);
  const { files: [binary, wide], check } = await (await openConsole(project)).get(
    `runs/${id}/changes`,
  );
  assert.deepEqual([check.step.flag, check.blocks[0].text], ["exit 1", "1 failed\n"]);
  assert.deepEqual(check.changedSince.sort(), ["data.bin", "wide.txt"]);
  assert.match(wide.patch, /^\+hi$/m);
  assert.doesNotMatch(binary.patch, /literal|@@/);
});

Deno.test("Markdown is a tree of few kinds, however it is written", () => {
  const tagsOf = (nodes) =>
    nodes.flatMap((node) => typeof node === "string" ? [] : [node.tag, ...tagsOf(node.children)]);
  const tags = (text) => tagsOf(prose("", text).nodes);
  assert.deepEqual(tags("<div onclick=x>\n\n<script>1</script> [a](data:text/html,1)"), ["p", "p"]);
  assert.deepEqual(tags("- *a*\n- `b`"), ["ul", "li", "em", "li", "code"]);
  for (const deep of [">".repeat(20_000), `${"*a ".repeat(5000)}${"a* ".repeat(5000)}`]) {
    const { nodes, text } = prose("", deep);
    assert.deepEqual([nodes, text], [[], deep]);
  }
});
