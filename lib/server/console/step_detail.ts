// What each kind of step shows once it is selected.
import type { Workspace } from "../../config/workspace.ts";
import type { EventOf } from "../../core/events.ts";
import { recordOf, type RunRecord } from "../../core/record.ts";
import type { Span } from "../../core/spans.ts";
import type { CallState } from "../../core/state.ts";
import { diffOf } from "../../host/file_diffs.ts";
import type { TokenUsage } from "../../models/model.ts";
import type { StepDetail } from "./shapes.ts";

type Pairs = Record<string, string | false | null | undefined>;

function present(pairs: Pairs): [string, string][] {
  return Object.entries(pairs).flatMap(([label, value]) => value ? [[label, value]] : []);
}

/** A detail from labelled values and labelled texts, leaving out the empty ones. */
function detailOf(facts: Pairs, blocks: Pairs = {}): StepDetail {
  return {
    facts: present(facts),
    blocks: present(blocks).map(([label, text]) => ({ label, text })),
  };
}

function spending(usage: TokenUsage, cost: number | null | undefined): Pairs {
  const number = (value: number) => value > 0 && value.toLocaleString("en-US");
  return {
    "Tokens in": number(usage.input_tokens),
    "of them cached": number(usage.cached_input_tokens),
    "Tokens out": number(usage.output_tokens),
    "Cost": typeof cost === "number" && `$${cost.toFixed(6)}`,
  };
}

function modelDetail({ text, calls, stop, usage, cost_usd }: EventOf<"model_responded">) {
  const detail = detailOf({ ...spending(usage, cost_usd), Stop: stop !== "end" && stop }, {
    Text: text,
  });
  detail.blocks.push(
    ...calls.map((call) => ({ label: `Calls ${call.name}`, text: call.arguments })),
  );
  return detail;
}

/** `started` is absent for a call that was refused, and `ended` for an attempt with no result. */
function toolDetail(call: CallState, started?: EventOf<"tool_started">, ended = true) {
  const result = ended ? call.result : undefined;
  return detailOf({
    "Call": call.id,
    "Attempts": call.attempts > 1 && String(call.attempts),
    "Binding": started?.binding,
    "Cut": result?.truncated && "the result was over the tool's bound",
    "Shortened": result && call.shortened && "later turns saw a stub in place of the result",
  }, {
    [started ? "Arguments" : "Arguments, as the model wrote them"]: started
      ? JSON.stringify(started.arguments)
      : call.arguments,
    Result: result && (result.output || "(empty)"),
  });
}

function childDetail(child: RunRecord): StepDetail {
  const { id, input, output, error, usage } = child;
  const facts = { Run: id, Turns: String(usage.model_turns), ...spending(usage, usage.cost_usd) };
  return {
    ...detailOf(facts, { Input: input, Answer: output, Error: error?.message }),
    child_id: id,
  };
}

function approvalDetail(
  request: EventOf<"approval_requested">,
  decision?: EventOf<"approval_decided">,
): StepDetail {
  const detail = detailOf({
    "Call": request.call_id,
    "Needs": request.capabilities.join(", "),
    "Decided by": decision && `${decision.by} (${decision.via})`,
    "Reason": decision?.reason,
    "Warning": request.warning,
  }, { Arguments: JSON.stringify(request.arguments) });
  if (request.diff) detail.blocks.unshift({ label: "Diff", text: request.diff, diff: true });
  return detail;
}

export async function stepDetail(workspace: Workspace, span: Span): Promise<StepDetail> {
  const { run, began, ended, child } = span;
  if (child) return childDetail(recordOf(child));
  if (ended?.type === "model_responded") return modelDetail(ended);
  if (ended?.type === "context_summarized") {
    return detailOf(spending(ended.usage, ended.cost_usd), { Summary: ended.text });
  }
  if (ended?.type === "preparation_finished") {
    return detailOf({}, { Tools: JSON.stringify(ended.tools) });
  }
  if (began.type === "approval_requested") {
    return approvalDetail(began, ended?.type === "approval_decided" ? ended : undefined);
  }
  if (began.type !== "tool_started" && began.type !== "tool_finished") {
    return detailOf({}, { Message: span.kind === "note" && span.text });
  }
  const call = run.calls.get(began.call_id)!;
  const started = began.type === "tool_started" ? began : undefined;
  const isLast = !started || call.started === started;
  const detail = toolDetail(call, started, isLast);
  const changes = isLast && call.result?.touched || [];
  const diffs = await Promise.all(changes.map((change) => diffOf(workspace, change)));
  detail.blocks.unshift(...diffs.map((text) => ({ label: "Diff", text, diff: true as const })));
  return detail;
}
