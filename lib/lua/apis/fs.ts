import { join, relative, resolve, sep } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
// @ts-types="../../base/picomatch.d.ts"
import picomatch from "picomatch/posix.js";
import { explain } from "../../base/explain.ts";
import { readBytes } from "../../base/files.ts";
import { isInside, isSecretName, portablePath, realPath } from "../../base/paths.ts";
import { decodeText } from "../../base/text.ts";
import { GIT_IGNORES } from "../mailbox.ts";
import { fault, type HostFunction, type Value } from "../vm/stack.ts";

const MAX_FILE_BYTES = 50_000_000;

/** A real path, and whether it is a folder. */
export type Entry = [path: string, isFolder: boolean];

interface FsSite {
  folder: string;
  /** Why the runner keeps each of `entries` from the script, or null. */
  judge(entries: Entry[]): (string | null)[];
  warn(text: string): void;
}

function whyRefused(folder: string, path: string): string | undefined {
  if (!isInside(folder, path)) return "it is outside the script's folder";
  // Windows opens `.git.` and `.env::$DATA` as the plain names.
  const names = relative(folder, path).split(sep).map((name) => name.replace(/(:.*|[. ]+)$/, ""));
  if (names.some((name) => name.toLowerCase() === ".git")) return "it is inside .git";
  if (names.some(isSecretName)) return "it may hold credentials";
}

const refusal = (path: string, why: string) => fault(`cannot read ${JSON.stringify(path)}: ${why}`);

/** Deno's grant follows symlinks out of a folder, so the real path is checked here. */
function locate(folder: string, path: string): string {
  const check = (candidate: string) => {
    const why = whyRefused(folder, candidate);
    if (why) throw refusal(path, why);
    return candidate;
  };
  return check(realPath(check(resolve(folder, path))));
}

/** The real path of what a script names, if the runner lets it in too. */
function admit({ folder, judge }: FsSite, path: string, isFolder: boolean): string {
  const real = locate(folder, path);
  const [why] = judge([[real, isFolder]]);
  if (why) throw refusal(path, why);
  return real;
}

function read(site: FsSite, path: string): Value {
  const bytes = readBytes(admit(site, path, false), MAX_FILE_BYTES, JSON.stringify(path));
  return getBOMEncoding(bytes) ? decodeText(bytes).text : bytes;
}

/** What is at `path`, unless `locate` refuses it. */
function lookAt(folder: string, path: string) {
  try {
    const real = locate(folder, path);
    return { path, real, info: Deno.statSync(real) };
  } catch {
    return undefined;
  }
}

/** The files that `read` would give. */
function list(site: FsSite, dir: string, glob: string): Value {
  const { folder, judge, warn } = site;
  const start = admit(site, dir, true);
  const matches = picomatch(glob, { dot: true });
  const descends = /\/|\*\*/.test(glob);
  const found = [];
  const ignored: string[] = [];
  const queue = [start];
  for (const parent of queue) {
    const entries = [...Deno.readDirSync(parent)].flatMap(({ name, isDirectory }) => {
      const path = join(parent, name);
      const entry = (isDirectory ? descends : matches(portablePath(start, path))) &&
        lookAt(folder, path);
      return entry && (isDirectory || entry.info.isFile) ? [entry] : [];
    });
    const verdicts = judge(entries.map(({ real, info }) => [real, info.isDirectory]));
    for (const [at, { path, info }] of entries.entries()) {
      const shown = portablePath(folder, path);
      if (verdicts[at] === GIT_IGNORES) ignored.push(shown);
      if (verdicts[at]) continue;
      if (info.isDirectory) queue.push(path);
      else {
        const modified = Math.floor((info.mtime?.getTime() ?? 0) / 1000);
        found.push({ path: shown, size: info.size, modified });
      }
    }
  }
  const more = ignored.length > 1 ? ` and ${ignored.length - 1} more` : "";
  if (ignored.length) warn(`fs.list left out ${ignored[0]}${more}: ${GIT_IGNORES}`);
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
    throw refusal(path, why);
  }
}

/** `fs`, which reads under the site's folder alone. */
export function fsApi(site: FsSite): Record<string, HostFunction> {
  return {
    read(args) {
      const path = args.text(1);
      return explained(path, () => read(site, path));
    },
    list(args) {
      const [dir, glob] = [1, 2].map((at) => args.type(at) === "nil" ? "" : args.text(at));
      return explained(dir!, () => list(site, dir!, glob || "*"));
    },
  };
}
