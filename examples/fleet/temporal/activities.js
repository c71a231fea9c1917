// Each activity is one ctx command, in the worker's folder.
import { execFile } from "node:child_process";
import { ApplicationFailure, Context } from "@temporalio/activity";

/** Temporal takes 2 MB in one payload. The journal has the rest. */
const short = (text) => text?.slice(0, 2000);

/** Gives what the command printed. It is told to stop once Temporal has given up on this attempt. */
function ctx(args, input = "") {
  const activity = Context.current();
  const beating = setInterval(() => activity.heartbeat(), 1000);
  const options = { signal: activity.cancellationSignal, maxBuffer: Infinity };
  return new Promise((resolve, reject) => {
    const child = execFile("ctx", ["--json", ...args], options, (error, stdout, stderr) => {
      try {
        resolve({ code: error?.code ?? 0, printed: JSON.parse(stdout) });
      } catch {
        reject(new Error(short(stderr) || error?.message));
      }
    });
    // One that ends early says why by itself.
    child.stdin.on("error", () => {}).end(input);
  }).finally(() => clearInterval(beating));
}

/** Exit 2 is a fault in the request or the workspace, which another attempt would only meet again. */
function failure({ code, printed: { error, status } }) {
  const message = short(error?.message) ?? `the run is ${status}`;
  return ApplicationFailure.create({ message, type: error?.code, nonRetryable: code === 2 });
}

/** Starts the run that has this key, or goes on with it, until it ends or needs a person. */
export async function drive({ agent, input, key }) {
  const flags = [`--run-key=${key}`, "--approvals=pause"];
  const result = await ctx(["agent", "run", ...flags, "--", agent, "-"], input);
  const { id, status, output, error, pending } = result.printed;
  if (!id || result.code === 130 && status !== "cancelled" || error?.code === "run_owned") {
    throw failure(result);
  }
  return {
    id,
    status,
    output: short(output),
    error: short(error?.message),
    pending: pending.map(({ run_id, call_id, reason, tool, machine, ...call }) => (
      { run_id, call_id, reason, tool, machine, arguments: short(JSON.stringify(call.arguments)) }
    )),
  };
}

/** Records a decision. Gives false if the call had one already, perhaps from an earlier attempt. */
export async function settle(runId, { verdict, callId }) {
  const command = ["approve", "deny"].includes(verdict)
    ? [verdict]
    : ["reconcile", `--outcome=${verdict}`];
  const result = await ctx(["agent", ...command, "--", runId, callId]);
  if (result.code === 0 || result.printed.error.code === "not_pending") return result.code === 0;
  throw failure(result);
}
