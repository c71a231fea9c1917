// A batch's results as a person reads them.
import { shellWord } from "../../base/shell.ts";
import { count, oneLine } from "../../base/text.ts";
import type { BatchReport, CaseResult, Tally } from "../../host/batch.ts";
import { noteFault } from "../report_error.ts";
import { costText } from "../runs/run_text.ts";
import { green, note, print, printTable, red, type Text, yellow } from "../terminal.ts";

const COLOURS = { passed: green, failed: red, waiting: yellow, unfinished: yellow };

const LAST_LINES = 12;

/** A failure's first line, and the end of any output that follows it. */
function linesOf(failure: string): string[] {
  const [first, ...output] = failure.split("\n").filter((line) => line.trim());
  return [first ?? "", ...output.slice(-LAST_LINES)];
}

function caseRows(result: CaseResult, evaluated: boolean): Text[][] {
  const { id, model, run_id, failures, output, passed, outcome } = result;
  const [first, ...rest] = passed ? [output ?? ""] : failures.flatMap(linesOf);
  return [
    [
      oneLine(id, 40),
      oneLine(model, 40),
      COLOURS[outcome](passed && !evaluated ? "completed" : outcome),
      run_id!.slice(0, 8),
      oneLine(first!, passed ? 70 : 300),
    ],
    ...rest.map((failure) => ["", "", "", "", oneLine(failure, 300)]),
  ];
}

function modelRow(tally: Tally & { model: string }, started: number): Text[] {
  const { model, passed, total, pass_rate, usage, duration_ms } = tally;
  const mean = (sum: number) => sum / (started || 1);
  return [
    oneLine(model, 40),
    `${passed}/${total}`,
    // Rounded down, so that 100% means that every case passed.
    `${Math.floor(pass_rate * 100 + 1e-9)}%`,
    costText(usage),
    mean(usage.model_turns).toFixed(1),
    `${(mean(duration_ms) / 1000).toFixed(2)} s`,
  ];
}

/** An evaluation lists what did not pass, and a plain batch lists every answer. */
export function printReport({ results, summary }: BatchReport): void {
  const { evaluated, models, differences } = summary;
  const started = results.filter(({ run_id }) => run_id);
  const listed = started.filter(({ passed }) => !passed || !evaluated);
  if (listed.length) {
    const heading = ["CASE", "MODEL", "RESULT", "RUN", evaluated ? "WHY" : "ANSWER"];
    printTable(heading, listed.flatMap((result) => caseRows(result, evaluated)));
    print();
  }
  if (differences.length) {
    const repeats = results.reduce((most, { repeat }) => Math.max(most, repeat), 1);
    const cell = (n: number) => (n === repeats ? green : n ? yellow : red)(`${n}/${repeats}`);
    printTable(
      ["RESULTS DIFFER", ...models.map(({ model }) => oneLine(model, 40))],
      differences.map(({ id, passed }) => [
        oneLine(id, 40),
        ...models.map(({ model }) => cell(passed[model]!)),
      ]),
    );
    print();
  }
  printTable(
    ["MODEL", "PASSED", "RATE", "COST", "TURNS/RUN", "TIME/RUN"],
    models.map((it) => modelRow(it, started.filter(({ model }) => model === it.model).length)),
  );
}

export function noteNextSteps(ctx: string, { summary }: BatchReport): void {
  const { stopped, waiting, unfinished, key } = summary;
  if (stopped) noteFault(stopped.message, stopped.hint);
  if (waiting) note(`${count(waiting, "run")} waiting for a decision: see ${ctx} agent approvals`);
  if (unfinished) note(`${count(unfinished, "run")} unfinished`);
  if (waiting || unfinished) note(`To go on, run this batch again with --key ${shellWord(key)}`);
}
