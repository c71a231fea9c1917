// A run that is killed around each of its commits in turn, on either store of the journal.
import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { agentProject, call, locationsOf, together } from "../support/agents.ts";

const read = call("workspace.read", { path: "a.txt" });
const FULL = { mode: "full" };
const AGENTS = {
  parent: {
    tools: ["workspace.read", "process.exec", "agent.invoke"],
    permissions: FULL,
    delegation: { allow: ["child", "reader"] },
    turns: [
      together(read, read, call("process.exec", { argv: ["sh", "-c", "echo x >> parent.log"] })),
      call("agent.invoke", { agent: "child", input: "your part" }),
      together(...Array(2).fill(call("agent.invoke", { agent: "reader", input: "look" }))),
      "parent done",
    ],
  },
  child: {
    tools: ["workspace.read", "workspace.patch"],
    permissions: FULL,
    // Applied twice, this patch would succeed twice.
    turns: [
      together(read, call("workspace.patch", { path: "child.log", old_text: "$", new_text: "x$" })),
      "child done",
    ],
  },
  // Two of these run side by side.
  reader: { tools: ["workspace.read"], turns: [read, "reader done"] },
};

const RUN = [
  "agent",
  "run",
  "parent",
  "go",
  "--run-key",
  "k",
  "--json",
  "--approve",
  "process_execute",
  "--approve",
  "workspace_write",
];

/** Kills a run at a point and recovers it. Gives how that went; undefined past the last commit. */
async function crashAndRecover(store, when, commit) {
  const point = `${when}:${commit}`;
  using p = agentProject(AGENTS, {
    files: { "a.txt": "text", "parent.log": "", "child.log": "$" },
  });
  const killed = await store.runKilled(p, RUN, when, commit);
  const effects = () => ({
    parent: p.read("parent.log").split("x").length - 1,
    child: p.read("child.log").length - 1,
  });
  const workspace = openWorkspace(locationsOf(p));
  const callsOf = async (agent) => {
    const runs = await workspace.history({ agent });
    return (await Promise.all(runs.map(({ id }) => workspace.inspect(id))))
      .flatMap((run) => run.tool_invocations);
  };
  for (const [agent, times] of Object.entries(effects())) {
    assert.ok(
      times <= (await callsOf(agent)).filter(({ approval }) => approval?.approved).length,
      `${point}: an effect before its approval`,
    );
  }

  const first = await p.run(RUN);
  let run = JSON.parse(first.stdout);
  let how = "resumed";
  if (first.code === 4) {
    const [{ agent, call_id, reason }] = run.pending;
    assert.deepEqual([run.status, reason], ["needs_reconciliation", "uncertain"], point);
    how = effects()[agent] ? "done" : "not-done";
    await workspace.reconcile(run.id, call_id, { outcome: how });
    run = JSON.parse((await p.ok(RUN)).stdout);
  }
  assert.deepEqual(
    [run.status, run.output, run.usage.model_turns],
    ["completed", "parent done", 10],
    point,
  );
  assert.deepEqual(effects(), { parent: 1, child: 1 }, point);
  assert.deepEqual(
    (await Promise.all(["parent", "child", "reader"].map(callsOf))).flat().map(({ status }) =>
      status
    ),
    Array(10).fill("ok"),
    point,
  );
  store.checkIntact?.(p, point);
  return killed.signal === "SIGKILL" ? how : undefined;
}

/** `store.runKilled(p, args, when, n)` runs ctx, and kills it before or after its nth commit. */
export function crashMatrix(name, store) {
  for (const [when, reconciled] of [["before", "done"], ["after", "not-done"]]) {
    Deno.test(`${name}: killed ${when} each commit, a run recovers with every side effect done once`, async () => {
      const outcomes = [];
      for (let how; (how = await crashAndRecover(store, when, outcomes.length + 1));) {
        outcomes.push(how);
      }
      assert.ok(outcomes.length >= 15, `only ${outcomes.length} commits`);
      assert.deepEqual(
        outcomes.filter((how) => how !== "resumed"),
        [reconciled],
        "the program needs the operator; the patch is settled by its file",
      );
    });
  }
}
