import { resolve } from "node:path";
import * as z from "zod/mini";
import { isInside, isMissing, realPathIfVisible } from "../../base/paths.ts";
import { table, texts } from "../../config/fields.ts";
import { contentReach, type Reach } from "../../config/reach.ts";
import { dataPath } from "../../config/workspace.ts";
import type { Binding } from "../implementation.ts";

/** Where a file tool may go. All paths are real. */
export interface FileScope {
  /** What a call's `path` is relative to. */
  root: string;
  /** The only places inside `root` that it may touch: `base`, or what matches `glob` under it. */
  allowed: { base: string; glob?: string }[];
}

function isAbsent(path: string): boolean {
  try {
    return !Deno.statSync(path);
  } catch (error) {
    return isMissing(error);
  }
}

function splitGlob(entry: string): { base: string; glob?: string } {
  const parts = entry.split("/");
  const first = parts.findIndex((part) => /[*?[{]/.test(part));
  if (first < 0) return { base: entry };
  return { base: parts.slice(0, first).join("/"), glob: parts.slice(first).join("/") };
}

/**
 * The scope of a file tool rooted at `folder`, narrowed by `[restrictions] paths`. An entry is
 * relative to the workspace, like every path in config; one that would then miss the root
 * altogether is relative to the root.
 */
export function fileScope(binding: Binding, folder = "."): { scope: FileScope; reach: Reach[] } {
  const { workspace } = binding;
  const root = dataPath(workspace, folder);
  if (isAbsent(root)) {
    binding.warn(
      ["config", "root"],
      `the folder "${folder}" does not exist`,
      "check its spelling; it is relative to the workspace's root",
    );
  }
  const key = ["restrictions", "paths"];
  const entries = binding.restrictions(table({ paths: z.optional(texts) }))?.paths;
  if (entries?.length === 0) {
    binding.report(
      key,
      '"paths" is empty, so no file could be used',
      "name a path, or remove the key",
    );
  }
  const reachOf = (key: string[], path: string) =>
    contentReach(binding.place(key), workspace, workspace.root, path);
  const reach = reachOf(["config", "root"], folder);
  const allowed = !entries ? [{ base: root }] : entries.map((entry) => {
    const { base: written, glob } = splitGlob(entry);
    const fromWorkspace = dataPath(workspace, written);
    if (written && isInside(fromWorkspace, root) && !glob) return { base: root };
    const overlaps = written && (isInside(root, fromWorkspace) || isInside(fromWorkspace, root));
    const base = overlaps ? fromWorkspace : realPathIfVisible(resolve(root, written));
    if (!isInside(root, base) && !isInside(base, root)) {
      binding.report(
        key,
        `the path "${entry}" lies outside the tool's root`,
        `name a path under "${folder}"`,
      );
    }
    // Naming a path lets it in although git ignores it. It does nothing for credentials.
    const named = base === root ? [] : reachOf(key, overlaps ? written : resolve(root, written));
    reach.push(...named.filter(({ kind }) => kind === "ignored"));
    return { base, glob };
  });
  return { scope: { root, allowed }, reach };
}

/** The narrowest paths that cover a scope, for its Deno grants. */
export function scopePaths({ root, allowed }: FileScope): string[] {
  return allowed.map(({ base }) => isInside(root, base) ? base : root);
}
