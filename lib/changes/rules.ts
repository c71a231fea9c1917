// Which paths a recorded change may name. A run file is not trusted, so each is checked where it is used.
import { dirname, isAbsolute, join, resolve } from "node:path";
import { lstatIfPresent } from "../base/files.ts";
import { isInside, portablePath, realPathIfVisible } from "../base/paths.ts";
import { ownData } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import { SYMLINK } from "../core/changes.ts";
import { type Fence, whyHidden, whyNotWritable } from "../tools/files/fence.ts";
import { type Content } from "./content.ts";

/** The fence of a file tool that may use the whole workspace, less the real paths `readOnly`. */
export function wholeFence(workspace: Workspace, readOnly: string[] = []): Fence {
  const { root } = workspace;
  return { root, allowed: [{ base: root }], ...ownData(workspace), readOnly };
}

/** A quick test for ctx's own data, for a walk that meets each folder before what it holds. */
export function hiddenTest({ root, indexPath, hidden }: Fence): (path: string) => boolean {
  const folders = new Set(hidden.map((path) => portablePath(root, path)));
  const index = portablePath(root, indexPath);
  return (path) => folders.has(path) || path.startsWith(index);
}

/** Why no tool may read `path`, which is relative and has slashes. */
export function whyUnreadable(fence: Fence, path: string): string | undefined {
  const odd = Deno.build.os === "windows" ? /[\0\\:]/ : /\0/;
  const isPlain = path.isWellFormed() && !odd.test(path) &&
    path.split("/").every((name) => !/^\.{0,2}$/.test(name));
  return isPlain ? whyHidden(fence, join(fence.root, path)) : "it is no path inside the workspace";
}

/** Why no tool may write `path`. A symlink there is replaced, and never followed. */
export function whyUnwritable(fence: Fence, path: string): string | undefined {
  const place = join(fence.root, path);
  const why = whyUnreadable(fence, path) ?? whyNotWritable(fence, place);
  if (why) return why;
  const real = realPathIfVisible(place);
  const leadsToKept = real !== place && lstatIfPresent(place)?.isSymlink &&
    fence.readOnly.some((kept) => isInside(real, kept));
  if (leadsToKept) return "it is a symlink on the way to ctx's config or scripts";
}

/** Why a symlink with this content may not be made at `path`. */
export function whyUnsafeLink(fence: Fence, path: string, made: Content): string | undefined {
  if (made.mode !== SYMLINK) return;
  const target = new TextDecoder().decode(made.bytes);
  const said = `it is a symlink to ${JSON.stringify(target)}`;
  // After a name, which may be another link, nobody can tell where `..` leads.
  const rest = target.replace(/^(\.\.?(\/+|$))*/, "");
  if (!target || target.includes("\0") || isAbsolute(target) || rest.split("/").includes("..")) {
    return `${said}, which may lead outside the workspace`;
  }
  const written = resolve(dirname(join(fence.root, path)), target);
  for (const place of [written, realPathIfVisible(written)]) {
    if (!isInside(fence.root, place)) return `${said}, outside the workspace`;
    if (whyHidden(fence, place) ?? whyNotWritable(fence, place)) {
      return `${said}, which no tool may write`;
    }
  }
}
