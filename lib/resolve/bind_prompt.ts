// What `[prompt] project`, `files` and `skills` mean for a plan. Their text is no part of it: each
// run pins the text when it starts.
import { resolve } from "node:path";
import { contentReach, type Place, type Reach } from "../config/reach.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Grant } from "../sandbox/grants.ts";
import { namedPlaces, type PromptSources } from "../tools/prompt/sources.ts";
import { skillDefinition } from "../tools/prompt/spec.ts";
import { SKILL } from "../core/plan.ts";
import { realPathIfVisible } from "../base/paths.ts";
import { runTool } from "./bind_tool.ts";
import type { Plan, ToolPlan } from "./plan.ts";

export function promptTools(sources: PromptSources | undefined): ToolPlan[] {
  return sources?.skills ? [runTool(SKILL, skillDefinition(sources))] : [];
}

/** Each of `files` that lies outside the checkout, or that git ignores. */
export function promptReach(place: Place, workspace: Workspace, sources?: PromptSources): Reach[] {
  if (!sources) return [];
  const { root, files, outside } = sources;
  return files.flatMap((path) => {
    const found = contentReach(place, workspace, root, path);
    // Credentials in the checkout are refused, with or without consent.
    const isOutside = outside.includes(realPathIfVisible(resolve(root, path)));
    return found.filter(({ kind }) => isOutside || kind === "ignored");
  });
}

export function sourcesOf(plan: Plan): PromptSources[] {
  return [...plan.agents.values()].flatMap(({ promptSources }) => promptSources ?? []);
}

/** What the supervisor needs to read them, symlinks aside. */
export function promptGrants(plan: Plan): Grant[] {
  return [...new Set(sourcesOf(plan).flatMap(namedPlaces))]
    .map((target) => ({ kind: "read", target, why: "joins the prompt, even if absent" }));
}
