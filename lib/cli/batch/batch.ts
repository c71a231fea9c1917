import { type BatchOptions, MAX_CASES_BYTES, runBatch } from "../../host/batch.ts";
import type { Handler } from "../command.ts";
import { readStdin } from "../read_stdin.ts";
import { printJson, progress } from "../terminal.ts";
import { batchProgress } from "./progress.ts";
import { noteNextSteps, printReport } from "./report_text.ts";

export const batch: Handler = async (call) => {
  const [agent, file] = call.args as [string, string];
  const { host } = call;
  const cases = file === "-" ? { name: "stdin", text: await readStdin(MAX_CASES_BYTES) } : file;
  const cap = call.text("max-cost-usd");
  const signal = call.stopSignal();
  const report = await runBatch(host, agent, cases, {
    concurrency: call.number("concurrency"),
    models: call.list("model"),
    repeat: call.number("repeat"),
    shard: call.text("shard"),
    key: call.text("key"),
    staged: call.has("staged"),
    maxCostUsd: cap === undefined ? undefined : Number(cap.replace(/^\$/, "")),
    junit: call.text("junit"),
    approve: call.list("approve"),
    approvals: call.text("approvals") as BatchOptions["approvals"] ??
      (call.has("non-interactive") ? "deny" : undefined),
    sync: !call.has("no-sync"),
    restartMcp: call.has("restart-mcp"),
    signal,
    ...batchProgress(call.ctx),
  }).finally(() => progress(""));
  const { total, passed, waiting } = report.summary;
  if (call.json) printJson(report);
  else printReport(report);
  noteNextSteps(call.ctx, report);
  if (passed === total) return 0;
  return signal.aborted ? 130 : passed + waiting === total ? 3 : 1;
};
