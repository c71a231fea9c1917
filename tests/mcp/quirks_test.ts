// Servers that bend the protocol, or use its less common parts.
import assert from "node:assert/strict";
import { compileSchema, schemaFault } from "../../lib/base/json_schema.ts";
import { binding, call } from "../support/agents.ts";
import { APPROVE, unruly } from "./support.ts";

const outputs = async (p) => (await p.calls(APPROVE)).map(({ output }) => output);
const text = (value) => ({ type: "text", text: value });

Deno.test("structured content is shown unless the text already says it", async () => {
  const items = [{ id: "T-17" }, { id: "T-18" }];
  const blocks = items.map((item) => text(JSON.stringify(item)));
  const rows = [
    [[text("2 tickets")], { items }, `2 tickets\n${JSON.stringify({ items })}`],
    [[text('{ "b": 2, "a": 1 }')], { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
    [[text('{"a":1}')], { a: 1, b: 2 }, '{"a":1}\n{"a":1,"b":2}'],
    [[text("plain")], { result: "plain" }, "plain"],
    [blocks, { result: items }, '{"id":"T-17"}\n{"id":"T-18"}'],
    [[text("none")], { items: [] }, 'none\n{"items":[]}'],
    [[text("a list")], [1, 2], "a list\n[1,2]"],
    [[text("kept"), { type: "novel" }], null, "kept\n[novel: not shown]"],
  ];
  using p = unruly(
    ["gives"],
    rows.map(([content, structuredContent]) =>
      call("mcp.s.gives", { result: { content, structuredContent } })
    ),
  );
  assert.deepEqual(await outputs(p), rows.map((row) => row[2]));
});

Deno.test("patterns written for other languages mean the same", () => {
  for (
    const [pattern, good, bad] of [
      ["^ord\\-[0-9]+$", "ord-1", "ord1"],
      ["^[a\\-z]$", "-", "b"],
      ["^[\\w-.]+\\@x\\_y$", "a-b.c@x_y", "a,b@x_y"],
      ["^[.-\\w]{3}$", "a-.", "a/b"],
      ["\\A(?P<n>\\d+)\\:\\\\\\Z", "12:\\", "x12:\\"],
      ["^\\p{L}\\-$", "é-", "1-"],
    ]
  ) {
    const schema = { properties: { value: { pattern } }, patternProperties: { [pattern]: false } };
    assert.equal(schemaFault(schema), undefined);
    const check = compileSchema(schema);
    assert.deepEqual(check({ value: good, [bad]: 1 }), [], pattern);
    assert.equal(check({ value: bad }).length, 1, pattern);
    assert.notDeepEqual(check({ [good]: 1 }), [], pattern);
  }
  assert.match(schemaFault({ pattern: "(" }), /not a regular expression/);
});

Deno.test("a flaw in a tool costs at most that tool", async () => {
  const takes = (a) => ({ type: "object", properties: { a, n: { type: "integer" } } });
  const usable = {
    hyphen: takes({ type: "string", pattern: "^ord\\-[0-9]+$" }),
    possessive: takes({ type: "string", pattern: "^(?i)ORD.++$" }),
    type: takes({ type: "str" }),
    required: takes({ type: "string", required: true }),
    ref: takes({ $ref: "#/definitions/gone" }),
    bare: takes("string"),
    none: undefined,
  };
  const tools = [
    ...Object.entries(usable).map(([name, inputSchema]) => ({ name, inputSchema })),
    { name: "task", inputSchema: takes({}), execution: { taskSupport: "required" } },
    { name: 7 },
    null,
  ];
  const names = Object.keys(usable);
  using p = unruly([...names, "my.task"], [
    ...names.map((name) => call(`mcp.s.${name}`, { a: "ord-1" })),
    call("mcp.s.hyphen", { a: "other" }),
    call("mcp.s.type", { n: "many" }),
    call("my.task"),
  ], {
    files: {
      "tools.json": JSON.stringify(tools),
      ...binding("my.task", "mcp.s.task", { fixed: { n: 1 } }),
    },
  });
  const results = await outputs(p);
  assert.deepEqual(results.splice(0, names.length), names.map(() => '{"a":"ord-1"}'));
  assert.match(results[0], /^error: invalid arguments: a: /);
  assert.match(results[1], /^error: invalid arguments: n: /);
  assert.match(results[2], /^error: .*cannot be used: it runs only as a background task/);
  assert.equal(p.heard("tools/call").length, names.length);
});

Deno.test("a flaw in paging costs at most the tools that were not listed", async () => {
  for (
    const [quirk, other] of [
      ["same page", /no such ticket/],
      ["endless", /cannot be used: its list of tools goes on past 1000 pages/],
      ["bad page", /cannot be used: it refused a page of its list: no/],
    ]
  ) {
    using p = unruly(["echo", "fail"], [call("mcp.s.echo"), call("mcp.s.fail")], {
      quirks: [quirk],
    });
    const [echo, fail] = await outputs(p);
    assert.equal(echo, "{}");
    assert.match(fail, other);
  }
});

Deno.test("progress keeps a call alive past its timeout", async () => {
  using p = unruly(["slow"], [call("mcp.s.slow", { ms: 4000 })], {
    server: { timeout_seconds: 3 },
  });
  assert.deepEqual(await outputs(p), ["finished"]);
});
