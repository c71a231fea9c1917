// A batch's results as JUnit XML, which CI systems show: a suite for each model.
import { escapeUTF8 } from "entities/escape";
import { headBytes } from "../base/text.ts";
import type { BatchReport, CaseResult } from "./report.ts";

/** CI systems refuse a large report, and the journal has the rest. */
const MAX_OUTPUT_BYTES = 8192;

/** XML cannot hold these in any form, not even as references. */
// deno-lint-ignore no-control-regex
const UNFIT = /[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]/g;

function xml(text: string): string {
  const spelt = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return escapeUTF8(text.toWellFormed().replace(UNFIT, spelt));
}

function element(name: string, attributes: Record<string, string | number>, inner = ""): string {
  const written = Object.entries(attributes).map(([key, value]) =>
    ` ${key}="${xml(String(value)).replace(/[\t\n]/g, (char) => `&#${char.charCodeAt(0)};`)}"`
  );
  return `<${name}${written.join("")}${inner ? `>${inner}</${name}>` : "/>"}\n`;
}

/** An unmet expectation is a failure, and a run that did not complete, or was not checked, is an error. */
function kindOf(result: CaseResult): "failure" | "error" | "skipped" | undefined {
  if (result.passed) return;
  if (result.outcome === "waiting") return "skipped";
  return result.status === "completed" && result.outcome === "failed" ? "failure" : "error";
}

function counts(results: readonly CaseResult[]): Record<string, number> {
  const of = (kind: string) => results.filter((result) => kindOf(result) === kind).length;
  return {
    tests: results.length,
    failures: of("failure"),
    errors: of("error"),
    skipped: of("skipped"),
    time: results.reduce((sum, { duration_ms }) => sum + duration_ms, 0) / 1000,
  };
}

export function junitOf({ results, summary: { agent } }: BatchReport): string {
  const repeats = results.some(({ repeat }) => repeat > 1);
  const testCase = (result: CaseResult) => {
    const { id, model, repeat, run_id, failures, output, duration_ms } = result;
    const kind = kindOf(result);
    const fault = kind && element(kind, { message: failures[0]! }, xml(failures.join("\n")));
    const said = `run ${run_id}\n${headBytes(output ?? "", MAX_OUTPUT_BYTES)}`;
    const name = repeats ? `${id} #${repeat}` : id;
    return element(
      "testcase",
      { name, classname: `${agent}.${model}`, time: duration_ms / 1000 },
      `\n${fault ?? ""}${run_id ? element("system-out", {}, xml(said)) : ""}`,
    );
  };
  const suites = [...Map.groupBy(results, ({ model }) => model)].map(([model, own]) =>
    element(
      "testsuite",
      { name: `${agent}.${model}`, ...counts(own) },
      `\n${own.map(testCase).join("")}`,
    )
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${
    element("testsuites", { name: agent, ...counts(results) }, `\n${suites.join("")}`)
  }`;
}
