// What each kind of step shows once it is selected.
import { InputError } from "../../base/errors.ts";
import { imageType } from "../../base/images.ts";
import { count } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import type { EventOf, FileChange } from "../../core/events.ts";
import type { Span } from "../../core/spans.ts";
import type { CallState, RunState } from "../../core/state.ts";
import { diffOf } from "../../host/file_diffs.ts";
import { readBlob } from "../../host/history.ts";
import type { TokenUsage } from "../../models/model.ts";
import { answerBlock, askedBlocks, fieldBlocks, resultBlocks, text } from "./blocks.ts";
import { prose } from "./markdown.ts";
import type { Block, StepDetail } from "./shapes.ts";

/** A program can change thousands of files. The review has them all. */
const MAX_DIFFS = 20;

type Absent = false | "" | null | undefined;
type Pairs = Record<string, string | Absent>;

/** A detail from labelled values and from blocks, leaving out the absent ones. */
function detailOf(facts: Pairs, ...blocks: (Block | Block[] | Absent)[]): StepDetail {
  return {
    facts: Object.entries(facts).flatMap(([label, value]) => value ? [[label, value]] : []),
    blocks: blocks.flatMap((block) => block || []),
  };
}

function spending(usage: TokenUsage, cost: number | null | undefined, unpriced = 0): Pairs {
  const number = (value: number) => value > 0 && value.toLocaleString("en-US");
  const partial = unpriced ? `, without ${count(unpriced, "turn")} that had no price` : "";
  return {
    "Tokens in": number(usage.input_tokens),
    "of them cached": number(usage.cached_input_tokens),
    "Tokens out": number(usage.output_tokens),
    "Cost": typeof cost === "number" && `$${cost.toFixed(6)}${partial}`,
  };
}

function modelDetail(response: EventOf<"model_responded">) {
  const { calls, stop, usage, cost_usd } = response;
  return detailOf(
    { ...spending(usage, cost_usd), Stop: stop !== "end" && stop },
    response.text && prose("Text", response.text),
    calls.map((call) => text(`Calls ${call.name}`, call.arguments)),
  );
}

async function diffBlocks(workspace: Workspace, touched: FileChange[] = []): Promise<Block[]> {
  const blocks: Block[] = [];
  for (const change of touched.slice(0, MAX_DIFFS)) {
    const diff = await diffOf(workspace, change);
    blocks.push(diff ? { kind: "diff", text: diff } : text(change.path, "A binary file."));
  }
  const rest = touched.slice(MAX_DIFFS).map(({ path }) => path);
  return rest.length ? [...blocks, text(count(rest.length, "more file"), rest.join("\n"))] : blocks;
}

/** `started` is absent for a call that was refused. */
async function toolDetail(
  workspace: Workspace,
  call: CallState,
  started?: EventOf<"tool_started">,
) {
  // Of several attempts, only the last has a result.
  const result = !started || call.started === started ? call.result : undefined;
  return detailOf(
    {
      "Attempts": call.attempts > 1 && String(call.attempts),
      "Cut": result?.truncated && "the result was over the tool's bound",
      "Shortened": result && call.shortened && "later turns saw a stub in place of the result",
      "Call": call.id,
      "Binding": started?.binding.slice(0, 12),
    },
    await diffBlocks(workspace, result?.touched),
    started
      ? fieldBlocks("Arguments", started.arguments)
      : text("Arguments, as the model wrote them", call.arguments),
    result && resultBlocks(result),
  );
}

function childDetail(child: RunState): StepDetail {
  const { id, error, spent } = child;
  const cost = spending(spent, spent.cost_usd, spent.unpriced_turns);
  const detail = detailOf(
    { Run: id, Turns: String(spent.model_turns), ...cost },
    askedBlocks(child),
    answerBlock(child),
    error && text("Error", error.message),
  );
  return { ...detail, child_id: id };
}

function approvalDetail(
  request: EventOf<"approval_requested">,
  decision?: EventOf<"approval_decided">,
): StepDetail {
  return detailOf(
    {
      "Call": request.call_id,
      "Needs": request.capabilities.join(", "),
      "Decided by": decision && `${decision.by} (${decision.via})`,
      "Covers": decision?.always && `this ${decision.always}, for the rest of the run`,
      "Reason": decision?.reason,
      "Warning": request.warning,
    },
    request.diff && { kind: "diff", text: request.diff },
    fieldBlocks("Arguments", request.arguments),
  );
}

export async function stepDetail(workspace: Workspace, span: Span): Promise<StepDetail> {
  const { run, began, ended, child } = span;
  if (child) return childDetail(child);
  if (ended?.type === "model_responded") return modelDetail(ended);
  if (ended?.type === "context_summarized") {
    return detailOf(spending(ended.usage, ended.cost_usd), prose("Summary", ended.text));
  }
  if (ended?.type === "preparation_finished") {
    return detailOf({}, text("Tools", JSON.stringify(ended.tools)));
  }
  if (began.type === "approval_requested") {
    return approvalDetail(began, ended?.type === "approval_decided" ? ended : undefined);
  }
  if (began.type === "files_changed") {
    return detailOf({}, await diffBlocks(workspace, began.touched));
  }
  if (began.type !== "tool_started" && began.type !== "tool_finished") {
    return detailOf({}, span.text && text("Message", span.text));
  }
  const call = run.calls.get(began.call_id)!;
  return await toolDetail(workspace, call, began.type === "tool_started" ? began : undefined);
}

/** A stored image as a `data:` URL. Its type comes from its bytes, whatever the run claims. */
export async function imageUrl(workspace: Workspace, hash: string): Promise<string> {
  const bytes = await readBlob(workspace, hash);
  const type = bytes && imageType(bytes);
  if (!type) throw new InputError("not_found", "the journal does not hold this image");
  return `data:${type};base64,${bytes.toBase64()}`;
}
