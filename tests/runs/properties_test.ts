import assert from "node:assert/strict";
import * as z from "zod/mini";
import { CAPABILITIES } from "../../lib/config/capabilities.ts";
import { defineTool, ModelError, openWorkspace, RunRefused } from "../../lib/mod.ts";
import { agentAuthority, hostAuthority, intersect, verdictOn } from "../../lib/core/authority.ts";
import { fold } from "../../lib/core/fold.ts";
import { agentProject, binding, locationsOf } from "../support/agents.ts";
import { random } from "../support/random.ts";

const rank = (verdict) => ["allowed", "approval", "denied"].indexOf(verdict);

Deno.test("authority only narrows, in whatever order the parties are taken", () => {
  const { subset, int } = random(1);
  for (let round = 0; round < 2000; round++) {
    const host = hostAuthority({ allow: subset(CAPABILITIES), deny: subset(subset(CAPABILITIES)) });
    const chain = Array.from(
      { length: 1 + int(5) },
      () => agentAuthority({ allow: subset(CAPABILITIES), require_approval: subset(CAPABILITIES) }),
    );
    const held = chain.reduce((above, agent) => intersect(above, agent), host);
    assert.deepEqual(held, intersect(...chain.toReversed(), host));
    const needs = subset(CAPABILITIES);
    const ranks = [host, ...chain].flatMap((party) => needs.map((name) => rank(party[name])));
    assert.equal(rank(verdictOn(held, needs)), Math.max(0, ...ranks));
  }
});

/** Each call is answered once, in order, before anything else is said; only the last turn is open. */
function assertValidHistory(messages, open) {
  const waiting = [];
  const ids = new Set();
  for (const message of messages) {
    if (message.role === "tool") assert.equal(message.callId, waiting.shift());
    else assert.deepEqual(waiting, []);
    for (const { id } of message.calls ?? []) {
      assert.ok(id && !ids.has(id));
      ids.add(id);
      waiting.push(id);
    }
  }
  assert.deepEqual(waiting, open);
}

Deno.test("under random faults every request is valid, and so is the fold of any prefix", async () => {
  const agent = {
    model: { provider: "chaos", context_tokens: 1500 },
    tools: ["look", "act", "agent.invoke"],
    permissions: { mode: "full" },
    delegation: { allow: ["a"] },
    execution: { max_turns: 25 },
  };
  using p = agentProject({ a: agent }, {
    files: { ...binding("look", "test.look"), ...binding("act", "test.act") },
  });
  const seen = new Set();
  for (let seed = 1; seed <= 25; seed++) {
    const { next, int, pick } = random(seed * 7919);
    let stop;
    const acted = [];
    const maybeInterrupt = () => next() < 0.15 && stop.abort();
    const tool = (id, capability) =>
      defineTool({
        id,
        version: "1",
        description: "",
        input: z.object({}),
        capabilities: [capability],
        execute(_, { runId, callId }) {
          if (capability !== "read_only") acted.push(runId + callId);
          maybeInterrupt();
          return "x".repeat(int(1500));
        },
      });
    const respond = ({ messages }) => {
      assertValidHistory(messages, []);
      maybeInterrupt();
      if (next() < 0.1) throw new ModelError("provider_unavailable", "down");
      const calls = Array.from({ length: int(4) }, () => {
        const name = pick(["look", "look", "act", "act", "agent.invoke", "nothing"]);
        return {
          id: pick(["", "same", `id${int(1e9)}`, `id${int(1e9)}`]),
          name,
          arguments: name === "agent.invoke" ? '{"agent":"a","input":"go"}' : "{}",
        };
      });
      return {
        text: "text",
        calls,
        stop: "end",
        usage: { input_tokens: 0, cached_input_tokens: 0, output_tokens: 1 },
      };
    };
    const workspace = openWorkspace({
      ...locationsOf(p),
      tools: [tool("test.look", "read_only"), tool("test.act", "external_side_effect")],
      providers: { chaos: () => ({ respond }) },
    });
    const options = () => ({
      signal: (stop = new AbortController()).signal,
      approvals: () => pick([true, true, false, "pause"]),
    });
    let run = await workspace.run("a", "go", options());
    while (run.status !== "completed" && run.error?.code !== "turn_budget") {
      assert.ok(
        !run.error || run.error.code === "provider_unavailable",
        `seed ${seed}: ${run.error?.message}`,
      );
      run = await workspace.resume(run.id, options()).catch((error) => {
        assert.ok(error instanceof RunRefused && error.code === "needs_reconciliation", error);
        return workspace.reconcile(run.id, error.record.pending[0].call_id, { outcome: "done" });
      });
    }
    assert.equal(new Set(acted).size, acted.length, `seed ${seed}: a side effect was repeated`);

    const ids = (runs) => runs.flatMap(({ id, children }) => [id, ...ids(children)]);
    for (const id of [run.id, ...ids(workspace.inspect(run.id).children)]) {
      const { events } = workspace.inspect(id);
      for (const [index, { type }] of events.entries()) {
        seen.add(type);
        const state = fold(id, events.slice(0, index + 1));
        assertValidHistory(state.messages, state.turn?.calls.map(({ id }) => id) ?? []);
        assert.equal(state.final, index === events.length - 1);
      }
    }
  }
  for (
    const type of [
      "tool_reconciled",
      "context_compacted",
      "run_paused",
      "run_failed",
      "approval_decided",
    ]
  ) assert.ok(seen.has(type), type);
});
