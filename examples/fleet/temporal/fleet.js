// The operator's side: start a batch, see what it waits for, and decide.
import { readFileSync } from "node:fs";
import process from "node:process";
import { Client, Connection } from "@temporalio/client";

const USAGE = `usage: node fleet.js start  KEY CASES AGENT
       node fleet.js status KEY CASES
       node fleet.js approve|deny|done|not-done KEY/CASE CALL
       node fleet.js resume KEY/CASE`;

const [command, ...args] = process.argv.slice(2);
const address = process.env.TEMPORAL_ADDRESS ?? "127.0.0.1:7233";
const connect = async () => new Client({ connection: await Connection.connect({ address }) });

/** The cases of a file for `ctx agent batch`, each with the id of its workflow. */
function casesOf(key, file) {
  const lines = new TextDecoder().decode(readFileSync(file)).split("\n").filter((it) => it.trim());
  const cases = lines.map((line) => JSON.parse(line))
    .map(({ id, input }, at) => ({ workflowId: `${key}/${id ?? at + 1}`, input }));
  if (new Set(cases.map(({ workflowId }) => workflowId)).size === cases.length) return cases;
  throw new Error(`two cases in ${file} have the same id`);
}

/** Given again, it starts only what is not under way, and a finished run is only read back. */
async function start(key, file, agent) {
  const [cases, { workflow }] = [casesOf(key, file), await connect()];
  for (const { workflowId, input } of cases) {
    await workflow.start("agentRun", {
      workflowId,
      workflowIdConflictPolicy: "USE_EXISTING",
      taskQueue: "ctx",
      args: [{ agent, input }],
    });
  }
}

async function status(key, file) {
  const { workflow } = await connect();
  for (const { workflowId } of casesOf(key, file)) {
    const handle = workflow.getHandle(workflowId);
    const run = (await handle.describe()).status.name === "RUNNING"
      ? await handle.query("waiting") ?? { status: "running" }
      : await handle.result().catch((error) => (
        { status: "failed", error: (error.cause?.cause ?? error).message }
      ));
    console.log(JSON.stringify({ case: workflowId, ...run }));
  }
}

async function decide(verdict, workflowId, callId) {
  const handle = (await connect()).workflow.getHandle(workflowId);
  const isNew = await handle.executeUpdate("decide", { args: [{ verdict, callId }] });
  if (!isNew && verdict !== "resume") console.error("That call had been settled already.");
}

try {
  const verdicts = ["approve", "deny", "done", "not-done"];
  if (command === "start" && args.length === 3) await start(...args);
  else if (command === "status" && args.length === 2) await status(...args);
  else if (args.length === (verdicts.includes(command) ? 2 : command === "resume" ? 1 : -1)) {
    await decide(command, ...args);
  } else throw new Error(USAGE);
} catch (error) {
  console.error(error.cause?.message ?? error.message);
  process.exitCode = 1;
}
