// What a workspace's files reach beyond it, and the consent that is stored for that.
import { Consent } from "../config/consent.ts";
import type { Reach } from "../config/reach.ts";
import type { Host } from "./host.ts";
import { resolverOf } from "./plans.ts";

/** One thing that the workspace reaches, and whether `ctx trust` has consented to it. */
export type ListedReach = Reach & { trusted: boolean };

/** Lists all the reach, after storing consent to it or forgetting all consent, if `action` says so. */
export function reachOf(
  host: Host,
  action?: "trust" | "revoke",
): { reach: ListedReach[]; added: number } {
  const reach = resolverOf(host).allReach();
  // The host's own consent could come from `--trust`, which is not stored.
  const stored = new Consent(host.workspace);
  const added = action === "trust" ? stored.missing(reach) : [];
  if (action === "revoke") stored.revoke();
  else if (added.length) stored.remember(added);
  const missing = stored.missing(reach);
  const listed = reach.map((item) => ({ ...item, trusted: !missing.includes(item) }));
  return { reach: listed, added: added.length };
}
