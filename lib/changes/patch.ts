// Changes as a patch in git's format, which `git apply` takes with its binary files, modes and symlinks.
import { sha1 } from "@noble/hashes/legacy.js";
import { structuredPatch } from "diff";
import { zlibSync } from "fflate";
import { joinBytes, utf8 } from "../base/text.ts";
import { kindOf } from "../core/changes.ts";
import { type Content, isSameBytes } from "./content.ts";

/** After this long, a file is given as all of its old lines and all of its new ones. */
const MAX_DIFF_MS = 1000;

const GIT_MODES = { file: "100644", executable: "100755", symlink: "120000" };
const BASE85 =
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const NO_NEWLINE = "\\ No newline at end of file";

/** One file's part of a patch. The counts are null for a binary file. */
export interface FilePatch {
  text: string;
  added: number | null;
  removed: number | null;
}

/** A name as git writes it: in quotes, with octal escapes, if it holds anything odd. */
function quoted(name: string): string {
  const escaped = name.replace(
    /["\\\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (odd) => [...utf8(odd)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join(""),
  );
  return escaped === name ? name : `"${escaped}"`;
}

/** Undefined unless it is UTF-8 text, so that a patch always is. */
function textOf(bytes: Uint8Array): string | undefined {
  try {
    if (bytes.includes(0)) return;
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Git checks a binary patch against these. */
async function objectId(content: Content | undefined): Promise<string> {
  if (!content) return "0".repeat(40);
  const object = joinBytes([utf8(`blob ${content.bytes.length}\0`), content.bytes]);
  // Handing a small file to another thread costs more than hashing it.
  if (object.length < 16_384) return sha1(object).toHex();
  return new Uint8Array(await crypto.subtle.digest("SHA-1", object as BufferSource)).toHex();
}

/** Each line holds up to 52 deflated bytes in base 85, after a letter that says how many. */
function literal(bytes: Uint8Array): string {
  const deflated = zlibSync(bytes);
  const padded = new Uint8Array(deflated.length + 3);
  padded.set(deflated);
  const words = new DataView(padded.buffer);
  const lines = [`literal ${bytes.length}`];
  for (let start = 0; start < deflated.length; start += 52) {
    const size = Math.min(52, deflated.length - start);
    let line = BASE85[9 + size]!;
    for (let at = start; at < start + size; at += 4) {
      const word = words.getUint32(at);
      for (let unit = 85 ** 4; unit >= 1; unit /= 85) line += BASE85[Math.floor(word / unit) % 85];
    }
    lines.push(line);
  }
  return `${lines.join("\n")}\n`;
}

function hunksOf(before: string, after: string) {
  const options = { context: 3, timeout: MAX_DIFF_MS };
  const found = before && after && structuredPatch("", "", before, after, "", "", options);
  if (found) return found.hunks;
  const side = (sign: string, text: string) => {
    const lines = text ? text.replace(/\n$/, "").split("\n").map((line) => sign + line) : [];
    return { count: lines.length, lines: /[^\n]$/.test(text) ? [...lines, NO_NEWLINE] : lines };
  };
  const [old, fresh] = [side("-", before), side("+", after)];
  const lines = old.lines.concat(fresh.lines);
  return [{ oldStart: 1, oldLines: old.count, newStart: 1, newLines: fresh.count, lines }];
}

/** The patch that turns `before` into `after`. Either is undefined where there is no file. */
export async function filePatch(
  path: string,
  before: Content | undefined,
  after: Content | undefined,
): Promise<FilePatch> {
  const [oldMode, newMode] = [before, after].map((side) => side && GIT_MODES[kindOf(side.mode)]);
  if (before && after && (oldMode === GIT_MODES.symlink) !== (newMode === GIT_MODES.symlink)) {
    const gone = await filePatch(path, before, undefined);
    const made = await filePatch(path, undefined, after);
    const isText = gone.removed !== null && made.added !== null;
    const counts = { added: isText ? made.added : null, removed: isText ? gone.removed : null };
    return { text: gone.text + made.text, ...counts };
  }
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const lines = [`diff --git ${a} ${b}`];
  if (!before) lines.push(`new file mode ${newMode}`);
  else if (!after) lines.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) lines.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  const done = (rest: string[], added: number | null, removed: number | null) => (
    { text: `${lines.concat(rest).join("\n")}\n`, added, removed }
  );

  const [old, fresh] = [before, after].map((side) => side?.bytes ?? new Uint8Array());
  const isUnchanged = isSameBytes(old!, fresh!);
  if (isUnchanged && before && after) return done([], 0, 0);
  const ids = `index ${await objectId(before)}..${await objectId(after)}`;
  lines.push(oldMode === newMode ? `${ids} ${oldMode}` : ids);
  if (isUnchanged) return done([], 0, 0);
  const [oldText, newText] = [textOf(old!), textOf(fresh!)];
  if (oldText === undefined || newText === undefined) {
    return done(["GIT binary patch", literal(fresh!), literal(old!)], null, null);
  }
  const end = path.includes(" ") ? "\t" : "";
  lines.push(`--- ${before ? a + end : "/dev/null"}`, `+++ ${after ? b + end : "/dev/null"}`);
  const range = (start: number, count: number) => `${count ? start : start - 1},${count}`;
  const body = hunksOf(oldText, newText).flatMap((hunk) =>
    [`@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`]
      .concat(hunk.lines)
  );
  const signed = (sign: string) => body.filter((line) => line[0] === sign).length;
  return done(body, signed("+"), signed("-"));
}
