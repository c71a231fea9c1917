// Each `path:lines` in an answer, held against what the run was shown.
import assert from "node:assert/strict";
import { citationsIn, citationText } from "../../lib/core/citations.ts";
import { agentProject, call, together } from "../support/agents.ts";

const marked = (citations) => citations.map((it) => `${citationText(it)}${it.seen ? "" : " ?"}`);
const lines = (count, width = 8) =>
  Array.from({ length: count }, (_, at) => `line ${at + 1} `.padEnd(width, "x")).join("\n") + "\n";
const read = (path, start_line, end_line) => call("workspace.read", { path, start_line, end_line });

Deno.test("citations are found as models write them, and nothing else is taken for one", () => {
  const shown = [
    ["src/a.ts", 10, 20],
    ["src/a.ts", 21, 30],
    ["src/a.ts", 32, 40],
    ["lib/a.ts", 1, 5],
    ["docs/my notes.md", 1, 9],
    ["app/(shop)/[id].tsx", 1, 9],
    ["bin/run", 1, 9],
    ["pkg/__init__.py", 1, 9],
    ["git:up/cafe\u0301.md", 1, 9],
    ["listed.txt"],
    ["untracked/"],
  ].map(([path, start_line, end_line]) => ({ path, start_line, end_line }));
  const cases = {
    "See src/a.ts:12, and again (src/a.ts:12).": ["src/a.ts:12"],
    "`src/a.ts:10-30` but **src/a.ts**:30–32": ["src/a.ts:10-30", "src/a.ts:30-32 ?"],
    "src/a.ts:9-10 src/a.ts:40-41": ["src/a.ts:9-10 ?", "src/a.ts:40-41 ?"],
    "[a.ts:L11-L12](./src/a.ts#L11-L12)": ["src/a.ts:11-12"],
    "src/a.ts:12,31, 33-34 and": ["src/a.ts:12", "src/a.ts:31 ?", "src/a.ts:33-34"],
    "src/a.ts:12, 5 tests fail": ["src/a.ts:12"],
    "src/a.ts:12:99: error": ["src/a.ts:12"],
    "src/a.ts:20-12 src/a.ts:0": ["src/a.ts:20-12 ?", "src/a.ts:0 ?"],
    "a.ts:3 a.ts:15": ["lib/a.ts:3", "src/a.ts:15"],
    "old/src/a.ts:12 xsrc/a.ts:12": ["old/src/a.ts:12 ?", "xsrc/a.ts:12 ?"],
    "../src/a.ts:12": ["../src/a.ts:12 ?"],
    "/home/me/p/src/a.ts:12 src\\a.ts:13": ["src/a.ts:12", "src/a.ts:13"],
    "见src/a.ts:12。 _src/a.ts:13_": ["src/a.ts:12", "src/a.ts:13"],
    "in docs/my notes.md:2 and bin/run:3": ["docs/my notes.md:2", "bin/run:3"],
    "app/(shop)/[id].tsx:2 (app/[x]/b.ts:1)": ["app/(shop)/[id].tsx:2", "app/[x]/b.ts:1 ?"],
    "pkg/\\_\\_init\\_\\_.py:2": ["pkg/__init__.py:2"],
    "git:up/café.md:2": ["git:up/café.md:2"],
    "listed.txt:1 Makefile:4 .env:2": ["listed.txt:1 ?", "Makefile:4 ?", ".env:2 ?"],
    "localhost:8080 db.example.com:5432 127.0.0.1:80 http://a.ts:80 https://h.se/src/a.ts#L12": [],
    '{"exit_code":0} xs[:3]': [],
    "at 10:30, 3.5:1, node:18, python:3.12, ghcr.io/a/b.c:1, a.ts:12px, Note:1, issue a.b#12": [],
  };
  for (const [answer, expected] of Object.entries(cases)) {
    assert.deepEqual(marked(citationsIn(answer, shown)), expected, answer);
  }
  const many = Array.from({ length: 5000 }, (_, at) => `a.py:${at}`).join(" ");
  assert.equal(citationsIn(many, shown).length, 1000);
});

Deno.test("the record, history and terminal mark the lines that no result showed", async () => {
  const answer = "a.txt:2-4, a.txt:5-6, b.txt:7, b.txt:8, long.txt:1, long.txt:900, n.txt:1, " +
    "AGENTS.md:1, none.txt:1";
  const turns = [
    together(
      read("a.txt", 2, 5),
      call("workspace.search", { query: "line 7", path: "b.txt" }),
      read("long.txt", 1, 1000),
      read("none.txt"),
    ),
    answer,
  ];
  using p = agentProject({ a: { tools: ["workspace.read", "workspace.search"], turns } }, {
    files: { "a.txt": lines(9), "b.txt": lines(9), "long.txt": lines(1000, 200), "n.txt": "n\n" },
  });
  p.write({ "AGENTS.md": "Be brief.\n" });
  p.write({ ".ctx/agents/a.toml": `${p.read(".ctx/agents/a.toml")}\nproject = true\n` });
  const { stdout, stderr } = await p.ok(["agent", "run", "a", "go", "--attach", "n.txt"]);
  assert.equal(stdout, `${answer}\n`);
  const unseen = ["a.txt:5-6", "b.txt:8", "long.txt:900", "none.txt:1"];
  const note = `9 citations checked; the run was never shown all of:\n  ${unseen.join("\n  ")}\n`;
  assert.ok(stderr.includes(note), stderr);

  const [run] = await p.json(["agent", "history"]);
  assert.deepEqual(run.citations[0], { path: "a.txt", start_line: 2, end_line: 4, seen: true });
  assert.deepEqual(run.citations.filter(({ seen }) => !seen).map(citationText), unseen);
  assert.ok((await p.ok(["agent", "inspect", run.id])).stdout.includes(note));
});

Deno.test("the lines that the run wrote count, and those around them do not", async () => {
  const edit = (path, old_text, new_text) => ({ path, old_text, new_text });
  const edits = [edit("a.txt", "line 9000 ", "one\ntwo"), edit("b.txt", "line 2 ", "line")];
  const turns = [
    together(
      call("workspace.write", { path: "n.txt", content: "a\r\nb\r\n" }),
      call("workspace.patch", { edits }),
    ),
    "n.txt:1-2,3 a.txt:8999,9000-9001,9002 b.txt:1",
  ];
  const tools = ["workspace.write", "workspace.patch"];
  using p = agentProject({ a: { tools, permissions: { mode: "workspace-write" }, turns } }, {
    files: { "a.txt": lines(20_000, 30), "b.txt": lines(3) },
  });
  const { citations } = await p.go(["--approve", "workspace_write"]);
  assert.deepEqual(citations.filter(({ seen }) => seen).map(citationText), [
    "n.txt:1-2",
    "a.txt:9000-9001",
  ]);
  assert.equal(citations.length, 6);
});

Deno.test("what a child or an earlier run was shown counts, also in a structured answer", async () => {
  const answer = JSON.stringify({ notes: ["first\na.txt:1", { at: "b.txt:2-3 b.txt:9" }] });
  using p = agentProject({
    a: {
      tools: ["workspace.read", "agent.invoke"],
      delegation: { allow: ["b"] },
      output: { schema: "s.json" },
      turns: [
        together(read("a.txt", 1, 1), call("agent.invoke", { agent: "b", input: "look" })),
        answer,
        answer,
      ],
    },
    b: { tools: ["workspace.read"], turns: [read("b.txt", 1, 4), "b.txt:2-3 and b.txt:9"] },
  }, { files: { "a.txt": lines(9), "b.txt": lines(9), "s.json": '{"type":"object"}' } });
  const expected = ["a.txt:1", "b.txt:2-3", "b.txt:9 ?"];
  const run = await p.go();
  assert.deepEqual(marked(run.citations), expected);
  const next = await p.json(["agent", "continue", run.id, "again"]);
  assert.deepEqual(marked((await p.inspect(next)).run.citations), expected);
});

Deno.test("a result that was shortened before it was sent counts only once it is reopened", async () => {
  const page = (offset) => call("runtime.reopen", { result: 1, offset });
  const agent = (...more) => ({
    tools: ["workspace.read"],
    model: { context_tokens: 2000 },
    execution: { max_turns: 30 },
    turns: [read("a.txt", 1, 80), ...more, "a.txt:80"],
  });
  const pages = Array.from({ length: 9 }, (_, at) => page(at * 1000));
  using p = agentProject({ a: agent(), b: agent(page(0)), c: agent(...pages) }, {
    files: { "a.txt": lines(80, 100) },
  });
  for (const [name, seen] of [["a", false], ["b", false], ["c", true]]) {
    assert.equal((await p.json(["agent", "run", name, "go"])).citations[0].seen, seen, name);
  }
});
