// `workspace.patch` and `workspace.write`, in the Worker.
import { dirname } from "node:path";
import { CtxError } from "../../../base/errors.ts";
import { readBytes, statIfPresent, writeAtomic } from "../../../base/files.ts";
import { portablePath } from "../../../base/paths.ts";
import { type DecodedText, decodeText, looksBinary, withLf } from "../../../base/text.ts";
import { type Fence, locate } from "./fence.ts";
import { MAX_FILE_BYTES } from "./read_file.ts";
import { encodeText, withLineEndsOf } from "./saved_form.ts";

type Patch = { old_text: string; new_text: string };

/** A call of either tool. */
export interface EditCall {
  fence: Fence;
  args: { path: string } & (Patch | { content: string });
}

/** What a call would do. The texts have LF line ends. */
export interface Edit {
  /** Where the change lands, which is not the call's path if that is a link. */
  path: string;
  /** Undefined for a new file. */
  before: string | undefined;
  after: string;
  /** A hash of the file as it is now, and of where it is. */
  basis: string;
}

const NEW_FILE: DecodedText = { text: "", encoding: "utf-8", bom: false };

function patched(text: string, { old_text, new_text }: Patch, path: string): string {
  const wanted = withLf(old_text);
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
  return text.slice(0, at) + new_text.replaceAll("\r\n", "\n") + text.slice(at + wanted.length);
}

function isSame(a: Uint8Array | undefined, b: Uint8Array): boolean {
  return a?.length === b.length && a.every((byte, at) => byte === b[at]);
}

/** The nearest thing that exists on the way to a new file, if that is no folder. */
function obstacleTo(path: string): string | undefined {
  const parent = dirname(path);
  const info = statIfPresent(parent);
  if (!info) return obstacleTo(parent);
  return info.isDirectory ? undefined : parent;
}

async function workOut({ fence, args }: EditCall) {
  const refuse = (why: string) => new CtxError("edit_refused", `cannot write ${args.path}: ${why}`);
  if (/[\\/]$/.test(args.path)) throw refuse("it names a folder");
  const target = locate(fence, args.path, "write");
  const isNew = "content" in args && !statIfPresent(target);
  const obstacle = isNew && obstacleTo(target);
  if (obstacle) throw refuse(`${portablePath(fence.root, obstacle)} is a file, not a folder`);
  const old = isNew ? undefined : readBytes(target, MAX_FILE_BYTES, args.path);
  if (old && looksBinary(old)) throw refuse("it is a binary file");
  const saved = old ? decodeText(old, fence.encoding) : NEW_FILE;
  const before = withLf(saved.text);

  let text: string;
  if ("content" in args) {
    const content = saved.bom ? args.content.replace(/^\ufeff/, "") : args.content;
    text = before.includes("\n")
      ? withLineEndsOf(saved.text, content.replaceAll("\r\n", "\n"))
      : content;
  } else if (isSame(encodeText(saved), old!)) {
    text = withLineEndsOf(saved.text, patched(before, args, args.path));
  } else throw refuse(`it is not valid ${saved.encoding}, so a patch would change other bytes too`);
  if (!text.isWellFormed()) throw refuse("the text holds half of a surrogate pair");
  const bytes = encodeText({ ...saved, text });
  if (!bytes) throw refuse(`it is saved as ${saved.encoding}, which lacks one of the characters`);

  const path = portablePath(fence.root, target);
  const hashed = await new Blob([path, old ? "\0file" : "\0none", old?.slice() ?? ""]).bytes();
  const basis = new Uint8Array(await crypto.subtle.digest("SHA-256", hashed)).toHex();
  const edit: Edit = { path, before: old && before, after: withLf(text), basis };
  return { edit, target, bytes, unchanged: isSame(old, bytes) };
}

/** Works a call out and changes nothing. Throws if it could only fail. */
export async function planEdit(call: EditCall): Promise<Edit> {
  return (await workOut(call)).edit;
}

/** Carries a call out, if the file is still what `basis` says. */
export async function applyEdit(call: EditCall & { basis: string }): Promise<string> {
  const { edit: { path, before, basis }, target, bytes, unchanged } = await workOut(call);
  if (basis !== call.basis) {
    throw new CtxError("file_changed", `${path} changed meanwhile, so nothing was written`, {
      hint: "read it again",
    });
  }
  if (unchanged) return `${path} already has this content`;
  writeAtomic(target, bytes);
  return `${before === undefined ? "created" : "changed"} ${path} (${bytes.length} bytes)`;
}
