import { InputError } from "../../base/errors.ts";
import type { ApprovalHandler, DriveOptions } from "../../host/runs.ts";
import type { Invocation } from "../invocation.ts";
import { ask, canAsk } from "../prompt.ts";
import { note } from "../terminal.ts";
import { pendingText } from "./run_text.ts";

const CHOICES = `Approve? [y/N, a: always this tool, c: always this very call, n REASON, p: pause]`;

/** Asks on the terminal. "Always" lasts for this run. */
const prompt: ApprovalHandler = async (call, signal) => {
  note("\n", pendingText(call));
  while (true) {
    const answer = await ask(CHOICES, signal);
    if (answer === undefined || /^p(ause)?$/i.test(answer)) return "pause";
    if (/^y(es)?$/i.test(answer)) return { approved: true, via: "prompt" };
    if (/^a(lways)?$/i.test(answer)) return { approved: true, via: "prompt", always: "tool" };
    if (/^c$/i.test(answer)) return { approved: true, via: "prompt", always: "call" };
    const [refused, reason] = /^(?:no?(?:[\s,:]+(.*))?)?$/is.exec(answer) ?? [];
    if (refused !== undefined) return { approved: false, via: "prompt", reason };
  }
};

/** What `--approvals`, `--non-interactive` and the terminal choose. */
export function approvalMode(call: Invocation): DriveOptions["approvals"] {
  const mode = call.text("approvals") as "prompt" | "pause" | "wait" | "deny" | undefined;
  if (mode === "prompt" && (!canAsk() || call.has("non-interactive"))) {
    throw new InputError("usage", "--approvals prompt needs a terminal to ask on", {
      hint: "use --approvals pause, wait or deny, or --approve NAME",
    });
  }
  if (mode && mode !== "prompt") return mode;
  if (call.has("non-interactive")) return "deny";
  return canAsk() ? prompt : undefined;
}
