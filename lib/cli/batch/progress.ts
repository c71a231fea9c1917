// How far a batch is: one changing line on a terminal, and a line now and then in a log.
import { shellWord } from "../../base/shell.ts";
import { count } from "../../base/text.ts";
import { addUsage, NO_USAGE } from "../../core/state.ts";
import type { BatchOptions } from "../../host/batch.ts";
import { costText, waitingText } from "../runs/run_text.ts";
import { dim, note, progress, warn } from "../terminal.ts";

const EVERY_MS = { terminal: 100, log: 10_000 };

export function batchProgress(
  ctx: string,
): Pick<BatchOptions, "onStart" | "onResult" | "onProgress"> {
  const isTerminal = Deno.stderr.isTerminal();
  const counts = { passed: 0, failed: 0, waiting: 0, unfinished: 0 };
  const warned = new Set<string>();
  let [total, done, usage, shownAt] = [0, 0, NO_USAGE, performance.now()];

  const line = (more = "") =>
    [
      `${done}/${total}`,
      ...Object.entries(counts).filter(([, n]) => n).map(([outcome, n]) => `${n} ${outcome}`),
      ...usage.cost_usd === null ? [] : [costText(usage)],
    ].join(", ") + more;
  const show = (more?: string) => {
    if (performance.now() - shownAt < EVERY_MS[isTerminal ? "terminal" : "log"]) return;
    shownAt = performance.now();
    if (isTerminal) progress(line(more));
    else note(line(more));
  };

  return {
    onStart(batch) {
      total = batch.total;
      progress("");
      note(dim(`${count(total, "run")}, under --key ${shellWord(batch.key)}`));
      progress(line());
    },
    onResult(result) {
      done++;
      counts[result.outcome]++;
      usage = addUsage(usage, result.usage);
      show();
    },
    onProgress(now) {
      if (now.type === "retry") show(`; waiting ${Math.ceil(now.wait_ms / 1000)} s: ${now.reason}`);
      else if (now.type === "refreshing") progress(`refreshing ${now.sources.join(", ")}`);
      else if (now.type === "waiting") {
        progress("");
        note(waitingText(ctx, { id: now.call.run_id, pending: [now.call] }));
      } else if (now.type === "warning" && !warned.has(now.message)) {
        warned.add(now.message);
        progress("");
        warn(now.message);
      }
    },
  };
}
