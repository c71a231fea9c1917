// Today's program, on copies of what the first release wrote. See ../fixtures/README.md.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fingerprint } from "../../lib/base/hash.ts";
import { embeddingServer } from "../retrieval/embedding_server.ts";
import { project, ROOT } from "../support/project.ts";
import { unpacked } from "./support.ts";

const FIXTURES = join(ROOT, "tests/fixtures/format-1");

const filesIn = (name, to) => unpacked(join(FIXTURES, name), to);

function withJournal() {
  const p = project(filesIn("workspace"));
  p.write(filesIn("state", p.stateDir));
  return p;
}

const COUNTED = Array.from({ length: 11_500 }, (_, at) => `${at + 1}\n`).join("");

/** Checks all of the completed tree. */
async function assertWhole(p, id) {
  const seen = await p.json(["agent", "inspect", id]);
  assert.deepEqual([seen.run.status, seen.run.output], ["completed", "Released 1.1."]);
  assert.deepEqual(
    seen.tool_invocations.map(({ tool, status }) => `${tool} ${status}`),
    ["workspace.read ok", "count ok", "agent.invoke ok", "workspace.patch ok"],
  );
  assert.equal(seen.artifacts.length, 1);
  assert.deepEqual(seen.children.map(({ agent }) => agent), ["scribe"]);
  const { events } = await p.json(["agent", "inspect", seen.children[0].id]);
  const { approved, by, via } = events.find(({ type }) => type === "approval_decided");
  assert.deepEqual([approved, by, via], [true, "fixture", "command"]);

  await p.ok(["agent", "export", id, "--output", "again.json"]);
  const [root] = JSON.parse(p.read("again.json")).runs;
  const counted = root.events.filter(({ type }) => type === "tool_finished")[1];
  assert.equal(JSON.parse(counted.output).stdout, COUNTED);
}

Deno.test("the index gives its documents by keyword, by vector and by id", async () => {
  await using server = embeddingServer();
  using p = project(filesIn("workspace"));
  const embedding =
    `[embedding]\nprovider = "openai"\nmodel = "topics"\nurl = "${server.origin}/v1"`;
  p.write({ ".ctx/config.toml": `${p.read(".ctx/config.toml")}\n${embedding}` });
  const best = async (query, mode) => (await p.json(["search", query, "--mode", mode])).results[0];
  assert.equal((await best("東京", "keyword")).source_id, "sky");
  assert.equal((await best("feline", "semantic")).source_id, "pets");
  const road = await p.json(["get", (await best("stalling", "keyword")).id]);
  assert.equal(road.body, "The engine stalls on the hill.\n".repeat(12));
  assert.deepEqual([road.source_url, road.chunks.length], ["https://example.org/road", 3]);
  await p.ok(["sync"]);
  assert.deepEqual(server.inputs, ["feline"], "the stored vectors still count");
});

Deno.test("the journal shows its runs, and the paused one resumes to its end", async () => {
  using p = withJournal();
  const history = await p.json(["agent", "history"]);
  const [paused, completed] = history.filter(({ parent_id }) => !parent_id);
  await assertWhole(p, completed.id);
  const found = await p.json(["agent", "history", "--search", "RELEASED 1.1", "--model", "fake"]);
  assert.deepEqual(found.map(({ id, model }) => [id, model]), [[completed.id, "fake"]]);
  const { total } = await p.json(["agent", "usage"]);
  assert.deepEqual(
    [total.runs, total.model_turns],
    [history.length, paused.usage.model_turns + completed.usage.model_turns],
  );
  const retried = await p.json(["agent", "run", "lead", "the task", "--run-key", "first"]);
  assert.equal(retried.id, completed.id);

  assert.equal(paused.status, "waiting_approval");
  assert.deepEqual(paused.pending[0].arguments, { path: "notes.md", content: "Café opens.\n" });
  await p.ok(["agent", "approve", paused.id], { env: { CTX_OPERATOR: "fixture" } });
  await p.ok(["agent", "resume", paused.id, "--approve", "workspace.patch"]);
  assert.deepEqual([p.read("notes.md"), p.read("version.txt")], ["Café opens.\n", "1.1\n"]);
  await assertWhole(p, paused.id);
});

Deno.test("a run that is paused on a command binding resumes, though the built-in tools have grown", async () => {
  using p = project(filesIn("command/workspace"));
  p.write(filesIn("command/state", p.stateDir));
  const [{ id, pending }] = await p.json(["agent", "history"]);
  assert.equal(pending[0].tool, "greet");
  await p.ok(["agent", "approve", id]);
  assert.equal((await p.json(["agent", "resume", id])).output, "Greeted.");
  const { tool_invocations: [{ output }] } = await p.json(["agent", "inspect", id]);
  assert.equal(JSON.parse(output).stdout, "Hello, world\n");
});

Deno.test("the exported run imports, and a replay names the result that has another form", async () => {
  const file = { "run.json": Deno.readFileSync(join(FIXTURES, "run.json")) };
  using p = project({ ...filesIn("workspace"), ...file });
  // That release gave a file's lines without their numbers.
  const { difference } = await p.json(["agent", "replay", "run.json"], { code: 1 });
  assert.equal(difference.description, "agent lead: the result of workspace.read, call 1, changed");
  assert.match(difference.diff, /^-1\.0$[^]*^\+1\t1\.0$/m);
  const { outcome, run } = await p.json(["agent", "import", "run.json"]);
  assert.equal(outcome, "added");
  await assertWhole(p, run.id);

  using origin = withJournal();
  assert.equal((await origin.json(["agent", "import", p.path("run.json")])).outcome, "unchanged");
});

Deno.test("the harness file is read, and its refinement rolls back", async () => {
  using p = project(filesIn("workspace"));
  const contents = ({ entries }) =>
    Object.values(entries).flatMap(Object.values).map(({ content }) => content).sort();
  const kept = ["Reviews a change.", "Runs the suite."];
  const state = await p.json(["harness", "get"]);
  assert.deepEqual(contents(state), ["Prefer one-line patches.", ...kept, "Verify every case."]);
  await p.ok(["harness", "rollback", state.refinements[0].id]);
  const undone = await p.json(["harness", "get"]);
  assert.deepEqual(contents(undone), ["Guess first.", "Prefer small patches.", ...kept]);
});

Deno.test("the consent and the authority lock still hold, and still notice a change", async () => {
  using p = project(filesIn("workspace"));
  const consent = join(p.stateDir, "trust", `${fingerprint(p.root)}.json`);
  p.write({ [consent]: Deno.readFileSync(join(FIXTURES, "consent.json")) });
  const trusted = async () => (await p.json(["trust", "--list"])).reach.map((item) => item.trusted);
  assert.deepEqual(await trusted(), [true]);
  await p.ok(["agent", "lock", "--check"]);

  p.write({ "notes.lua": `${p.read("notes.lua")}-- changed\n` });
  assert.deepEqual(await trusted(), [false]);
  p.write({ ".ctx/tools/count.toml": p.read(".ctx/tools/count.toml").replace("11500", "9") });
  assert.equal((await p.json(["agent", "lock", "--check"], { code: 1 })).changes.length, 1);
});
