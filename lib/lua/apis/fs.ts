import { join, relative, resolve, sep } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
// @ts-types="../../base/picomatch.d.ts"
import picomatch from "picomatch/posix.js";
import { explain } from "../../base/explain.ts";
import { readBytes } from "../../base/files.ts";
import { isInside, isSecretName, portablePath, realPath } from "../../base/paths.ts";
import { decodeText } from "../../base/text.ts";
import { fault, type HostFunction, type Value } from "../vm/stack.ts";

const MAX_FILE_BYTES = 50_000_000;

function whyRefused(folder: string, path: string): string | undefined {
  if (!isInside(folder, path)) return "it is outside the script's folder";
  // Windows opens `.git.` and `.env::$DATA` as the plain names.
  const names = relative(folder, path).split(sep).map((name) => name.replace(/(:.*|[. ]+)$/, ""));
  if (names.some((name) => name.toLowerCase() === ".git")) return "it is inside .git";
  if (names.some(isSecretName)) return "it may hold credentials";
}

/** Deno's grant follows symlinks out of a folder, so the real path is checked here. */
function locate(folder: string, path: string): string {
  const check = (candidate: string) => {
    const why = whyRefused(folder, candidate);
    if (why) throw fault(`cannot read ${JSON.stringify(path)}: ${why}`);
    return candidate;
  };
  return check(realPath(check(resolve(folder, path))));
}

function read(folder: string, path: string): Value {
  const bytes = readBytes(locate(folder, path), MAX_FILE_BYTES, JSON.stringify(path));
  return getBOMEncoding(bytes) ? decodeText(bytes).text : bytes;
}

/** A file that `read` would give. Anything else is left out of a list. */
function readable(folder: string, path: string): Deno.FileInfo | undefined {
  try {
    const info = Deno.statSync(locate(folder, path));
    return info.isFile ? info : undefined;
  } catch {
    return undefined;
  }
}

function list(folder: string, dir: string, glob: string): Value {
  const start = locate(folder, dir);
  const matches = picomatch(glob, { dot: true });
  const descends = /\/|\*\*/.test(glob);
  const found = [];
  const queue = [start];
  for (const parent of queue) {
    for (const entry of Deno.readDirSync(parent)) {
      const path = join(parent, entry.name);
      if (entry.isDirectory && descends && !whyRefused(folder, path)) queue.push(path);
      const info = matches(portablePath(start, path)) && readable(folder, path);
      if (!info) continue;
      const modified = Math.floor((info.mtime?.getTime() ?? 0) / 1000);
      found.push({ path: portablePath(folder, path), size: info.size, modified });
    }
  }
  return found.sort((a, b) => a.path < b.path ? -1 : 1);
}

function explained(path: string, work: () => Value): Value {
  try {
    return work();
  } catch (error) {
    const { code, message } = explain(error);
    if (code === "tool_error") throw error;
    // The system's own words would name this machine's paths.
    const why = code === "not_permitted"
      ? "it is outside the script's folder"
      : message.replace(/ \(os error.*/s, "");
    throw fault(`cannot read ${JSON.stringify(path)}: ${why}`);
  }
}

/** `fs`, which reads under `folder` alone. */
export function fsApi(folder: string): Record<string, HostFunction> {
  return {
    read(args) {
      const path = args.text(1);
      return explained(path, () => read(folder, path));
    },
    list(args) {
      const [dir, glob] = [1, 2].map((at) => args.type(at) === "nil" ? "" : args.text(at));
      return explained(dir!, () => list(folder, dir!, glob || "*"));
    },
  };
}
