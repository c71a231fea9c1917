// One workflow for each case. The journal holds the run; the workflow only sees that some worker
// drives it, and sleeps while it waits for a person.
import {
  allHandlersFinished,
  condition,
  defineQuery,
  defineUpdate,
  proxyActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";

// Retrying without end is safe: the run key names one run, and the journal lets no effect repeat.
const { drive, settle } = proxyActivities({
  startToCloseTimeout: "1 day",
  heartbeatTimeout: "10 seconds",
  retry: { maximumInterval: "10 seconds" },
});

const ENDED = ["completed", "failed", "cancelled"];
const ANSWERS = { approval: ["approve", "deny"], uncertain: ["done", "not-done"] };

/** The workflow's id is the run key. */
export async function agentRun({ agent, input }) {
  let run;
  let isWaiting = false;

  setHandler(defineQuery("waiting"), () => isWaiting ? run : null);

  // `resume` decides nothing. It is for a run that was settled or mended elsewhere.
  setHandler(defineUpdate("decide"), async (decision) => {
    const call = run.pending.find(({ call_id }) => call_id === decision.callId);
    const isNew = decision.verdict !== "resume" && await settle(call.run_id, decision);
    isWaiting = false;
    return isNew;
  }, {
    validator({ verdict, callId }) {
      if (!isWaiting) throw new Error("this run is not waiting");
      const call = run.pending.find(({ call_id }) => call_id === callId);
      if (verdict === "resume" || ANSWERS[call?.reason]?.includes(verdict)) return;
      const asked = run.pending.map(({ call_id, reason }) => `${ANSWERS[reason]} for ${call_id}`);
      throw new Error(`this run waits for ${asked.join("; ") || "resume"}`);
    },
  });

  while (true) {
    run = await drive({ agent, input, key: workflowInfo().workflowId });
    if (ENDED.includes(run.status)) return run;
    isWaiting = true;
    await condition(() => !isWaiting && allHandlersFinished());
  }
}
