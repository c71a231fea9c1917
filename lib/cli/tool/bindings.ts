import { oneLine } from "../../base/text.ts";
import { describeBinding, listBindings } from "../../host/catalog.ts";
import { printFields, printReach, toolFields } from "../agent/plan_text.ts";
import type { Handler } from "../command.ts";
import { bold, note, print, printJson, printTable, red } from "../terminal.ts";

export const list: Handler = (call) => {
  const bindings = listBindings(call);
  if (call.json) return printJson(bindings);
  if (bindings.length === 0) {
    return note("There are no bindings yet. They go in .ctx/tools/*.toml.");
  }
  printTable(
    ["NAME", "IMPLEMENTATION", "NEEDS", "DESCRIPTION"],
    bindings.map((binding) => [
      binding.name,
      binding.implementation ?? "",
      ...binding.valid
        ? [binding.capabilities.join(", "), oneLine(binding.description, 60)]
        : ["", red("invalid: see `ctx tool bindings validate`")],
    ]),
  );
};

export const show: Handler = (call) => {
  const tool = describeBinding(call, call.args[0]!);
  if (call.json) return printJson(tool);
  print(bold(tool.name), "  ", tool.description);
  printFields([["file", tool.file], ...toolFields(tool), ["hash", tool.hash]]);
  printReach(tool.reach);
};
