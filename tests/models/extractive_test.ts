import assert from "node:assert/strict";
import { createModel } from "../../lib/models/mod.ts";
import { conversation, tool } from "./adapters.ts";

const SEARCH = tool("docs.search", "builtin.retrieval.search", { query: {} });
const GET = tool("docs.get", "builtin.retrieval.get", { id: {} });
const FILLER = "Unrelated words fill this paragraph up. ".repeat(5).trim();
const FILES = {
  "docs/net.md": `# Network\n\n${FILLER}\n\n## Retries\n\nA failed upload is retried 3 times.\n`,
  "src/a.ts": `const colour = "red";\n`,
};

function retrieval({ name, arguments: given }) {
  if (name === GET.name) {
    const { id } = JSON.parse(given);
    return JSON.stringify({ id, path: id, body: FILES[id] });
  }
  const hit = (id) => ({
    id,
    path: id,
    snippet: `upload in ${id}`,
    lines: "7-7",
  });
  return JSON.stringify({
    results: [hit("docs/net.md"), { id: "src/a.ts", path: "src/a.ts" }],
  });
}

async function ask(tools, answer, text = "How often do uploads retry?") {
  const model = await createModel({ alias: "offline", provider: "extractive" });
  const talk = conversation(model, { tools, messages: [{ role: "user", text }] }, answer);
  const response = await talk.finish();
  assert.match(response.text, /no language model/);
  assert.equal(talk.shown, response.text);
  return { text: response.text, calls: talk.request.messages.flatMap(({ calls }) => calls ?? []) };
}

Deno.test("extractive searches, opens and quotes the passage with its lines", async () => {
  const { text, calls } = await ask([SEARCH, GET], retrieval);
  assert.deepEqual(calls.map(({ name }) => name), ["docs.search", "docs.get", "docs.get"]);
  assert.deepEqual(text.split("\n\n").slice(1), [
    "[1] docs/net.md:5-7\n> ## Retries\n>\n> A failed upload is retried 3 times.",
    "Also found: src/a.ts",
  ]);
});

Deno.test("extractive marks a stale source", async () => {
  const stale = (call) => retrieval(call).replace('"snippet"', '"stale":true,"snippet"');
  assert.match((await ask([SEARCH, GET], stale)).text, /net.md:5-7 \(changed since it was/);
  const behind = () => '{"results":[],"warning":"These results may be stale"}';
  assert.match((await ask([SEARCH, GET], behind)).text, /Note: These results may be stale$/);
});

Deno.test("extractive passes only the arguments that a tool has", async () => {
  const { calls } = await ask([tool(SEARCH.name, SEARCH.implementation)], retrieval);
  assert.deepEqual(calls.map((call) => call.arguments), ["{}"]);
});

Deno.test("extractive falls back on snippets when a document cannot be read", async () => {
  const get = (result) => (call) => call.name === GET.name ? result(call) : retrieval(call);
  const answers = [
    await ask([SEARCH], retrieval),
    await ask([SEARCH, GET], get(() => ({ text: "denied", isError: true }))),
    await ask([SEARCH, GET], get((call) => `${retrieval(call).slice(0, 90)}\n[cut]`)),
  ];
  for (const { text } of answers) assert.match(text, /\[1\] docs\/net.md:7\n> upload in docs/);
  assert.match(answers[1].text, /Note: docs.get failed: denied$/);
});

Deno.test("extractive says why it has nothing to quote", async () => {
  assert.match((await ask([GET], retrieval)).text, /has no search tool/);
  assert.match((await ask([SEARCH, GET], () => '{"results":[]}')).text, /Nothing in the index/);
  assert.match(
    (await ask([SEARCH, GET], () => '{"results":[],"cut":"truncated"}')).text,
    /cut short/,
  );
  const failing = () => ({ text: "no index", isError: true });
  assert.match((await ask([SEARCH, GET], failing)).text, /docs.search failed: no index/);
});

Deno.test("extractive finds the place in a huge line, in a script without spaces", async () => {
  const body = `${"無関係な文章。".repeat(900)}再試行は三回です。${"無関係な文章。".repeat(900)}`;
  const answer = (call) =>
    call.name === GET.name ? JSON.stringify({ id: "docs/net.md", body }) : retrieval(call);
  const { text } = await ask([SEARCH, GET], answer, "再試行は何回?");
  assert.match(text, /docs\/net.md:1\n> ….*再試行は三回です/);
  assert.ok(text.length < 1200);
});
