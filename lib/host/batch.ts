// Running an agent over many cases.
import { resolve } from "node:path";
import { CtxError, InputError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { readBytes, statIfPresent, tryWriting, writeAtomic } from "../base/files.ts";
import { realPath } from "../base/paths.ts";
import { decodeText, looksBinary, withLf } from "../base/text.ts";
import { runCases } from "../batch/batch.ts";
import { type CaseDefinition, type CasesText, MAX_CASES_BYTES, readCases } from "../batch/cases.ts";
import { type BatchOptions, checkOptions, usageError } from "../batch/options.ts";
import type { BatchReport } from "../batch/report.ts";
import { toolRule } from "../batch/rules.ts";
import type { Workspace } from "../config/workspace.ts";
import { DIRECT_TOOLS } from "../tools/mod.ts";
import { recoverChanges } from "./changes_recovery.ts";
import type { Host } from "./host.ts";
import { planOf, resolverOf } from "./plans.ts";

export type { BatchOptions, BatchReport, CaseDefinition };
export { MAX_CASES_BYTES };
export type { CaseResult, Tally } from "../batch/report.ts";

/** The path of a cases file, the text of one, or the cases themselves. */
export type CaseSource = string | CasesText | readonly CaseDefinition[];

function textOf({ locations, config }: Workspace, name: string): CasesText {
  const bytes = readBytes(resolve(locations.cwd, name), MAX_CASES_BYTES, name);
  const encoding = /\.(nd)?jsonl?$/i.test(name) ? undefined : config.workspace.encoding;
  const { text, fault } = decodeText(bytes, encoding);
  const why = looksBinary(bytes, encoding) ? "it is not text" : fault;
  if (!why) return { name, text: withLf(text) };
  throw new InputError("bad_encoding", `${name}: ${why}`, {
    hint: 'save it as UTF-8; a spreadsheet calls that "CSV UTF-8"',
  });
}

/** Where the report goes. It is checked first, so that no batch is paid for and then lost. */
function reportPath({ locations: { cwd } }: Workspace, file: string, cases: CaseSource): string {
  const path = realPath(resolve(cwd, file));
  const isCases = typeof cases === "string" && path === realPath(resolve(cwd, cases));
  if (isCases || /^-?$|[\\/]$/.test(file) || statIfPresent(path)?.isFile === false) {
    throw usageError(`cannot write the report to "${file}"`, "name a file such as junit.xml");
  }
  tryWriting(path);
  return path;
}

async function writeReport(path: string, report: BatchReport): Promise<void> {
  const { junitOf } = await import("../batch/junit.ts");
  try {
    writeAtomic(path, junitOf(report));
  } catch (cause) {
    const { code, message } = explain(cause);
    const hint =
      `the results are stored: mend that, and run the batch again with --key ${report.summary.key}`;
    throw new CtxError(code, message, { hint, cause });
  }
}

/** Runs every case until it ends or has to wait. A case that fails is a result, not an exception. */
export async function runBatch(
  host: Host,
  agent: string,
  source: CaseSource,
  options: BatchOptions = {},
): Promise<BatchReport> {
  const { workspace } = host;
  checkOptions(options);
  const variants = [...new Set(options.models?.length ? options.models : [undefined])]
    .map((flag) => ({ flag, plan: planOf(host, agent, flag) }));
  const elsewhere = [...resolverOf(host).bindings.keys(), ...Object.keys(DIRECT_TOOLS)];
  const cases = await readCases(typeof source === "string" ? textOf(workspace, source) : source, {
    check: toolRule(variants[0]!.plan, elsewhere),
    warn: (message) => options.onProgress?.({ type: "warning", message }),
  });
  const junit = options.junit === undefined ? "" : reportPath(workspace, options.junit, source);
  const message = await recoverChanges(workspace);
  if (message) options.onProgress?.({ type: "warning", message });
  const report = await runCases(host, variants, cases, options);
  if (junit) await writeReport(junit, report);
  return report;
}
