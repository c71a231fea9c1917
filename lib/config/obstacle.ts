// Tells a config file that is absent from one that may be there and cannot be reached. Taking the
// second for the first would silently drop the operator's `[policy]`.
import { dirname } from "node:path";
import { InputError } from "../base/errors.ts";
import { isMissing } from "../base/paths.ts";

/** What stands between ctx and a path. */
export interface Obstacle {
  at: string;
  info: Deno.FileInfo | undefined;
  why: string;
}

/** The nearest of `path` and its parents that is there, unless Deno hides the parents. */
function nearest(path: string): Omit<Obstacle, "why"> {
  for (let at = path;; at = dirname(at)) {
    try {
      return { at, info: Deno.lstatSync(at) };
    } catch (error) {
      if (error instanceof Deno.errors.NotCapable || dirname(at) === at) {
        return { at: path, info: undefined };
      }
    }
  }
}

function faultAt(path: string): unknown {
  try {
    Deno.statSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) throw error;
    return error;
  }
}

/** Whether `path` is there, or else what keeps us from knowing. */
export function lookFor(path: string): boolean | Obstacle {
  const fault = faultAt(path);
  if (!fault) return true;
  const { at, info } = nearest(path);
  if (fault instanceof Deno.errors.PermissionDenied) return { at, info, why: "may not be entered" };
  if (!isMissing(fault) || (info?.isSymlink && faultAt(at))) {
    return { at, info, why: "is a symlink that leads nowhere" };
  }
  return info?.isFile ? { at, info, why: "is a file, not a folder" } : false;
}

/** The error for an obstacle on the way to `what`. */
export function unreadable(what: string, { at, why }: Omit<Obstacle, "info">, or = ""): InputError {
  return new InputError("unreadable_config", `cannot read ${what}: ${at} ${why}`, {
    hint: `repair or remove it${or}`,
  });
}
