import { runsDir } from "../../config/state_dir.ts";
import type { Workspace } from "../../config/workspace.ts";
import type { RunRecord } from "../../runs/record.ts";
import { stillRunning } from "../../sandbox/running.ts";

/** `record`, with the processes that each of its uncertain calls still has. */
export function withRunning(workspace: Workspace, record: RunRecord): RunRecord {
  const pending = record.pending.map((call) => {
    if (call.reason !== "uncertain") return call;
    const key = { folder: runsDir(workspace)!, runId: call.run_id, callId: call.call_id };
    const running = stillRunning(key);
    return running.length ? { ...call, running } : call;
  });
  return { ...record, pending };
}
