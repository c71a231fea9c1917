import type { Problem } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { describeTool } from "../../resolve/describe.ts";
import { resolverOf } from "../../host/plans.ts";
import { orThrow } from "../../resolve/resolver.ts";
import { printFields, printReach, toolFields } from "../agent/plan_text.ts";
import type { Handler } from "../command.ts";
import { bold, note, print, printJson, printTable, red } from "../terminal.ts";

export const list: Handler = (call) => {
  const resolver = resolverOf(call);
  const bindings = [...resolver.bindings.values()].map(({ name, value }) => {
    const problems: Problem[] = [];
    const tool = resolver.binding(name, problems);
    if (tool && problems.length === 0) return { ...describeTool(tool), valid: true as const };
    return {
      name,
      implementation: value?.tool.implementation ?? null,
      valid: false as const,
      problems,
    };
  });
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
  const resolver = resolverOf(call);
  const tool = describeTool(orThrow((problems) => resolver.binding(call.args[0]!, problems)));
  if (call.json) return printJson(tool);
  print(bold(tool.name), "  ", tool.description);
  printFields([["file", tool.file], ...toolFields(tool), ["hash", tool.hash]]);
  printReach(tool.reach);
};
