// Works out a call of `workspace.patch` or `workspace.write`, in a Worker that can only read.
import { dirname } from "node:path";
import { blobBytes } from "../../base/blob_bytes.ts";
import { CtxError } from "../../base/errors.ts";
import { readBytes, statIfPresent } from "../../base/files.ts";
import { digest } from "../../base/hash.ts";
import { portablePath } from "../../base/paths.ts";
import { decodeText, joinBytes, looksBinary, utf8, withLf } from "../../base/text.ts";
import { handOver } from "../../sandbox/serve.ts";
import type { Alphabet } from "./alphabet.ts";
import { editBudget, type PlannedEdit, spliced } from "./edit.ts";
import { excerptFor } from "./excerpt.ts";
import { type Fence, locate } from "./fence.ts";
import { type Change, type Patch, patched, rewritten } from "./patch_text.ts";
import { MAX_FILE_BYTES } from "./read_file.ts";
import { splice } from "./splice.ts";

export type FilePatch = Patch & { path: string };

/** A call of either tool. */
export interface EditCall {
  fence: Fence;
  change: { path: string; content: string } | FilePatch[];
  /** Needed when `fence.encoding` is not a Unicode one. */
  alphabet?: Alphabet;
}

/** A patch that does not fit, with the text that it was tried on, which starts at `line`. */
export interface Miss {
  patch: FilePatch;
  /** Its place among the call's patches. */
  index: number;
  text: string;
  line: number;
}

function refusal(path: string, why: string): CtxError {
  return new CtxError("edit_refused", `cannot write ${path}: ${why}`);
}

/** The real path at which a call may put the file `path`. */
export function placeFor(fence: Fence, path: string): string {
  if (/[\\/]$/.test(path)) throw refusal(path, "it names a folder");
  const target = locate(fence, path, "write");
  for (let parent = dirname(target);; parent = dirname(parent)) {
    const info = statIfPresent(parent);
    if (info?.isDirectory) return target;
    if (info) throw refusal(path, `${portablePath(fence.root, parent)} is a file, not a folder`);
  }
}

/** One file of a call, whose text `patches` or a whole new one are to change. */
function opened(call: EditCall, given: string, target: string, patches?: readonly Patch[]) {
  const { fence, alphabet } = call;
  const info = statIfPresent(target);
  const isNew = !patches && !info;
  const old = isNew ? new Uint8Array() : readBytes(target, MAX_FILE_BYTES, given, blobBytes);
  if (info?.mode && !(info.mode & 0o222)) throw refusal(given, "it is read-only");
  if (looksBinary(old, fence.encoding)) throw refusal(given, "it is a binary file");
  const { from = 0, to = old.length, line = 1 } = patches
    ? excerptFor(old, patches, fence.encoding)
    : {};
  const part = old.subarray(from, to);
  const saved = { ...decodeText(part, from ? "utf-8" : fence.encoding), bytes: part };

  async function become({ text, touched, places, isLiteral }: Change): Promise<PlannedEdit> {
    const encoded = splice(saved, text, alphabet);
    if (typeof encoded === "string") throw refusal(given, encoded);
    const source = { from, to, bytes: encoded };
    const bytes = joinBytes(spliced(old, source), blobBytes);
    const path = portablePath(fence.root, target);
    const basis = await digest(
      touched
        ? utf8(`${path}\0lines${touched.join("\0")}`)
        : joinBytes([utf8(`${path}\0${isNew ? "none" : "file"}`), old]),
    );
    const mode = (info?.mode ?? 0o644) & 0o777;
    const version = async (bytes: Uint8Array) => ({ bytes, hash: await digest(bytes), mode });
    const [before, after] = [isNew ? undefined : await version(old), await version(bytes)];
    const show = isLiteral ? (text: string) => text.replaceAll("\r", "\u240d") : withLf;
    const shown = { before: show(saved.text), after: show(text), line };
    return { edit: { path, target, before, after, source }, basis, shown, places };
  }
  return { saved, line, size: old.length, become };
}

/** Works a call out and changes nothing. If it could only fail, it throws or gives `misses`. */
export async function planEdit(
  call: EditCall,
): Promise<{ planned: PlannedEdit[]; misses: Miss[] }> {
  const { fence, change } = call;
  const [planned, misses]: [PlannedEdit[], Miss[]] = [[], []];
  if (!Array.isArray(change)) {
    const { saved, become } = opened(call, change.path, placeFor(fence, change.path));
    planned.push(await become(rewritten(saved.text, saved.bom, change.content)));
  } else {
    const spend = editBudget();
    // Two spellings of one file, or a link to it, are one file, and its patches apply in order.
    for (const [target, patches] of Map.groupBy(change, ({ path }) => placeFor(fence, path))) {
      const { saved, line, size, become } = opened(call, patches[0]!.path, target, patches);
      spend(size);
      const steps: Change[] = [];
      let { text } = saved;
      for (const patch of patches) {
        const step = patched(text, patch, patch.path);
        if (step) steps.push({ text } = step);
        else misses.push({ patch, index: change.indexOf(patch), text: withLf(text), line });
      }
      if (misses.length) continue;
      planned.push(
        await become({
          text,
          touched: steps.flatMap(({ touched = [] }) => touched),
          places: steps.reduce((sum, { places = 0 }) => sum + places, 0),
          isLiteral: steps.some(({ isLiteral }) => isLiteral),
        }),
      );
    }
  }
  const sides = planned.flatMap(({ edit }) => [edit.before?.bytes, edit.after?.bytes]);
  return handOver({ planned, misses }, sides);
}
