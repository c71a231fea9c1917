import type { Consent } from "../config/consent.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Extensions } from "./extensions.ts";

/** A workspace, the operator's consent, and what the host program adds. All of `host/` takes it. */
export interface Host {
  workspace: Workspace;
  consent: Consent;
  extensions: Extensions;
}
