// Works out a call of `workspace.patch` or `workspace.write`, in a Worker that can only read.
import { dirname } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { readBytes, statIfPresent } from "../../base/files.ts";
import { digest } from "../../base/hash.ts";
import { portablePath } from "../../base/paths.ts";
import { decodeText, looksBinary, utf8, withLf } from "../../base/text.ts";
import type { Alphabet } from "./alphabet.ts";
import type { Edit } from "./edit.ts";
import { type Fence, locate } from "./fence.ts";
import { commonestEnd, savedIndex, withLineEndsOf } from "./line_ends.ts";
import { MAX_FILE_BYTES } from "./read_file.ts";
import { type SavedText, splice } from "./splice.ts";

type Patch = { old_text: string; new_text: string };

/** A call of either tool. */
export interface EditCall {
  fence: Fence;
  args: { path: string } & (Patch | { content: string });
  /** Needed when `fence.encoding` is not a Unicode one. */
  alphabet?: Alphabet;
}

/** An edit, with its two sides as a person is shown them. */
export interface PlannedEdit {
  edit: Edit;
  /** With LF line ends. Where the edit is about line ends, each CR shows as U+240D. */
  shown: { before: string; after: string };
}

interface Change {
  /** The file's whole new text, with the line ends that it will have. */
  text: string;
  /** The whole lines that a patch replaces. */
  touched?: string;
  /** Whether the call's own line ends were written. */
  isLiteral?: boolean;
}

function onlyPlace(text: string, wanted: string, path: string): number {
  const at = text.indexOf(wanted);
  if (at < 0) {
    throw new CtxError("no_match", `old_text does not occur in ${path}`, {
      hint: wanted.includes("[redacted:")
        ? "[redacted:…] stands for a secret and is not in the file; patch the text beside it"
        : "read the file again and copy the passage exactly, with its indentation",
    });
  }
  if (text.includes(wanted, at + 1)) {
    throw new CtxError("ambiguous_match", `old_text occurs more than once in ${path}`, {
      hint: "include more of the lines around it",
    });
  }
  return at;
}

/** The lines of `text` that change when `from` to `to` becomes `added`. */
function touchedLines(text: string, from: number, to: number, added: string): string {
  const start = from && text.lastIndexOf("\n", from - 1) + 1;
  const leavesNextLine = text[to - 1] === "\n" && (added ? added.endsWith("\n") : start === from);
  return text.slice(start, leavesNextLine ? to : text.indexOf("\n", to) + 1 || text.length);
}

function patched(saved: string, { old_text, new_text }: Patch, path: string): Change {
  const onlyEnds = old_text !== new_text && withLf(old_text) === withLf(new_text);
  const isLiteral = (onlyEnds || old_text.includes("\r")) && saved.includes(old_text);
  if (onlyEnds && !isLiteral) {
    throw new CtxError("no_match", `old_text does not occur in ${path} with these line ends`, {
      hint: "to change line ends, give old_text with those that the file has",
    });
  }
  const [seen, wanted, added] = isLiteral
    ? [saved, old_text, new_text]
    : [withLf(saved), withLf(old_text), new_text.replaceAll("\r\n", "\n")];
  const at = onlyPlace(seen, wanted, path);
  const end = at + wanted.length;
  const [from, to] = isLiteral ? [at, end] : [savedIndex(saved, at), savedIndex(saved, end)];
  const put = isLiteral ? added : withLineEndsOf(saved.slice(from, to), added, commonestEnd(saved));
  const text = saved.slice(0, from) + put + saved.slice(to);
  if (!isLiteral && withLf(text) !== seen.slice(0, at) + withLf(added) + seen.slice(end)) {
    throw new CtxError("edit_refused", `a CR and an LF would join into one line end in ${path}`, {
      hint: "include the lines before and after in old_text and new_text",
    });
  }
  return { text, touched: touchedLines(seen, at, end, added), isLiteral };
}

function rewritten({ text: old, bom }: SavedText, given: string): Change {
  const content = bom ? given.replace(/^\ufeff/, "") : given;
  if (!/[\r\n]/.test(old)) return { text: content };
  return { text: withLineEndsOf(old, content.replaceAll("\r\n", "\n"), commonestEnd(old)) };
}

/** The nearest thing that exists on the way to a new file, if that is no folder. */
function obstacleTo(path: string): string | undefined {
  const parent = dirname(path);
  const info = statIfPresent(parent);
  if (!info) return obstacleTo(parent);
  return info.isDirectory ? undefined : parent;
}

/** Works a call out and changes nothing. Throws if it could only fail. */
export async function planEdit({ fence, args, alphabet }: EditCall): Promise<PlannedEdit> {
  const refuse = (why: string) => new CtxError("edit_refused", `cannot write ${args.path}: ${why}`);
  if (/[\\/]$/.test(args.path)) throw refuse("it names a folder");
  const target = locate(fence, args.path, "write");
  const info = statIfPresent(target);
  const isNew = "content" in args && !info;
  const obstacle = isNew && obstacleTo(target);
  if (obstacle) throw refuse(`${portablePath(fence.root, obstacle)} is a file, not a folder`);
  const old = isNew ? new Uint8Array() : readBytes(target, MAX_FILE_BYTES, args.path);
  if (info?.mode && !(info.mode & 0o222)) throw refuse("it is read-only");
  if (looksBinary(old, fence.encoding)) throw refuse("it is a binary file");

  const saved = { ...decodeText(old, fence.encoding), bytes: old };
  const { text, touched, isLiteral } = "content" in args
    ? rewritten(saved, args.content)
    : patched(saved.text, args, args.path);
  const bytes = splice(saved, text, alphabet);
  if (typeof bytes === "string") throw refuse(bytes);

  const path = portablePath(fence.root, target);
  const [oldHash, newHash] = await Promise.all([digest(old), digest(bytes)]);
  const basis = await digest(
    touched === undefined
      ? await new Blob([path, isNew ? "\0none" : "\0file", old as BlobPart]).bytes()
      : utf8(`${path}\0lines${touched}`),
  );
  const mode = (info?.mode ?? 0o644) & 0o777;
  const before = isNew ? undefined : { bytes: old, hash: oldHash, mode };
  const show = isLiteral ? (text: string) => text.replaceAll("\r", "\u240d") : withLf;
  return {
    edit: { path, target, before, after: { bytes, hash: newHash, mode }, basis },
    shown: { before: show(saved.text), after: show(text) },
  };
}
