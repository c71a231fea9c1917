// Works out a call of `workspace.delete` or `workspace.move`, in a Worker that can only read.
import { blobBytes } from "../../base/blob_bytes.ts";
import { CtxError } from "../../base/errors.ts";
import { lstatIfPresent, readBytes } from "../../base/files.ts";
import { digest, sha256Hex } from "../../base/hash.ts";
import { portablePath } from "../../base/paths.ts";
import { decodeText, looksBinary, utf8, withLf } from "../../base/text.ts";
import { SYMLINK } from "../../core/changes.ts";
import { handOver } from "../../sandbox/serve.ts";
import type { Version } from "../backend.ts";
import { editBudget, type PlannedEdit } from "./edit.ts";
import { type Fence, locate } from "./fence.ts";
import { placeFor } from "./plan_edit.ts";
import { MAX_FILE_BYTES } from "./read_file.ts";

/** Files that go away, each `to` another path or for good. */
export interface RemovalCall {
  fence: Fence;
  files: { path: string; to?: string }[];
}

/** What the file or symlink at the real path `target` holds. `name` is for an error. */
export async function versionAt(target: string, name: string, maxBytes: number): Promise<Version> {
  const info = lstatIfPresent(target);
  const bytes = info?.isSymlink
    ? utf8(Deno.readLinkSync(target))
    : readBytes(target, maxBytes, name, blobBytes);
  const mode = info?.isSymlink ? SYMLINK : (info?.mode ?? 0o644) & 0o777;
  return { bytes, hash: await digest(bytes), mode };
}

/** Works a call out and changes nothing. Throws if it could only fail. */
export async function planRemoval({ fence, files }: RemovalCall): Promise<PlannedEdit[]> {
  const planned: PlannedEdit[] = [];
  const spend = editBudget();
  for (const { path: given, to } of files) {
    const access = to === undefined ? "delete" : "move";
    const refuse = (why: string, hint?: string) =>
      new CtxError("edit_refused", `cannot ${access} ${given}: ${why}`, { hint });
    const target = locate(fence, given, access);
    const path = portablePath(fence.root, target);
    const before = await versionAt(target, given, MAX_FILE_BYTES);
    spend(before.bytes.length);
    const edit = { path, target, before };
    if (to === undefined) {
      if (before.mode !== SYMLINK && !(before.mode! & 0o222)) throw refuse("it is read-only");
      const shown = before.mode === SYMLINK || looksBinary(before.bytes, fence.encoding)
        ? undefined
        : { before: withLf(decodeText(before.bytes, fence.encoding).text), after: "" };
      planned.push({ edit, basis: sha256Hex(`${path}\0${before.hash}`), shown });
      continue;
    }
    if (before.mode === SYMLINK) {
      const hint = "delete the link and move the rest, or move it with a program such as mv";
      throw refuse("it is a symlink, and could lead elsewhere afterwards", hint);
    }
    const place = placeFor(fence, to);
    // The name itself counts: a symlink that leads nowhere has taken it, though `place` is free.
    const isTaken = lstatIfPresent(locate(fence, to, "move"));
    if (isTaken) throw refuse(`${to} exists`, "give the whole of a new path");
    const moved = portablePath(fence.root, place);
    // Nothing is lost by a move, so its approval does not rest on the content.
    const basis = sha256Hex(`${path}\0${moved}`);
    planned.push({ edit, basis }, {
      edit: { path: moved, target: place, after: before, source: target },
      basis,
    });
  }
  return handOver(planned, planned.map(({ edit }) => edit.before?.bytes));
}
