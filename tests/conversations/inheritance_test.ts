// What a follow-up has to know of the runs before it, beyond their messages.
import assert from "node:assert/strict";
import * as z from "zod/mini";
import { defineTool, openWorkspace, OutcomeUnknown } from "../../lib/mod.ts";
import { agentProject, binding, call, locationsOf } from "../support/agents.ts";
import { mockAnthropic } from "../support/mock_anthropic.ts";
import { mockChat } from "../support/mock_chat.ts";
import { mockResponses } from "../support/mock_responses.ts";

const SEND = call("send");
const APPROVED = { approve: ["send"] };
const ASKS = { allow: ["read_only", "agent_delegate"], require_approval: ["external_side_effect"] };

/** Agents with the tool `send`, whose first `lost` calls end with their outcome unknown. */
function senders(agents, lost) {
  const all = Object.entries(agents)
    .map(([name, agent]) => [name, { tools: ["send"], permissions: ASKS, ...agent }]);
  const p = agentProject(Object.fromEntries(all), { files: binding("send", "test.send") });
  const send = defineTool({
    id: "test.send",
    version: "1",
    description: "Send",
    input: z.object({}),
    capabilities: ["external_side_effect"],
    execute() {
      if (++p.sent <= lost) throw new OutcomeUnknown("the line went dead");
      return "sent";
    },
  });
  const workspace = openWorkspace({ ...locationsOf(p), tools: [send] });
  return Object.assign(p, { workspace, sent: 0 });
}

Deno.test("a follow-up asks about a child's call whose outcome was unknown", async () => {
  const delegate = call("agent.invoke", { agent: "child", input: "send it" });
  using p = senders({
    a: {
      tools: ["agent.invoke"],
      delegation: { allow: ["child"] },
      turns: [delegate, "one", "two", delegate, "three"],
    },
    child: { turns: [SEND, "done"] },
  }, 1);
  const first = await p.workspace.run("a", "go", APPROVED);
  const second = await p.workspace.continue(first.id, "well?", APPROVED);
  const third = await p.workspace.continue(second.id, "again", APPROVED);
  assert.deepEqual([third.status, p.sent], ["waiting_approval", 1]);
});

Deno.test("a standing approval holds again once a person has seen the call through", async () => {
  using p = senders({ a: { turns: [SEND, "one", SEND, "two", SEND, "three"] } }, 1);
  await using conversation = await p.workspace.conversation("a");
  const asked = [];
  for (const turn of [1, 2, 3]) {
    await conversation.say("go", { ...APPROVED, approvals: () => asked.push(turn) > 0 });
  }
  assert.deepEqual([asked, p.sent], [[2], 3]);
});

Deno.test("a fork does not repeat, unasked, a call that it was cut off from", async () => {
  using p = senders({ a: { turns: [SEND, SEND, "done"] } }, 0);
  const { id } = await p.workspace.run("a", "go", APPROVED);
  const { sequence: from } = p.workspace.inspect(id).events
    .find(({ type }) => type === "model_responded");
  const fork = await p.workspace.continue(id, "again", { ...APPROVED, from });
  assert.deepEqual([fork.status, p.sent], ["waiting_approval", 2]);
});

Deno.test("a session's follow-ups and forks are sent what a new process would send", async () => {
  const requests = [];
  const respond = (request) => {
    requests.push(JSON.stringify([request.messages, request.rewrittenBefore]));
    const { role } = request.messages.at(-1);
    const reads = role === "user" && !request.purpose;
    const read = { id: "r", name: "workspace.read", arguments: '{"path":"big.txt"}' };
    const usage = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };
    return {
      text: reads ? "" : "word ".repeat(90),
      calls: reads ? [read] : [],
      stop: "end",
      usage,
    };
  };
  using p = agentProject(
    { a: { model: { provider: "own", context_tokens: 2000 }, tools: ["workspace.read"] } },
    { files: { "big.txt": "line\n".repeat(150) } },
  );
  const workspace = openWorkspace({ ...locationsOf(p), providers: { own: () => ({ respond }) } });
  await using session = workspace.session("a");
  const ids = [(await session.run("first")).id];
  // Mostly from the latest run; also twice from one, from an old one, and from inside one.
  for (const [back, from] of [[1], [1], [2], [1], [1, 4], [1], [6], [2], [1], [1], [1], [1], [1]]) {
    const runId = ids.at(-back);
    requests.length = 0;
    ids.push((await session.run(`turn ${ids.length}`, { continues: { runId, from } })).id);
    const inSession = requests.splice(0);
    await workspace.continue(runId, `turn ${ids.length - 1}`, { from });
    assert.deepEqual(inSession, requests);
  }
  const types = new Set(ids.flatMap((id) => workspace.inspect(id).events.map(({ type }) => type)));
  assert.ok(types.has("context_compacted") && types.has("context_summarized"), [...types].join());
});

const MOCKS = { openai: mockResponses, anthropic: mockAnthropic, "openai-chat": mockChat };

for (const [provider, mockOf] of Object.entries(MOCKS)) {
  Deno.test(`a long conversation is summarized with its attachments, on ${provider}`, async () => {
    const isSummary = (body) => JSON.stringify(body).includes("Summarize this transcript");
    let answers = 0;
    // A token for every two bytes, as in dense text: more than ctx guesses by itself.
    const tokensOf = (body) => Math.ceil(JSON.stringify(body).length / 2);
    await using mock = mockOf((body) => ({
      text: isSummary(body) ? `Summary ${answers}` : `${++answers} ${"word ".repeat(150)}`,
      usage: { input_tokens: tokensOf(body) },
    }));
    const model = { provider, model: "m", base_url: mock.url, context_tokens: 4000 };
    using p = agentProject({ a: { model: { ...model, max_output_tokens: 400 } } });
    const workspace = openWorkspace(locationsOf(p));
    await using conversation = await workspace.conversation("a");
    const attach = [{ name: "spec.txt", bytes: new TextEncoder().encode("The port is 4711.") }];
    await conversation.say("read this", { attach });
    for (let turn = 0; turn < 15; turn++) await conversation.say(`question ${turn}`);

    assert.deepEqual([answers, mock.refusals], [16, []]);
    const [first, second] = mock.requests.filter(isSummary).map((body) => JSON.stringify(body));
    assert.match(first, /read this.*The port is 4711/);
    assert.match(second, /Summary \d+/);
    assert.ok(Math.max(...mock.requests.map(tokensOf)) <= 4000, "every request fits the window");
    const summarized = conversation.turns.findLast(({ usage }) => usage.model_turns === 2);
    await workspace.exportRun(summarized.id, "run.json");
    assert.equal((await workspace.replay("run.json")).matches, true);
  });
}
