import { shellLine } from "../../base/shell.ts";
import { agentFlags, bundleGrants, permissionsOf } from "../../host/permissions.ts";
import { planOf } from "../../host/plans.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { BUNDLE_FLAGS } from "../../sandbox/release_flags.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { bold, columns, dim, print, printJson, warn, yellow } from "../terminal.ts";
import {
  grantFields,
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

function printFlags(call: Invocation): void {
  const plan = planOf(call.host, call.args[0]!, call.text("model"));
  const flags = [...agentFlags(call.workspace, plan, bundleGrants()), ...BUNDLE_FLAGS];
  if (!call.locations.stateDir) {
    warn("these flags allow no journal, which a run needs: set CTX_STATE_DIR first");
  }
  if (Deno.build.standalone) {
    warn("a run of the bundle also reads its lib/ folder: ask ctx.js for flags that include it");
  }
  if (call.json) printJson({ agent: plan.root.name, flags });
  else print(shellLine(flags));
}

export const permissions: Handler = (call) => {
  if (call.has("flags")) return printFlags(call);
  const all = permissionsOf(call.host, call.args[0]!, call.text("model"));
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
