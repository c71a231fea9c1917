// How a run stops: with an answer, for now, or for good.
import { CtxError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { oneLine } from "../base/text.ts";
import { Suspension } from "../tools/backend.ts";
import { isBudgetCode } from "./budgets.ts";
import type { ModelResponded } from "./events.ts";
import type { Frame } from "./frame.ts";
import { checkOutput, MAX_REPAIRS } from "./output_check.ts";
import { type Run, subtree } from "./run.ts";
import type { RunTree } from "./run_tree.ts";
import { uncertainCall } from "./state.ts";

/** The reason that a run's signal aborts with when `ctx agent cancel` reaches it. */
export class Cancellation extends Error {
  constructor(readonly by: string) {
    super(`cancelled by ${by}`);
  }
}

/** Failures that the same journal would only meet again. Any other may pass, so it can resume. */
const FINAL_CODES = new Set([
  "refusal",
  "output_cut_off",
  "invalid_output",
  "provider_rejected",
  "context_overflow",
  "preparation_denied",
]);

/** Acts on a response that has no calls: completes the run, asks for a repair, or throws. */
export function conclude({ tree, run, agent }: Frame, { text, stop }: ModelResponded): void {
  if (stop === "refusal") {
    throw new CtxError("refusal", `the model refused${text ? `: ${oneLine(text, 500)}` : ""}`, {
      hint: "rephrase the task",
    });
  }
  if (stop === "length") {
    throw new CtxError("output_cut_off", "the model's output was cut off at its token limit", {
      hint: `raise max_output_tokens in [models.${agent.model.alias}], or ask for less`,
    });
  }
  if (!agent.outputSchema) return tree.record(run, { type: "run_completed", output: text });
  const { json, faults } = checkOutput(text, agent.outputSchema);
  if (faults.length === 0) {
    return tree.record(run, { type: "run_completed", output: json, structured: true });
  }
  if (run.state.repairs >= MAX_REPAIRS) {
    throw new CtxError(
      "invalid_output",
      `the answer does not fit the output schema after ${MAX_REPAIRS} repairs: ${
        faults.join("; ")
      }`,
      {
        hint: "simplify the schema, or describe it in the prompt",
      },
    );
  }
  const feedback = `That answer does not fit the schema: ${
    faults.join("; ")
  }\nReply with the corrected JSON alone.`;
  tree.record(run, { type: "output_rejected", feedback });
}

/** Nobody will reconcile a run that has ended, so its journal says what is not known. */
function abandonUncertain(tree: RunTree, run: Run): void {
  const call = uncertainCall(run.state);
  const output = "outcome unknown: the run ended while this call was running";
  if (call) {
    tree.record(run, { type: "tool_finished", call_id: call.id, status: "unknown", output });
  }
}

/** The runs at and below `run` that have not ended, children first. */
export function unfinished(tree: RunTree, run: Run): Run[] {
  return subtree(tree.runs, run).filter(({ state }) => !state.final).reverse();
}

/** Ends `run` and whatever is unfinished below it, for good. */
export function recordCancelled(tree: RunTree, run: Run, by: string): void {
  for (const each of unfinished(tree, run)) {
    abandonUncertain(tree, each);
    tree.record(each, { type: "run_cancelled", by });
  }
}

/** Records how a run stopped when `thrown` broke its loop. */
export function recordStop({ tree, run, signal, session }: Frame, thrown: unknown): void {
  const reason = signal.aborted
    ? signal.reason
    : thrown instanceof Suspension
    ? thrown.cause
    : thrown;
  if (reason instanceof Cancellation) return recordCancelled(tree, run, reason.by);
  if (signal.aborted && !isBudgetCode(reason?.code)) {
    return tree.record(run, { type: "run_paused", status: "interrupted" });
  }
  if (reason === undefined) {
    return tree.record(run, { type: "run_paused", status: "waiting_approval" });
  }
  const { code, message, hint } = explain(reason);
  const resumable = !FINAL_CODES.has(code) && !isBudgetCode(code);
  for (const each of resumable ? [run] : unfinished(tree, run)) {
    if (!resumable) abandonUncertain(tree, each);
    tree.record(each, {
      type: "run_failed",
      code,
      message: session.redact(message),
      hint: hint && session.redact(hint),
      resumable,
    });
  }
}
