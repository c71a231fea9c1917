// Listing and resolving profiles. Nothing here calls a model or records a run.
import { basename } from "node:path";
import type { JsonObject } from "../base/json.ts";
import { loadProfile, loadProfiles } from "../profiles/mod.ts";
import type { ProfilePrompt, ProfileSummary } from "../profiles/profile.ts";
import { loadScriptProfile } from "../profiles/script_profile.ts";
import type { Host } from "./host.ts";
import { scriptEntry, type ScriptOptions, withScripts } from "./script_site.ts";

export async function listProfiles(host: Host, options: ScriptOptions): Promise<ProfileSummary[]> {
  const profiles = await withScripts(host, options, loadProfiles);
  return profiles.map(({ resolve: _, ...summary }) => summary);
}

/** One profile, with its prompt if that is the same every time and takes no script to get. */
export function describeProfile(host: Host, name: string, options: ScriptOptions) {
  return withScripts(host, options, async (site) => {
    const profile = await loadProfile(site, name);
    const isFixed = profile.source === "inline" || profile.source === "agent";
    return { ...profile, system: isFixed ? (await profile.resolve({})).system : undefined };
  });
}

/** The prompt of the profile with this name, or of the script in this file. */
export function resolveProfile(
  host: Host,
  which: string | { file: string },
  args: JsonObject,
  options: ScriptOptions,
): Promise<ProfilePrompt> {
  return withScripts(host, options, async (site) => {
    const profile = typeof which === "string"
      ? await loadProfile(site, which)
      : await loadScriptProfile(
        site,
        basename(which.file, ".lua"),
        scriptEntry(host, which, "profiles", "agents"),
      );
    return await profile.resolve(args, { signal: options.signal });
  });
}
