// Whatever can be found can be opened, and no result hides what it left out.
import assert from "node:assert/strict";
import { fromColumn, headLines, linesIn } from "../../lib/base/line_range.ts";
import { binding } from "../support/agents.ts";
import { project } from "../support/project.ts";
import { random } from "../support/random.ts";
import { documentId } from "../../lib/retrieval/ingest.ts";
import { acting } from "./support.ts";

const outputs = async (p) => (await p.calls([])).map(({ output }) => output);
const BIG =
  Array.from({ length: 4000 }, (_, at) => `filler_${at} = "some padding text"\n`).join("") +
  'def needle_function():\n    return "FOUND"\n';

Deno.test("following each cut gives all of a text, however long its lines", () => {
  const { int, pick } = random(3);
  for (let round = 0; round < 200; round++) {
    const text = Array.from({ length: int(200) }, () => int(15) ? pick(["a", "é", "😀"]) : "\n")
      .join("");
    let [read, range] = ["", {}];
    while (true) {
      const part = headLines(fromColumn(linesIn(text, range, "f"), range), range, int(40));
      read += part.text;
      if (!part.next) break;
      range = Object.fromEntries(part.next.matchAll(/(\w+)=(\d+)/g).map(([, key, n]) => [key, +n]));
    }
    assert.equal(read, text);
  }
});

Deno.test("get opens a range of lines, and each cut says how to go on", async () => {
  const [id, wide] = ["big.py", "wide.txt"].map((path) => documentId("filesystem:project", path));
  using p = acting([
    ["get", { id }],
    ["get", { id, start_line: 4001, end_line: 5000 }],
    ["get", { id: wide }],
    ["get", { id: wide, start_column: 99_996 }],
    ["get", { id, start_line: 4003 }],
  ], {
    config: { connectors: { filesystem: { project: { root: "." } } } },
    files: { "big.py": BIG, "wide.txt": `${"word ".repeat(20_000)}end\n` },
  });
  const results = await outputs(p);
  const [start, range, line, lineEnd] = results.slice(0, 4).map((text) => JSON.parse(text));
  assert.equal(start.cut, `truncated; go on with start_line=${start.end_line + 1}`);
  assert.equal(start.body, BIG.split(/(?<=\n)/).slice(0, start.end_line).join(""));
  assert.deepEqual(
    [range.start_line, range.end_line, range.total_lines, range.body],
    [4001, 4002, 4002, '4001\tdef needle_function():\n4002\t    return "FOUND"\n'],
  );
  assert.match(line.cut, new RegExp(`start_line=1, start_column=${line.body.length + 1}$`));
  assert.equal(lineEnd.body, "word end\n");
  assert.match(results[4], /^error: .*big\.py has 4002/);
});

Deno.test("a new project's offline model opens and cites the end of a large file", async () => {
  using p = project({ "big.py": BIG });
  await p.ok(["init"]);
  const run = await p.json([
    "agent",
    "run",
    "project-researcher",
    "needle_function",
    "--model",
    "offline",
  ]);
  assert.match(run.output, /big\.py:\d+-4002\n[^]*> def needle_function\(\):\n> +return "FOUND"/);
  const { tool_invocations } = await p.json(["agent", "inspect", run.id]);
  assert.match(tool_invocations[1].output, /FOUND/);
});

Deno.test("a search says what matched, and what it did not search", async () => {
  const search = (query, path) => ["workspace.search", { query, path }];
  using p = acting([
    search("foo\nbar", "t"),
    search("needle", "big/huge.log"),
    search("needle", "bin"),
    search("café", "enc"),
    search("needle", "wide.js"),
    ["workspace.read", { path: "wide.js", start_column: 90_001 }],
    ["workspace.read", { path: "wide.js" }],
    ["workspace.read", { path: "enc/stray.md" }],
    search("absent", "t"),
  ], {
    files: {
      "t/m.txt": "foo\r\nfoo\r\nbar foo\r\nbar\r\nbar\r\n",
      "big/huge.log": "needle\n",
      "bin/a.dat": "\0needle",
      "enc/nfd.md": "cafe\u0301\n",
      "enc/stray.md": Buffer.concat([Buffer.from("Zürich\n"), Buffer.from("caf\xe9", "latin1")]),
      "wide.js": `${"x".repeat(90_000)}needle`,
    },
  });
  Deno.truncateSync(p.path("big/huge.log"), 51_000_000);
  const [lines, huge, binary, accents, wide, reached, cut, stray, none] = await outputs(p);
  assert.equal(lines, "t/m.txt:2: foo\nt/m.txt:3: bar foo\nt/m.txt:4: bar");
  assert.match(huge, /^\[not searched, as they are over 50 MB: big\/huge\.log]/);
  assert.match(binary, /^\[not searched, as they are binary: bin\/a\.dat]/);
  assert.match(accents, /^enc\/nfd\.md:1: .*\n\[.*not UTF-8.*`encoding`.*enc\/stray\.md]$/);
  assert.match(wide, /^wide\.js:1: …x+needle… .*start_column=90001]$/);
  assert.equal(reached, "1\tneedle\n[lines 1-1 of 1]");
  assert.match(cut, /^1\tx{65000,}\n\[cut: .*go on with start_line=1, start_column=65\d+]$/);
  assert.match(
    stray,
    /^1\tZürich\n2\tcaf\ufffd\n.*\n\[enc\/stray\.md: line 2 .* not UTF-8.*`encoding`/,
  );
  assert.equal(none, "[no matches]");
});

Deno.test("a listing says what it cut, and a page does not start inside a secret", async () => {
  const many = Array.from(
    { length: 60 },
    (_, at) => [`d/${at < 40 ? "a" : "b"}/file-${at}.txt`, ""],
  );
  using p = acting([["ls", { path: "d" }], ["page", { path: "app.ini", offset: 6 }]], {
    config: { server: { token_env: "TOKEN" } },
    files: {
      ...Object.fromEntries(many),
      "app.ini": "key=made-up-token-value\n",
      ...binding("ls", "builtin.workspace.list", { restrictions: { max_output_bytes: 400 } }),
      ...binding("page", "builtin.scoped_file_read", { config: { root: "." } }),
    },
  });
  p.env.TOKEN = "made-up-token-value";
  const [listing, page] = await outputs(p);
  const rest = 60 - listing.match(/\.txt$/gm).length;
  assert.ok(listing.includes(`${rest} more files, in d/a/ (${rest - 20}), d/b/ (20);`), listing);
  assert.doesNotMatch(page, /token-value/);
});
