// Searching by pattern, what is no plain text, and the exact lines that each result says it showed.
import assert from "node:assert/strict";
import { documentId } from "../../lib/retrieval/ingest.ts";
import { played, PNG, reply } from "../context/support.ts";
import { docx, paragraph, pdfOf } from "../retrieval/documents.ts";
import { acting } from "./support.ts";

const search = (query, more) => ["workspace.search", { query, ...more }];
const read = (path, more) => ["workspace.read", { path, ...more }];

/** Each call's output, and what it showed as `path:first-last`. */
async function resultsOf(p) {
  const { events, tool_invocations } = await p.inspect(await p.go());
  return tool_invocations.map(({ call_id, output }) => {
    const { shown = [] } = events.find((it) =>
      it.type === "tool_finished" && it.call_id === call_id
    );
    return { output, shown: shown.map((it) => `${it.path}:${it.start_line}-${it.end_line}`) };
  });
}

Deno.test("a search takes patterns, any case, globs and context, and no pattern hangs it", async () => {
  using p = acting([
    search("^def \\w+_one", { regex: true, context: 1 }),
    search("DEF GET", { ignore_case: true, glob: "!tests/**" }),
    search("def", { glob: "*.py", limit: 2 }),
    search("def", { glob: "*.py", offset: 2 }),
    search("^(a+)+$", { regex: true, path: "slow.txt" }),
    search("(?<=a)b", { regex: true }),
    search("get_one|get_two", { path: "tests" }),
    search("1\\n\\ndef", { regex: true, path: "a.py" }),
  ], {
    files: {
      "a.py":
        "import os\r\ndef get_one():\r\n    return 1\r\n\r\ndef get_two():\r\n    return 2\r\n",
      "tests/b.py": "def get_three(): pass\n",
      "slow.txt": `${"a".repeat(50_000)}!`,
      ".gitignore": ".ctx\n",
    },
  });
  const [context, anyCase, first, rest, slow, invalid, literal, spanning] = await resultsOf(p);
  assert.deepEqual(context, {
    output: "1- import os\na.py:2: def get_one():\n3-     return 1",
    shown: ["a.py:1-3"],
  });
  assert.deepEqual(anyCase.shown, ["a.py:2-2", "a.py:5-5"]);
  assert.match(first.output, /1 more line in tests\/b\.py \(1\).*offset=2]$/);
  assert.equal(rest.output, "tests/b.py:1: def get_three(): pass");
  assert.equal(slow.output, "[no matches]");
  assert.match(invalid.output, /^error: .*no lookaround/);
  assert.match(literal.output, /for a pattern, set regex/);
  assert.deepEqual(spanning.shown, ["a.py:3-5"]);
});

Deno.test("a read, a get and a search of the index record exactly the lines that they gave", async () => {
  const long = Array.from(
    { length: 900 },
    (_, at) => `def f${at}():\n    return "${"x ".repeat(40)}"\n`,
  );
  using p = acting([
    read("long.py", { start_line: 11, end_line: 12 }),
    read("long.py"),
    read("long.py", { start_line: 1 }),
    ["get", { id: documentId("filesystem:all", "long.py"), start_line: 1799 }],
    ["search", { query: "zebra" }],
  ], {
    config: { connectors: { filesystem: { all: { root: "." } } } },
    files: { "long.py": long.join(""), "notes.md": "\n\nA zebra\ncrosses.\n" },
  });
  const [range, outlined, cut, got, found] = await resultsOf(p);
  assert.match(range.output, /^11\tdef f5\(\):\n12\t .*\n\[lines 11-12 of 1800]$/);
  assert.deepEqual([range.shown, got.shown], [["long.py:11-12"], ["long.py:1799-1800"]]);
  assert.match(outlined.output, /\[outline, by line:\n1 f0\n[^]*\n1799 f899]$/);
  for (const { output, shown } of [outlined, cut]) {
    const last = Number(output.match(/^\d+(?=\t)/gm).at(-1));
    assert.deepEqual(shown, [`long.py:1-${last}`]);
    assert.ok(output.includes(`go on with start_line=${last + 1}]`));
  }
  const [{ id: _, ...hit }] = JSON.parse(found.output).results;
  assert.deepEqual(hit, { path: "notes.md", lines: "3-4", snippet: "A zebra crosses." });
  assert.deepEqual(found.shown, ["notes.md:3-4"]);
});

Deno.test("a listing shows symlinks, and says where they lead if that may be read", async () => {
  using p = acting(
    [["workspace.list", { path: "d" }], read("d/link"), search("x", { path: "d" })],
    {
      files: { "d/a": "", "e/b": "x", ".env": "x" },
    },
  );
  const links = { link: "../e/b", folder: "../e", out: "/", secret: "../.env" };
  for (const [name, to] of Object.entries(links)) Deno.symlinkSync(to, p.path(`d/${name}`));
  const [listing, linked, found] = await resultsOf(p);
  assert.equal(
    listing.output,
    "d/a\nd/folder -> e/\nd/link -> e/b\nd/out -> [cannot be read]\nd/secret -> [cannot be read]\n",
  );
  assert.deepEqual(linked.shown, ["e/b:1-1"]);
  assert.match(found.output, /symlinks lead here, which was not searched: e\/, e\/b]/);
});

Deno.test("a read gives an image as an image, and the text of a PDF or Office file", async () => {
  const files = {
    "shot.png": PNG,
    "a.pdf": pdfOf(["Invoice 42"]),
    "b.docx": docx(paragraph("Minutes")),
    "broken.pdf": "%PDF-1.7 and nothing",
  };
  const calls = Object.keys(files).map((path) => read(path));
  using p = played(
    { a: { tools: ["workspace.read"] } },
    ({ messages }) => messages.length > 1 ? reply("done") : reply("", calls),
    { files },
  );
  await p.open().run("a", "go");
  const [image, pdf, office, broken] = p.requests[1].messages.slice(2).map((it) =>
    JSON.stringify(it)
  );
  assert.match(image, /image\/png/);
  assert.ok(image.includes(PNG.toBase64()), image);
  assert.match(pdf, /1\\tInvoice 42/);
  assert.match(office, /1\\tMinutes/);
  assert.match(broken, /error: cannot read broken\.pdf/);
});
