import { count } from "../../base/text.ts";
import { pruneRuns } from "../../host/prune.ts";
import type { Handler } from "../command.ts";
import { print, printJson } from "../terminal.ts";

export const prune: Handler = async (call) => {
  const dryRun = call.has("dry-run");
  const result = await pruneRuns(call.workspace, { olderThan: call.text("older-than")!, dryRun });
  if (call.json) return printJson(result);
  const runs = count(result.pruned, "run");
  const freed = `${Math.round(result.freed_bytes / 1024)} KiB`;
  print(
    dryRun ? `would prune ${runs}` : `pruned ${runs} and freed ${freed}`,
    result.unfinished ? `; kept ${count(result.unfinished, "unfinished run")}` : "",
  );
};
