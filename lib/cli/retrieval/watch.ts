import { InputError } from "../../base/errors.ts";
import { checkWatchable, watchIndex } from "../../host/index/update.ts";
import type { SyncReport } from "../../retrieval/sync.ts";
import type { Invocation } from "../invocation.ts";
import { note, printJson, warn } from "../terminal.ts";
import { printReport } from "./sync.ts";

/** Output that goes to a watched file is a change too, so a line that repeats so soon is not printed. */
const ECHO_MS = 500;

function reporter({ json }: Invocation): (report: SyncReport) => void {
  let last = { text: "", at: 0 };
  return (report) => {
    if (report.added + report.updated + report.removed === 0) return;
    const before = last;
    last = { text: JSON.stringify({ ...report, unchanged: 0 }), at: Date.now() };
    if (last.text === before.text && last.at - before.at < ECHO_MS) return;
    if (json) printJson({ dry_run: false, sources: [report], embedding: null }, 0);
    else printReport({ ...report, unchanged: 0 }, false);
  };
}

function checkUsage(call: Invocation, sources: readonly string[] | undefined): void {
  const isGiven = (flag: string) => call.has(flag) || call.text(flag) !== undefined;
  const clash = ["dry-run", "since", "until", "limit"].find(isGiven);
  if (clash) {
    throw new InputError("usage", `--watch cannot go with --${clash}`, {
      hint: "drop one of them",
    });
  }
  checkWatchable(call.host, sources);
}

/** `ctx sync --watch`. `syncOnce` is the plain command, which gives its exit code. */
export async function watch(
  call: Invocation,
  signal: AbortSignal,
  syncOnce: () => Promise<number>,
): Promise<number> {
  const [target = "all"] = call.args;
  const sources = target === "all" ? undefined : [target];
  checkUsage(call, sources);
  // A source that failed may come back, but nothing can be done without consent.
  if (await syncOnce() === 2) return 2;
  await using _live = await watchIndex(call.host, {
    sources,
    onWarning: warn,
    embed: !call.has("no-embed"),
    onSync: reporter(call),
  });
  note("Watching for changes. Ctrl-C stops.");
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  return 0;
}
