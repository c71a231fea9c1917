// The parts of the page that need no browser.
import assert from "node:assert/strict";
import { pageScript } from "../../lib/server/console/page_script.ts";
import { axisOf } from "../../resources/console/axis.js";
import { filesOf, parseDiff } from "../../resources/console/parse_diff.js";
import { compact, duration, indentJson, money } from "../../resources/console/format.js";

Deno.test("both entries bundle into a script that can stand inline", () => {
  for (const entry of ["console", "report"]) {
    const script = pageScript(entry);
    // It would not parse as a function if an import or an export were left.
    assert.doesNotThrow(() => new Function(script));
    assert.doesNotMatch(script, /<\/script|<!--|sourceMappingURL/i);
  }
});

Deno.test("a long wait is folded, and the work keeps its proportions", () => {
  const night = 8 * 3600_000;
  const steps = [
    { kind: "model", start: 0, end: 1000 },
    { kind: "approval", start: 1000, end: night },
    { kind: "pause", start: 1001, end: 1000 + night },
    { kind: "tool", start: 1000 + night, end: 4000 + night },
  ];
  const { place, waited, isFolded } = axisOf(steps, 0, 4000 + night);
  assert.equal(waited, night);
  assert.deepEqual(
    [0, 1000, 1000 + night, 4000 + night].map((at) => Math.round(place(at) * 4600)),
    [0, 1000, 1600, 4600],
  );
  assert.deepEqual(steps.map(({ start, end }) => isFolded(start, end)), [false, true, true, false]);
  assert.equal(axisOf([], 5, 5).place(5), 0);
});

Deno.test("a removed line that looks like a diff's heading is still shown as removed", () => {
  const lines = parseDiff(
    "--- a/q\n+++ b/q\n@@ -7,2 +7,2 @@\n--- note\n+++ x\n same\n[cut: 3 more]\n",
  );
  assert.deepEqual(lines.map(({ kind, before = "", after = "" }) => `${kind} ${before}/${after}`), [
    "head /",
    "head /",
    "hunk /",
    "remove 7/",
    "add /7",
    "same 8/8",
    "cut /",
  ]);
});

Deno.test("a diff of several files gives each its name and its true counts", () => {
  const files = filesOf([
    "--- a/one\n+++ b/one\n@@ -1 +1 @@\n--- a/fake\n+++ b/fake\n\\ No newline at end of file",
    "--- a/two\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-gone",
    "--- /dev/null\n+++ b/big\n@@ -0,0 +1,9 @@\n+1\n[cut: the diff has 8 more lines, and +9 -0 in all]",
    "--- /dev/null\n+++ b/old\n@@ -0,0 +1,9 @@\n+1\n[cut: the diff has 8 more lines]",
    "diff --git a/x b/y\nrename from x\nrename to y",
    "diff --git a/an image b/an image\ndeleted file mode 100644",
  ].join("\n"));
  assert.deepEqual(files.map((it) => [it.path, it.change, it.added, it.removed, it.isPartial]), [
    ["one", "modified", 1, 1, undefined],
    ["two", "deleted", 0, 1, undefined],
    ["big", "added", 9, 0, undefined],
    ["old", "added", 1, 0, true],
    ["y", "moved", 0, 0, undefined],
    ["an image", "deleted", 0, 0, undefined],
  ]);
});

Deno.test("indenting JSON changes no value", () => {
  const value = { a: ['x", {: \\', [], {}], b: { c: null } };
  assert.equal(indentJson(JSON.stringify(value)), JSON.stringify(value, null, 2));
  assert.equal(
    indentJson('{"n":9007199254740993,"n":1.0}'),
    '{\n  "n": 9007199254740993,\n  "n": 1.0\n}',
  );
  assert.equal(indentJson("[cut] text"), undefined);
});

Deno.test("figures round into the next unit", () => {
  assert.deepEqual([0, 999.6, 59_999, 3_599_999, 2e8].map(duration), [
    "0 ms",
    "1.00 s",
    "1m 0s",
    "1h 0m",
    "2d 7h",
  ]);
  assert.deepEqual([0, 999, 1250, 999_999].map(compact), ["", "999", "1.3k", "1.00M"]);
  assert.deepEqual([null, 0, 1e-6, 12.345].map(money), ["", "$0.0000", "<$0.0001", "$12.35"]);
});
