import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { mockResponses } from "../support/mock_responses.ts";
import { project, ROOT } from "../support/project.ts";
import { onTerminal, visible } from "../support/pty.ts";

const DOCS = {
  "docs/deploy.md": "# Deploying\n\nReleases go out on Tuesdays through the canary cluster.\n",
  "docs/other.md": "# Lunch\n\nSoup is served at noon.\n",
};

// The published forms of an agent and a binding, which have to keep working as they are.
const AGENT = `[agent]
name = "project-researcher"
description = "Answers project questions from indexed evidence"
model = "default"
tools = ["project.search", "project.get"]

[agent.execution]
max_turns = 8
timeout_seconds = 180

[agent.permissions]
mode = "read-only"

[prompt]
system = "Search before you answer, and cite the files you use."
`;
const BINDING = `schema_version = 1

[tool]
name = "project.search"
implementation = "builtin.retrieval.search"
description = "Search indexed project files"

[config]
source = "filesystem:project"

[fixed]
limit = 8

[restrictions]
sources = ["filesystem:project"]
max_output_bytes = 65536
`;

const ASK = ["agent", "run", "project-researcher", "When do releases go out?"];

Deno.test("from an empty folder to a cited answer, with no key and no network", async () => {
  using p = project(DOCS);
  await p.ok(["init"]);
  assert.match((await p.ok(ASK, { code: 2 })).stderr, /OPENAI_API_KEY[^]*--model offline/);
  assert.deepEqual(await p.json(["agent", "history"]), []);

  const { stdout, stderr } = await p.ok([...ASK, "--model", "offline"]);
  assert.match(stdout, /docs\/deploy\.md:\d[^]*Tuesdays/);
  const [, id] = /run (\S+) completed/.exec(stderr);
  assert.match(
    (await p.ok(["agent", "inspect", id.slice(0, 8)])).stdout,
    /→ project\.search[^]*→ project\.get[^]*completed/,
  );

  p.write({ "docs/deploy.md": "# Deploying\n\nReleases go out on Fridays now.\n" });
  assert.match((await p.ok([...ASK, "--model", "offline", "--no-sync"])).stdout, /Tuesdays/);
  assert.match(
    (await p.ok([...ASK.slice(0, 3), "-", "--model", "offline"], { stdin: ASK[3] })).stdout,
    /Fridays/,
  );
  assert.equal((await p.json(["agent", "history", "--limit", "2"])).length, 2);
});

Deno.test("the researcher searches, gets and answers against a strict Responses mock", async () => {
  await using mock = mockResponses(({ input }) => {
    const [found, opened] = input.filter(({ type }) => type === "function_call_output").map((
      { output },
    ) => JSON.parse(output));
    const usage = { input_tokens: 100, output_tokens: 10 };
    if (!found) {
      return { calls: [{ name: "project_search", arguments: { query: "releases" } }], usage };
    }
    if (!opened) {
      return { calls: [{ name: "project_get", arguments: { id: found.results[0].id } }], usage };
    }
    return { text: `${opened.path} says: ${opened.body.match(/on \w+/)}`, usage };
  });
  using p = project(DOCS);
  await p.ok(["init"]);
  p.write({
    ".ctx/agents/project-researcher.toml": AGENT,
    ".ctx/tools/project-search.toml": BINDING,
    ".ctx/config.toml": p.read(".ctx/config.toml").replace(
      "api_key_env",
      `base_url = "${mock.url}"\nprice = { input = 1, output = 10 }\n$&`,
    ),
  });
  const run = await p.json(ASK, { env: { OPENAI_API_KEY: "sk-test-key", CTX_TRUST: "1" } });
  assert.deepEqual({ ...run, id: "", created_at: "", updated_at: "" }, {
    id: "",
    agent: "project-researcher",
    status: "completed",
    input: ASK[3],
    output: "docs/deploy.md says: on Tuesdays",
    error: null,
    usage: {
      model_turns: 3,
      input_tokens: 300,
      cached_input_tokens: 0,
      output_tokens: 30,
      cost_usd: 0.0006,
    },
    pending: [],
    parent_id: null,
    model: "default",
    continues: null,
    citations: [],
    staged: false,
    changes: [],
    created_at: "",
    updated_at: "",
  });
  assert.deepEqual(await p.json(["agent", "history"]), [run]);
  assert.deepEqual(Object.keys(mock.requests[0].tools[0].parameters.properties), ["query", "mode"]);

  const { events, tool_invocations: [search] } = await p.json(["agent", "inspect", run.id]);
  assert.deepEqual(events.map(({ sequence }) => sequence), events.map((_, i) => i + 1));
  assert.deepEqual(search.arguments, { query: "releases", limit: 8 });
  assert.equal(
    search.binding.hash,
    (await p.json(["tool", "bindings", "show", "project.search"])).hash,
  );
  const page = await p.json(["agent", "inspect", run.id, "--after-sequence", "2", "--limit", "3"]);
  assert.deepEqual([page.events, page.next_after_sequence], [events.slice(2, 5), 5]);
});

Deno.test("a terminal shows each call and the answer once, and asks for trust on the spot", async () => {
  using p = project({ "../outside/deploy.md": DOCS["docs/deploy.md"] });
  await p.ok(["init"]);
  p.write({
    ".ctx/config.toml": p.read(".ctx/config.toml").replace('root = "."', 'root = "../outside"'),
  });
  const screen = onTerminal(p, [...ASK, "--model", "offline"]);
  await screen.answer("Trust it", "y\n");
  const { code, stdout } = await screen.done;
  assert.equal(code, 0, stdout);
  assert.match(
    stdout,
    /→ project\.search[^]*→ project\.get[^]*> Releases go out on Tuesdays[^]*completed/,
  );
  assert.equal(stdout.match(/Offline answer/g).length, 1);
  const piped = await p.ok([...ASK, "--model", "offline"]);
  assert.ok(
    visible(stdout).replaceAll("\r", "").includes(piped.stdout),
    "the whole answer stays on the screen",
  );
});

Deno.test("examples/local-agents validates and answers", async () => {
  using p = project();
  cpSync(join(ROOT, "examples/local-agents"), p.root, { recursive: true });
  assert.deepEqual((await p.json(["agent", "validate"])).agents, [
    "code-reviewer",
    "editor",
    "fixer",
    "project-researcher",
  ]);
  const { output } = await p.json([
    "agent",
    "run",
    "project-researcher",
    "When does an order ship free?",
    "--model",
    "offline",
  ]);
  assert.match(output, /docs\/shipping\.md[^]*50 euros/);
  assert.deepEqual(
    (await p.json(["tool", "bindings", "show", "docs.read"])).worker_permissions.read,
    [p.path("docs")],
  );
  const evaluation = ["agent", "batch", "project-researcher", "cases.jsonl", "--model", "offline"];
  assert.equal((await p.json(evaluation)).summary.passed, 4);
  const edit = ["agent", "run", "editor", "go", "--staged", "--model", "scripted-editor"];
  assert.deepEqual((await p.json(edit)).changes, [{ path: "src/pricing.js", change: "modified" }]);
});
