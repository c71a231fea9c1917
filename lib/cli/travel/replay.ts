import { count } from "../../base/text.ts";
import { replayRun } from "../../host/travel.ts";
import type { Handler } from "../command.ts";
import { green, join, print, printJson, red, warn } from "../terminal.ts";

export const replay: Handler = async (call) => {
  const replayed = await replayRun(call.host, call.args[0]!, {
    sync: !call.has("no-sync"),
    signal: call.stopSignal(),
    onProgress: (progress) => progress.type === "warning" && warn(progress.message),
  });
  const { run_id, difference, model_turns, calls_compared, calls_from_record } = replayed;
  if (call.json) printJson(replayed);
  else if (difference) {
    print(`run ${run_id} `, red("differs"), `: ${difference.description}`);
    const lines = difference.diff.replace(/\n$/, "").split("\n").map((line) =>
      line.startsWith("+") ? green(line) : line.startsWith("-") ? red(line) : line
    );
    print(join(lines, "\n"));
  } else {
    const calls = [
      `${count(calls_compared, "result")} compared`,
      `${calls_from_record} from the record`,
      ...replayed.calls_affected ? [`${replayed.calls_affected} affected by its own changes`] : [],
    ].join(", ");
    print(`run ${run_id} `, green("matches"), ` (${count(model_turns, "turn")}; ${calls})`);
  }
  return difference ? 1 : 0;
};
