import { count } from "../../base/text.ts";
import { sumUsage, type UsageOptions, type UsageSum } from "../../host/usage.ts";
import type { Handler } from "../command.ts";
import { bold, note, printJson, printTable, type Text } from "../terminal.ts";
import { costText } from "./run_text.ts";

function row(name: Text, sum: UsageSum): Text[] {
  const { runs, model_turns, input_tokens, cached_input_tokens, output_tokens } = sum;
  const counts = [runs, model_turns, input_tokens, cached_input_tokens, output_tokens];
  return [name, ...counts.map(String), costText(sum)];
}

export const usage: Handler = async (call) => {
  const report = await sumUsage(call.workspace, {
    by: call.text("by") as UsageOptions["by"],
    agent: call.text("agent"),
    model: call.text("model"),
    since: call.text("since"),
    until: call.text("until"),
  });
  if (call.json) return printJson(report);
  const { by, groups, total } = report;
  if (groups.length === 0) return note("There is no usage to sum.");
  printTable(
    [by === "day" ? "DAY (UTC)" : by.toUpperCase(), "RUNS", "TURNS", "IN", "CACHED", "OUT", "COST"],
    [...groups.map((group) => row(group.key, group)), row(bold("total"), total)],
  );
  if (total.unpriced_turns === 0) return;
  note(
    `The cost leaves out ${count(total.unpriced_turns, "turn")} that had no price. `,
    "For later runs, add price = { input = …, output = … } to [models.ALIAS].",
  );
};
