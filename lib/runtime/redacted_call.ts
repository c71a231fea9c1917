import { markedNames, type Redact, redactJson } from "../base/secrets.ts";
import type { RequestedCall } from "../core/events.ts";

/** A call that is fit to store. One that redaction changes is not what was written, and never runs. */
export function redactedCall(call: RequestedCall, redact: Redact): RequestedCall {
  const args = redactJson(call.arguments, redact);
  if (args === call.arguments) return call;
  const fault = `this call did not run: its arguments hold the value of the secret ${
    markedNames(args).join(" and ")
  }, which no call may carry. Do without that text, or tell the user; if it is an ordinary word, they have to change the secret`;
  return { ...call, arguments: args, fault };
}
