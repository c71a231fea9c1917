import assert from "node:assert/strict";
import { ModelError, openWorkspace } from "../../lib/mod.ts";
import { agentProject, call, locationsOf } from "../support/agents.ts";
import { mockAnthropic } from "../support/mock_anthropic.ts";
import { mockChat } from "../support/mock_chat.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { snapshot, until } from "../support/project.ts";

const append = (word) => ({ argv: ["sh", "-c", `echo ${word} >> log`] });
const usage = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };

/** A workspace whose model does what `turn(request)` says: a text, or the arguments of a program. */
function scripted(turn, { model, ...agent } = {}) {
  const p = agentProject({
    a: {
      model: { provider: "own", ...model },
      tools: ["process.exec"],
      permissions: { mode: "full" },
      ...agent,
    },
  }, { files: { log: "" }, config: { workspace: { id: "w" } } });
  const requests = [];
  const respond = (request) => {
    requests.push(request);
    const did = turn(request);
    const calls = did.argv
      ? [{ id: "same", name: "process.exec", arguments: JSON.stringify(did) }]
      : [];
    return { text: did.argv ? "" : did, calls, stop: "end", usage };
  };
  const open = (more) =>
    openWorkspace({ ...locationsOf(p), providers: { own: () => ({ respond }) }, ...more });
  const said = () => requests.at(-1).messages.map(({ role, text }) => `${role}: ${text}`);
  return Object.assign(p, { workspace: open(), open, requests, said });
}

/** Runs a program when the user says "do WORD", and otherwise answers. */
const obedient = ({ messages }) => {
  const [, word] = /^do (\w+)/.exec(messages.at(-1).text) ?? [];
  return word ? append(word) : "ok";
};
const APPROVED = { approve: ["process.exec"] };

Deno.test("a follow-up goes on after a spent budget and a changed plan, and repeats nothing", async () => {
  using p = scripted(
    ({ messages }) => messages.at(-1).text.startsWith("and?") ? "all done" : append("x"),
    {
      execution: { max_turns: 2 },
    },
  );
  const first = await p.workspace.run("a", "go", APPROVED);
  assert.deepEqual([first.error.code, first.continues], ["turn_budget", null]);
  assert.match(first.error.hint, /ctx agent continue/);
  p.write({
    ".ctx/agents/a.toml": p.read(".ctx/agents/a.toml").replace("Do the task.", "Be new."),
  });
  const next = await p.workspace.continue(first.id.slice(0, 8), "and?", APPROVED);
  assert.deepEqual([next.output, next.continues, next.usage.model_turns], [
    "all done",
    first.id,
    1,
  ]);
  assert.match(p.requests.at(-1).system, /^Be new/);
  assert.match(
    p.said().join("\n"),
    /^user: go\n[^]*"exit_code":0[^]*did not run[^]*user: and\?\n\n\[ctx: Your whole budget/,
  );
  assert.equal(p.read("log"), "x\n");
  assert.deepEqual(p.workspace.inspect(next.id).tool_invocations, []);
});

Deno.test("a follow-up inherits no approval, and hears of a denial", async () => {
  using p = scripted(obedient);
  const always = await p.workspace.run("a", "do one", {
    approvals: () => ({ approved: true, always: "tool" }),
  });
  const paused = await p.workspace.continue(always.id, "do two");
  assert.equal(paused.status, "waiting_approval");
  p.workspace.approve(paused.id);
  const again = await p.workspace.continue(paused.id, "do two");
  assert.deepEqual([again.status, p.read("log")], ["waiting_approval", "one\n"]);
  p.workspace.deny(again.id, { reason: "never two" });
  await p.workspace.continue(again.id, "why not?");
  assert.match(p.said().at(-2), /denied: .*never two/);

  // A follow-up that is resumed sends the conversation that it started with.
  assert.equal((await p.workspace.resume(paused.id)).status, "completed");
  assert.deepEqual(p.said().filter((line) => line.startsWith("user")), [
    "user: do one",
    "user: do two",
  ]);
});

Deno.test("a fork works at every event, and says what ran after it", async () => {
  using p = scripted(obedient);
  const run = await p.workspace.run("a", "do one", APPROVED);
  const { events } = p.workspace.inspect(run.id);
  const seen = [];
  for (const { sequence } of events) {
    await p.workspace.continue(run.id, "hm", { from: sequence });
    seen.push(p.said().find((line) => line.startsWith("tool"))?.slice(6, 21));
  }
  assert.deepEqual([...new Set(seen)], [undefined, "outcome unknown", '{"exit_code":0,']);
  assert.equal(p.read("log"), "one\n");
  await assert.rejects(p.workspace.continue(run.id, "hm", { from: 99 }), /has no event 99/);
});

Deno.test("a run key covers the run that a follow-up goes on from", async () => {
  using p = scripted(obedient);
  const [one, two] = [await p.workspace.run("a", "1"), await p.workspace.run("a", "2")];
  const keyed = (run) => p.workspace.continue(run.id, "more", { runKey: "k" });
  assert.equal((await keyed(one)).id, (await keyed(one)).id);
  await assert.rejects(keyed(two), { code: "run_key_conflict" });
  await assert.rejects(p.workspace.run("a", "more", { runKey: "k" }), { code: "run_key_conflict" });
});

Deno.test("100 follow-ups grow linearly, and travel, replay and are pruned as one", async () => {
  using p = scripted(({ messages }) => `answer ${messages.length} ${"word ".repeat(200)}`);
  await using session = p.workspace.session("a");
  let run = await session.run("the first question");
  for (let n = 0; n < 100; n++) run = await session.run("more", { continues: { runId: run.id } });
  assert.match(run.output, /^answer 201 /);
  const { bytes } = await p.workspace.exportRun(run.id, "run.json");
  assert.ok(bytes < 101 * 6000, `${bytes} bytes`);
  assert.equal((await p.workspace.replay("run.json")).matches, true);

  const there = p.open({ stateDir: `${p.base}/there` });
  assert.equal((await there.importRun("run.json")).outcome, "added");
  assert.equal((await there.importRun("run.json")).outcome, "unchanged");
  const last = await there.continue(run.id, "more");
  assert.match(last.output, /^answer 203 /);
  assert.equal(p.said()[0], "user: the first question");
  assert.equal(there.prune({ olderThan: "0s" }).pruned, 102);
});

for (const model of [{ context_tokens: 3000 }, {}]) {
  const how = model.context_tokens
    ? "before it fills a known window"
    : "when the provider refuses it";
  Deno.test(`a long conversation is summarized ${how}`, async () => {
    let summaries = 0;
    using p = scripted((request) => {
      if (JSON.stringify(request.messages).length > 10_000) {
        throw new ModelError("context_overflow", "too long");
      }
      if (request.purpose === "summary") return `SUMMARY ${++summaries}`;
      return request.messages.at(-1).text === "do harm" ? append("harm") : "word ".repeat(300);
    }, { model });
    let run = await p.workspace.run("a", "do harm", {
      approvals: () => ({ approved: false, reason: "NEVER" }),
    });
    const summarizing = [];
    for (let n = 0; n < 20; n++) {
      run = await p.workspace.continue(run.id, `question ${n}`);
      assert.deepEqual([run.status, p.said().at(-1)], ["completed", `user: question ${n}`]);
      const { events } = p.workspace.inspect(run.id);
      if (events.some(({ type }) => type === "context_summarized")) summarizing.push(run);
    }
    assert.ok(summaries >= 3 && summaries <= 10, `${summaries} summaries`);
    assert.match(p.said()[0], new RegExp(`SUMMARY ${summaries}\\n.*NEVER`));
    assert.equal(summarizing[0].usage.model_turns, 2);
    assert.equal((await p.workspace.replay(summarizing.at(-1).id)).difference, null);
  });
}

Deno.test("one conversation passes through all three providers, with a kill in the middle", async () => {
  const exec = (argv) => ({
    calls: [{ name: "process_exec", arguments: { argv }, id: "call.0:x" }],
  });
  await using one = mockResponses([exec(append("one").argv), { text: "first" }]);
  await using two = mockAnthropic(() => exec(["sh", "-c", "echo two >> log; sleep 600"]));
  await using three = mockChat([...Array(3), exec(append("three").argv), { text: "third" }]);
  const models = Object.fromEntries([["openai", one], ["anthropic", two], ["openai-chat", three]]
    .map(([provider, mock]) => [provider, { provider, model: "m", base_url: mock.url }]));
  using p = agentProject({ a: { tools: ["process.exec"], permissions: { mode: "full" } } }, {
    config: { models },
    files: { log: "" },
  });
  const on = (model) => ["--model", model, "--approve", "process.exec"];
  const first = await p.go(on("openai"));
  const from = String((await p.inspect(first)).events.length - 1);
  const live = p.start([
    "agent",
    "continue",
    first.id,
    "again",
    "--from",
    from,
    ...on("anthropic"),
  ]);
  await until(() => p.read("log").includes("two"));
  const [second] = await p.json(["agent", "history"]);
  const followUp = (code) =>
    p.json(["agent", "continue", second.id, "once more", ...on("openai-chat")], { code });
  assert.equal((await followUp(4)).error.code, "run_owned");
  live.kill("SIGKILL");
  await live.done;
  const { error, pending } = await followUp(4);
  assert.equal(error.code, "needs_reconciliation");
  await p.ok(["agent", "reconcile", second.id, pending[0].call_id, "--outcome", "done"]);
  assert.equal((await followUp(0)).output, "third");
  assert.equal(p.read("log"), "one\ntwo\nthree\n");
  assert.equal(
    Object.values(snapshot(p.stateDir)).join("").split("echo one").length - 1,
    3,
    "nothing is copied",
  );
});

Deno.test("'always' covers a tool or one exact call, in this run and on this machine", async () => {
  const exec = (word) => call("process.exec", append(word));
  const agents = {
    a: {
      tools: ["process.exec"],
      permissions: { mode: "full" },
      turns: [...["x", "x", "y", "z"].map(exec), "done"],
    },
  };
  using p = agentProject(agents, { files: { log: "" }, config: { workspace: { id: "w" } } });
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "approve", run.id, "--always", "call"]);
  await p.resume(run, [], { code: 3 });
  assert.equal(p.read("log"), "x\nx\n");
  await p.ok(["agent", "approve", run.id, "--always", "tool"]);

  const env = { CTX_STATE_DIR: `${p.base}/there` };
  await p.ok(["agent", "export", run.id, "-o", "run.json"]);
  await p.ok(["agent", "import", "run.json"], { env });
  await p.resume(run, [], { env, code: 3 });
  assert.equal(p.read("log"), "x\nx\n");

  await p.resume(run);
  assert.deepEqual(
    (await p.inspect(run)).tool_invocations.map(({ approval: { via, always } }) => [via, always]),
    [["command", "call"], ["always", undefined], ["command", "tool"], ["always", undefined]],
  );
});

Deno.test("'always' never covers a call whose outcome was unknown", async () => {
  const slow = call("process.exec", { argv: ["sleep", "60"], timeout_seconds: 1 });
  using p = agentProject({
    a: { tools: ["process.exec"], permissions: { mode: "full" }, turns: [slow, slow, "done"] },
  });
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "approve", run.id, "--always", "tool"]);
  assert.equal((await p.resume(run, [], { code: 3 })).pending[0].call_id, "call_2_1");
});

Deno.test("resume asks for the rest of an answer that was cut off", async () => {
  await using mock = mockResponses([{ text: "There are three", stop: "length" }, {
    text: " faults.",
  }]);
  using p = agentProject({ a: { model: { provider: "openai", model: "m", base_url: mock.url } } });
  const run = await p.go([], { code: 1 });
  assert.equal(run.error.code, "output_cut_off");
  assert.equal((await p.resume(run)).output, "There are three faults.");
  await p.ok(["agent", "replay", run.id]);
});

Deno.test("a call's arguments are coerced only where that loses nothing", async () => {
  const read = (more) => call("workspace.read", { path: "a.txt", ...more });
  const turns = [
    read({ start_line: "2", end_line: null }),
    read({ start_line: "2.0" }),
    read({ start_line: "two" }),
    "done",
  ];
  using p = agentProject({ a: { tools: ["workspace.read"], turns } }, {
    files: { "a.txt": "one\ntwo\n" },
  });
  const calls = await p.calls();
  assert.deepEqual(calls.map(({ status }) => status), ["ok", "error", "error"]);
  assert.deepEqual(calls[0].arguments, { path: "a.txt", start_line: 2 });
});
