// The Deno flags for one agent's runs through the command line.
import { resolve } from "node:path";
import { isBundled } from "../../base/bundle.ts";
import { requireEnv } from "../../base/env.ts";
import { NETWORK_VARIABLES } from "../../base/network.ts";
import { realPathIfVisible } from "../../base/paths.ts";
import type { Workspace } from "../../config/workspace.ts";
import type { Plan } from "../../resolve/plan.ts";
import { processGrants } from "../../resolve/process_grants.ts";
import { OPERATOR_VARIABLES } from "../../config/operator.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { scopedFlags } from "../../sandbox/scoped_flags.ts";
import { warn } from "../terminal.ts";

/** What the command line itself reads. */
export function commandGrants(): Grant[] {
  return [
    { kind: "env", target: "CTX_TRUST", why: "consent for one command" },
    ...OPERATOR_VARIABLES.map((target): Grant => ({ kind: "env", target, why: "who approved" })),
    ...Object.entries(NETWORK_VARIABLES).map(([target, why]): Grant => ({
      kind: "env",
      target,
      why,
    })),
  ];
}

/** The bundle's folder, from which Deno loads Workers. A binary has them inside. */
export function bundleGrants(): Grant[] {
  if (Deno.build.standalone || !import.meta.dirname) return [];
  const folder = resolve(import.meta.dirname, isBundled(import.meta.url) ? "." : "../..");
  return [...new Set([folder, realPathIfVisible(folder)])]
    .map((target) => ({ kind: "read", target, why: "ctx's own code" }));
}

/** The narrowest flags under which `plan` runs, with `more` allowed besides. */
export function agentFlags(workspace: Workspace, plan: Plan, more: Grant[] = []): string[] {
  const { hidden = [], stateDir } = workspace.locations;
  requireEnv(hidden);
  if (!stateDir) warn("these flags allow no journal, which a run needs: set CTX_STATE_DIR first");
  return scopedFlags([...processGrants(workspace, plan), ...commandGrants(), ...more]);
}
