import { count } from "../../base/text.ts";
import { traceRun } from "../../host/trace.ts";
import type { Handler } from "../command.ts";
import { print, printJson } from "../terminal.ts";

export const trace: Handler = async (call) => {
  const sent = await traceRun(call.workspace, call.args[0]!, {
    endpoint: call.text("endpoint"),
    content: call.has("content"),
    signal: call.stopSignal(),
  });
  if (call.json) return printJson(sent);
  print(`Sent ${count(sent.spans, "span")} to ${sent.endpoint} as the trace ${sent.trace_id}`);
};
