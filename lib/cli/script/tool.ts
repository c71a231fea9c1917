import { oneLine } from "../../base/text.ts";
import { listServedTools, tryTool } from "../../host/scripts.ts";
import type { Handler } from "../command.ts";
import { print, printJson, printTable } from "../terminal.ts";
import { SCRIPT_OUTPUT } from "./log.ts";
import { pairsOf } from "./pairs.ts";

export const list: Handler = async (call) => {
  const tools = await listServedTools(call.host, SCRIPT_OUTPUT);
  if (call.json) return printJson(tools);
  printTable(
    ["NAME", "KIND", "DESCRIPTION"],
    tools.map((
      tool,
    ) => [tool.name, tool.builtin ? "built-in" : "lua", oneLine(tool.description, 80)]),
  );
};

export const test: Handler = async (call) => {
  const pairs = pairsOf(call, "param");
  const script = { file: call.args[0]!, source: call.text("source") };
  const result = await tryTool(call.host, script, pairs, SCRIPT_OUTPUT);
  if (call.json) printJson({ result });
  else if (typeof result === "string") print(result);
  else printJson(result);
};
