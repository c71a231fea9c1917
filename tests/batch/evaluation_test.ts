// Cases files, expectations and reports.
import assert from "node:assert/strict";
import { parseDocument } from "htmlparser2";
import { openWorkspace } from "../../lib/mod.ts";
import { call, locationsOf, together } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { batchProject, inputOf, numbered, on } from "./support.ts";

Deno.test("each expectation passes and fails for its own reason", async () => {
  const answer = `\`\`\`json\n{"port": 4711, "city": "Zu\u0308rich", "pad": "${
    "a".repeat(50)
  }!"}\n\`\`\`\n`;
  const rows = [
    [{ contains: ["4711", "Zürich"], not_contains: "zürich" }],
    [{ contains: [4712] }, 'the answer lacks "4712"'],
    [{ not_contains: ["port"] }, 'the answer contains "port"'],
    [{ matches: ["(?i)PORT\\W+\\d{4}", "```$", "\\A`"] }],
    [{ matches: "^port" }, "the answer does not match /^port/"],
    [{ matches: "(a+)+$" }, "/(a+)+$/ could not be applied: it took over a second"],
    [{ json: { type: "object", required: ["port"] } }],
    [
      { json: { required: ["host"] } },
      'the answer does not fit the schema: missing property "host"',
    ],
    [{ json: { properties: { pad: { pattern: "^(a+)+$" } } } }, "the schema could not be applied"],
    [{ called: ["agent.invoke", "workspace.read"], not_called: ["git.diff"] }],
    [{ called: "workspace.list" }, "workspace.list was not called"],
    [{ called: "workspace.write" }, "workspace.write was refused"],
    [{ not_called: "workspace.write" }, "workspace.write was called"],
  ];
  const turn = together(
    call("agent.invoke", { agent: "b", input: "read" }),
    call("workspace.write", { path: "b", content: "x" }),
  );
  using p = batchProject({
    a: {
      turns: [turn, answer],
      tools: ["workspace.list", "workspace.write", "agent.invoke"],
      delegation: { allow: ["b"] },
      permissions: {
        allow: ["read_only", "agent_delegate"],
        require_approval: ["workspace_write"],
      },
    },
    b: { turns: [call("workspace.read", { path: "a.txt" }), "ok"], tools: ["workspace.read"] },
  }, rows.map(([expect]) => ({ input: "go", expect })));
  const { results } = await p.batch(["--approvals", "deny"], { code: 1 });
  assert.deepEqual(
    results.map(({ passed, failures }, at) =>
      passed ? undefined : failures.join().slice(0, rows[at][1]?.length)
    ),
    rows.map(([, failure]) => failure),
  );
});

Deno.test("every fault of a file is named with its line, and nothing runs", async () => {
  const rows = [
    ['{"id": "a", "input": "fine"}'],
    [""],
    ['{"input": "cut', /not valid JSON/],
    ['{"id": "a", "input": "again"}', /also that of the case on line 1/],
    ['{"id": "b"}', /no "input"/],
    ['{"input": " "}', /input is empty/],
    ['{"input": "x", "expected": "y"}', /unknown field "expected"/],
    ['{"input": "x", "contains": "y"}', /unknown field "contains"/],
    ['{"input": "x", "expect": {"contain": "y"}}', /unknown expectation "contain"/],
    ['{"input": "x", "expect": {"contains": [""]}}', /none of them empty/],
    ['{"input": "x", "expect": {"matches": "("}}', /Invalid regular expression/],
    ['{"input": "x", "expect": {"json": {"type": "text"}}}', /unknown type "text"/],
    ['{"input": "x", "expect": {"not_called": ["workspace.wirte"]}}', /has no tool/],
    ['{"input": "x", "expect": {"check": "npm test"}}', /must be a list/],
    ['"x"', /must be an object/],
  ];
  using p = batchProject({ a: {} }, []);
  assert.match((await p.batch([], { code: 2 })).error.message, /holds no cases/);
  p.write({ "cases.jsonl": rows.map(([line]) => line).join("\r\n") });
  const { problems } = (await p.batch([], { code: 2 })).error;
  assert.deepEqual(problems.map(({ line }) => line), rows.flatMap((it, at) => it[1] ? at + 1 : []));
  for (const { line, message } of problems) assert.match(message, rows[line - 1][1]);
  assert.deepEqual(await p.json(["agent", "history"]), []);
});

Deno.test("a file gives the same cases however it was saved", async () => {
  const cases = [
    { id: "007", input: 'Größe, "so";\nor {not}?', expect: { contains: ["done", "one"] } },
    { id: "two", input: "#2", expect: { not_contains: ["done"] } },
  ];
  const lines = cases.map((it) => JSON.stringify(it));
  const csv = (d) =>
    `id${d}input${d}contains${d}not_contains\n007${d}"Größe, ""so"";\nor {not}?"${d}"done\none"\n` +
    `two${d}#2${d}${d}"[""done""]"\n`;
  const utf16 = (text) =>
    new Uint8Array(Uint16Array.from(`\ufeff${text}`, (char) => char.charCodeAt(0)).buffer);
  const files = {
    "bom.jsonl": `\ufeff// cases\r\n${lines.join("\r\n\r\n")}`,
    "wide.jsonl": utf16(lines.join("\n")),
    "array.json": JSON.stringify(cases, null, 2),
    "flat.json": JSON.stringify(cases),
    "spread.jsonl": cases.map((it) => JSON.stringify(it, null, 2)).join("\n"),
    "plain.csv": csv(","),
    "excel.csv": `\ufeffsep=;\nOur "cases;;\n\n${csv(";")};;;\n`.replaceAll("\n", "\r\n"),
    "unicode.txt": utf16(csv("\t").replace("not_contains", " Expect.Not contains")),
  };
  using p = batchProject({ a: {} }, [], { files });
  const workspace = openWorkspace(locationsOf(p));
  for (const name of Object.keys(files)) {
    const { results } = await workspace.batch("a", name);
    assert.deepEqual(
      results.map(({ id, passed, run_id }) => [id, workspace.inspect(run_id).run.input, passed]),
      [["007", cases[0].input, true], ["two", "#2", false]],
      name,
    );
  }
  for (
    const [text, fault] of [
      ['id,input\n1,"a\nb"\n2,one, two\n', /x\.csv:4: this row has more cells/],
      ['id,input\n1,"open\n', /x\.csv:\d: Quote Not Closed/],
      ["id,question\n1,why\n", /column named "input"/],
      ["input,contain\nwhy,so\n", /unknown field "contain"/],
      [new Uint8Array([...new TextEncoder().encode("input\ncaf"), 0xe9]), /line 2 has bytes/],
    ]
  ) {
    p.write({ "x.csv": text });
    await assert.rejects(workspace.batch("a", "x.csv"), fault);
  }
  const piped = await p.json(["agent", "batch", "a", "-"], { stdin: "input\nwell, why?\n" });
  assert.equal(workspace.inspect(piped.results[0].run_id).run.input, "well, why?");
});

Deno.test("models and repeats give one table, with the cases on which they differ", async () => {
  await using mock = mockChat((body, attempt) => ({
    text: body.model === "small" && inputOf(body) === "case 2" && attempt === 2 ? "no" : "yes",
    usage: { input_tokens: 1000, output_tokens: 100 },
  }));
  const models = {
    big: on(mock, { price: { input: 10, output: 50 } }),
    small: on(mock, { model: "small", price: { input: 1, output: 5 } }),
  };
  const cases = numbered(2).map((it) => ({ ...it, expect: { contains: "yes" } }));
  using p = batchProject({ a: {} }, cases, { config: { models } });
  const flags = ["--model", "big", "--model", "small", "--repeat", "2", "--key", "k"];
  const { stdout } = await p.ok([...p.command, ...flags], { code: 1 });
  assert.match(stdout, /^case 2 +small +failed +\w{8} +the answer lacks "yes"$/m);
  assert.match(stdout, /^RESULTS DIFFER +big +small\ncase 2 +2\/2 +1\/2\n\n/m);
  assert.match(stdout, /^big +4\/4 +100% +\$0\.0600 +1\.0 .* s\nsmall +3\/4 +75% +\$0\.0060 /m);
  const { results, summary } = await p.batch(flags, { code: 1 });
  assert.deepEqual(summary.differences, [{ id: "case 2", passed: { big: 2, small: 1 } }]);
  assert.deepEqual(
    results.slice(0, 5).map(({ id, model, repeat }) => `${id} ${model} ${repeat}`),
    ["case 1 big 1", "case 1 big 2", "case 1 small 1", "case 1 small 2", "case 2 big 1"],
  );
  const workspace = openWorkspace(locationsOf(p));
  const { key: _key, evaluated: _evaluated, stopped: _stopped, ...stored } = summary;
  assert.deepEqual(await workspace.batchResults("a/k"), { results, summary: stored });
  assert.deepEqual(
    (await workspace.batches()).map(({ id, runs, passed, failed }) => [id, runs, passed, failed]),
    [["a/k", 8, 7, 1]],
  );
  await assert.rejects(workspace.batchResults("a/other"), /no batch "a\/other"/);
});

Deno.test("JUnit and the terminal keep text as text, and hide secrets", async () => {
  const odd = '"/><evil a="&amp;">]]>\x1b[2J\uffff';
  const models = { keyed: { provider: "openai", model: "m", api_key_env: "KEY" } };
  using p = batchProject({ a: { turns: [odd] } }, [
    { id: `${odd}\nnext`, input: "go sk-very-secret-1", expect: { contains: "sk-very-secret-1" } },
    { id: "good", input: "go" },
  ], { config: { models } });
  p.env.KEY = "sk-very-secret-1";
  const { stdout, stderr } = await p.ok([...p.command, "--junit", "out/junit.xml"], { code: 1 });
  const xml = p.read("out/junit.xml");
  for (const text of [stdout, stderr, xml]) {
    assert.ok(!text.includes("\x1b") && !text.includes("very-secret"), text);
  }
  const tags = ({ children = [] }) =>
    children.filter(({ type }) => type === "tag").flatMap((tag) => [tag, ...tags(tag)]);
  const all = tags(parseDocument(xml, { xmlMode: true }));
  assert.deepEqual(
    all.map(({ name }) => name),
    ["testsuites", "testsuite", "testcase", "failure", "system-out", "testcase", "system-out"],
  );
  const { tests, failures, errors } = all[1].attribs;
  assert.deepEqual([tests, failures, errors], ["2", "1", "0"]);
  assert.equal(all[2].attribs.name, '"/><evil a="&amp;">]]>\\u001b[2J\\uffff\nnext');
});
