// Start one on each machine, in a checkout of the workspace, with ctx on PATH.
import process from "node:process";
import { fileURLToPath } from "node:url";
import { NativeConnection, Worker } from "@temporalio/worker";
import * as activities from "./activities.js";

const { CTX_JOURNAL_URL, TEMPORAL_ADDRESS = "127.0.0.1:7233", RUNS_AT_ONCE = 4 } = process.env;
if (!CTX_JOURNAL_URL) {
  console.error("Set CTX_JOURNAL_URL: with a journal for each machine, a retry repeats effects.");
  process.exit(2);
}

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: TEMPORAL_ADDRESS }),
  taskQueue: "ctx",
  workflowsPath: fileURLToPath(new URL("workflow.js", import.meta.url)),
  activities,
  maxConcurrentActivityTaskExecutions: Number(RUNS_AT_ONCE),
});
await worker.run();
