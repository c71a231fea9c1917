// Runs and their pending calls as a person reads them.
import { shellWord } from "../../base/shell.ts";
import { count } from "../../base/text.ts";
import { citationText } from "../../core/citations.ts";
import type { PendingCall, RunRecord } from "../../core/record.ts";
import type { RunStatus, Usage } from "../../core/state.ts";
import { bold, cyan, dim, green, join, red, type Text, yellow } from "../terminal.ts";

export function statusText(status: RunStatus): Text {
  return status === "completed"
    ? green(status)
    : status === "failed" || status === "cancelled"
    ? red(status)
    : yellow(status);
}

/** A plus says that some of the turns had no price. */
export function costText({ cost_usd, unpriced_turns }: Usage): string {
  return cost_usd === null ? "-" : `$${cost_usd.toFixed(4)}${unpriced_turns ? "+" : ""}`;
}

export function usageText(usage: Usage): string {
  const { model_turns, input_tokens, cached_input_tokens, output_tokens, cost_usd } = usage;
  const cached = cached_input_tokens ? ` (${cached_input_tokens} cached)` : "";
  const tokens = input_tokens + output_tokens
    ? [`${input_tokens} tokens in${cached}, ${output_tokens} out`]
    : [];
  return [
    count(model_turns, "turn"),
    ...tokens,
    ...cost_usd === null ? [] : [costText(usage)],
  ].join(", ");
}

/** How an answer's citations held up; undefined if it has none. */
export function citationsText({ citations }: Pick<RunRecord, "citations">): Text | undefined {
  if (citations.length === 0) return;
  const all = count(citations.length, "citation");
  const unseen = citations.filter(({ seen }) => !seen).map(citationText);
  if (unseen.length === 0) return dim(`${all} checked: the run was shown those lines`);
  return yellow(`${all} checked; the run was never shown all of:\n  ${unseen.join("\n  ")}`);
}

export function diffLine(line: string): Text {
  return line.startsWith("+")
    ? green(line)
    : line.startsWith("-")
    ? red(line)
    : line.startsWith("@@")
    ? cyan(line)
    : line;
}

function runningText(pids: number[] | "unknown"): string {
  return pids === "unknown"
    ? "Its program may still be running; this process cannot look."
    : `Its program is still running (pid ${pids.join(", ")}), and has to end first.`;
}

/** Beside a diff that shows all of its effect, a longer argument would only repeat it. */
const MAX_ARGUMENT_BESIDE_DIFF = 100;

/** All that a person needs to decide: the diff, the exact arguments and any warning. */
export function pendingText(call: PendingCall): Text {
  const heading = call.reason === "approval"
    ? [
      `${call.agent} asks to run `,
      bold(call.tool),
      dim(` (needs ${call.capabilities?.join(", ")})`),
    ]
    : [
      `${call.agent} was stopped inside `,
      bold(call.tool),
      "; it may or may not have had its effect",
    ];
  const isAllInDiff = call.capabilities?.join() === "workspace_write" &&
    /^(--- |diff --git )/.test(call.diff ?? "") && !call.diff?.includes("\n[cut: ");
  const lines: Text[] = [
    ...call.diff?.replace(/\n$/, "").split("\n").map(diffLine) ?? [],
    ...Object.entries(call.arguments).flatMap(([name, value]) => {
      const exact = JSON.stringify(value);
      const repeats = isAllInDiff && (exact.length > MAX_ARGUMENT_BESIDE_DIFF || /\\n/.test(exact));
      return repeats ? [] : [join([dim(`${JSON.stringify(name).slice(1, -1)}: `), exact])];
    }),
    ...call.warning ? [yellow(call.warning)] : [],
    ...call.running ? [yellow(runningText(call.running))] : [],
  ];
  return join([join(heading), ...lines], "\n  ");
}

/** The commands that settle a pending call of the run `id`. */
function settleCommands(ctx: string, id: string, call: PendingCall): string[] {
  const target = `${id} ${shellWord(call.call_id)}`;
  return call.reason === "approval"
    ? [`${ctx} agent approve ${target}`, `${ctx} agent deny ${target}`]
    : [
      `${ctx} agent reconcile ${target} --outcome done`,
      `${ctx} agent reconcile ${target} --outcome not-done`,
    ];
}

/** What a run waits for, and how to settle it. */
export function waitingText(ctx: string, { id, pending }: Pick<RunRecord, "id" | "pending">): Text {
  const blocks = pending.map((call) =>
    join([pendingText(call), "\nOne of:\n  ", settleCommands(ctx, id, call).join("\n  ")])
  );
  return join(blocks, "\n");
}
