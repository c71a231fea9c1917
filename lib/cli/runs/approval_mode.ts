import { InputError } from "../../base/errors.ts";
import type { ApprovalHandler, DriveOptions } from "../../host/runs.ts";
import type { Invocation } from "../invocation.ts";
import { ask, canAsk } from "../prompt.ts";
import { note } from "../terminal.ts";
import { pendingText } from "./run_text.ts";

const prompt: ApprovalHandler = async (call, signal) => {
  note("\n", pendingText(call));
  while (true) {
    const answer = await ask("Approve? [y/N, or p to pause and decide later]", signal);
    if (answer === undefined || /^p(ause)?$/i.test(answer)) return "pause";
    if (/^y(es)?$/i.test(answer)) return { approved: true, via: "prompt" };
    if (/^(no?)?$/i.test(answer)) return { approved: false, via: "prompt" };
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
