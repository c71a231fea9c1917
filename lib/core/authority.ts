import { CAPABILITIES, type Capability, type Policy } from "../config/capabilities.ts";
import type { AgentFile } from "../config/resource_schemas.ts";

const VERDICTS = ["allowed", "approval", "denied"] as const;

/** What happens to a call that needs a capability. */
export type Verdict = (typeof VERDICTS)[number];

/** One party's verdict on each capability. */
export type Authority = Readonly<Record<Capability, Verdict>>;

const HARMLESS: readonly Capability[] = ["read_only", "agent_delegate"];

const MODES = {
  "read-only": HARMLESS,
  "workspace-write": [...HARMLESS, "workspace_write"],
  "full": CAPABILITIES,
} satisfies Record<string, readonly Capability[]>;

function authority(verdictOn: (capability: Capability) => Verdict): Authority {
  return Object.fromEntries(CAPABILITIES.map((name) => [name, verdictOn(name)])) as Authority;
}

/** Denied beats approval, and approval beats allowed. */
function strictest(verdicts: readonly Verdict[]): Verdict {
  return VERDICTS.findLast((verdict) => verdicts.includes(verdict)) ?? "allowed";
}

/** What all of `parties` agree to. It is never wider than any one of them. */
export function intersect(...parties: Authority[]): Authority {
  return authority((name) => strictest(parties.map((party) => party[name])));
}

/** The verdict on a call that needs all of `capabilities`. */
export function verdictOn(held: Authority, capabilities: readonly Capability[]): Verdict {
  return strictest(capabilities.map((name) => held[name]));
}

/** What an agent's file asks for. */
export function agentAuthority(permissions: AgentFile["agent"]["permissions"]): Authority {
  const { mode = "read-only", allow, require_approval: asked } = permissions;
  const allowed: readonly Capability[] = allow || asked ? allow ?? [] : MODES[mode];
  return authority((name) =>
    asked?.includes(name) ? "approval" : allowed.includes(name) ? "allowed" : "denied"
  );
}

/** The host allows what is harmless and wants approval for the rest, unless the operator differs. */
export function hostAuthority({ allow = [], deny = [] }: Policy): Authority {
  return authority((name) =>
    deny.includes(name)
      ? "denied"
      : HARMLESS.includes(name) || allow.includes(name)
      ? "allowed"
      : "approval"
  );
}
