import { dirname } from "node:path";
import { MIB, readValidText } from "../base/files.ts";
import { portablePath } from "../base/paths.ts";
import type { Script } from "./job.ts";

/** Reads the script at the real path `path`, and names it relative to `root`. */
export function readScript(path: string, root: string): Script {
  const file = portablePath(root, path);
  return { file, folder: dirname(path), source: readValidText(path, MIB, file) };
}
