import { shellLine } from "../../base/shell.ts";
import type { Workspace } from "../../config/workspace.ts";
import { describePermissions } from "../../resolve/permissions.ts";
import type { Plan } from "../../resolve/plan.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { BUNDLE_FLAGS } from "../../sandbox/release_flags.ts";
import type { Handler } from "../command.ts";
import { bold, columns, dim, print, printJson, warn, yellow } from "../terminal.ts";
import { agentFlags, bundleGrants, commandGrants } from "./flags.ts";
import {
  grantFields,
  namedPlan,
  needsText,
  printFields,
  printReach,
  sandboxFields,
  verdictText,
} from "./plan_text.ts";

/** Variables that are there for the same reason share a line. */
function compact(grants: readonly Grant[]): Grant[] {
  const groups = Map.groupBy(grants, (grant) => grant.kind === "env" ? grant.why : grant);
  return [...groups.values()].map((group) => (
    { ...group[0]!, target: group.map(({ target }) => target).join(", ") }
  ));
}

function printFlags(workspace: Workspace, plan: Plan, json: boolean): void {
  const flags = [...agentFlags(workspace, plan, bundleGrants()), ...BUNDLE_FLAGS];
  if (Deno.build.standalone) {
    warn("a run of the bundle also reads its lib/ folder: ask ctx.js for flags that include it");
  }
  if (json) printJson({ agent: plan.root.name, flags });
  else print(shellLine(flags));
}

export const permissions: Handler = (call) => {
  const plan = namedPlan(call);
  if (call.has("flags")) return printFlags(call.workspace, plan, call.json);
  const all = describePermissions(call.workspace, plan, [...commandGrants(), ...bundleGrants()]);
  if (call.json) return printJson(all);
  const { agent: name, authority, tools, delegated_tools: delegated, supervisor, outside, reach } =
    all;
  print(bold(`What ${name} may do`));
  print(
    columns(
      Object.entries(authority).map(([capability, verdict]) => [capability, verdictText(verdict)]),
      "  ",
    ),
  );
  for (const tool of [...tools, ...delegated]) {
    const owner = "agent" in tool ? dim(` of ${tool.agent}`) : "";
    print("\n", bold(tool.name), owner, "  ", verdictText(tool.verdict));
    printFields([
      ["needs", needsText(tool)],
      ...sandboxFields(tool),
      ...grantFields("worker", compact(tool.grants.worker)),
      ...grantFields("supervisor", compact(tool.grants.supervisor)),
      ["warning", tool.warning && yellow(tool.warning)],
    ]);
  }
  print("\n", bold("The run itself"));
  printFields(grantFields("supervisor", compact(supervisor)));
  print("\n", bold("Ways outside the workspace"));
  for (const way of outside.length ? new Set(outside) : ["none"]) print("  ", way);
  printReach(reach);
};
