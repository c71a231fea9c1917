import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { agentProject, call, locationsOf } from "../support/agents.ts";

Deno.test("an owner and an outsider append to one run, and neither's event is lost", async () => {
  using p = agentProject({
    a: {
      tools: ["workspace.write"],
      permissions: { mode: "workspace-write" },
      turns: [call("workspace.write", { path: "out", content: "x" }), "done"],
    },
  });
  const [owner, outsider] = [0, 1].map(() => openWorkspace(locationsOf(p)));
  const seen = [];
  const run = await owner.run("a", "go", {
    onEvent: ({ sequence }) => seen.push(sequence),
    // The outsider takes the very sequence that the owner's answer is about to be given.
    approvals({ run_id }) {
      outsider.deny(run_id, { by: "outsider", reason: "leave it" });
      return { approved: true, by: "owner" };
    },
  });
  const { events, tool_invocations: [{ output }] } = outsider.inspect(run.id);
  const decided = events.filter(({ type }) => type === "approval_decided");
  assert.deepEqual(decided.map(({ by }) => by), ["outsider", "owner"]);
  assert.deepEqual(seen, events.map((_, at) => at + 1));
  assert.deepEqual([run.status, p.exists("out")], ["completed", false]);
  assert.match(output, /^denied: .*leave it/);
});
