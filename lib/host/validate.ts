// Finding every problem in a workspace's files. It works on a config that would not load, too.
import type { Locations } from "../config/locations.ts";
import { inspectWorkspace } from "../config/workspace.ts";
import { type Review, review } from "../resolve/review.ts";
import type { Extensions } from "./extensions.ts";

interface Place {
  locations: Locations;
  extensions: Extensions;
}

type Warn = (message: string) => void;

function inspected(locations: Locations, warn: Warn) {
  const found = inspectWorkspace(locations);
  found.workspace.warnings.forEach((message) => warn(message));
  return found;
}

/** Checks the config, and either the one `agent`, every binding, or everything. */
export function validateAgents(
  { locations, extensions }: Place,
  scope: { agent: string } | "bindings" | "all",
  warn: Warn = () => {},
): Review {
  return review(inspected(locations, warn), extensions, scope);
}

/** Checks the config and the profiles, and runs no script. */
export async function validateProfiles({ locations, extensions }: Place, warn: Warn) {
  const { reviewProfiles } = await import("../profiles/review.ts");
  return reviewProfiles(inspected(locations, warn), { extensions, warn });
}
