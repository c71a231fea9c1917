// The files that go with a run's input. Images go as images, and all else as text.
import { basename, resolve } from "node:path";
import { InputError, messageOf } from "../base/errors.ts";
import { MIB, readBytes } from "../base/files.ts";
import { digest } from "../base/hash.ts";
import { imageType, MAX_IMAGE_BYTES } from "../base/images.ts";
import { isInside, isSecretName, portablePath, realPathIfVisible } from "../base/paths.ts";
import { markedNames, type Redact } from "../base/secrets.ts";
import { byteCount, decodeText, looksBinary, withLf } from "../base/text.ts";
import type { Workspace } from "../config/workspace.ts";
import type { ImageRef, Passage, PinnedText } from "../core/events.ts";
import { fileBlock } from "../models/additions.ts";
import { contentTypeOf, isPacked } from "../retrieval/extract/content_type.ts";
import { MAX_FILE_BYTES, SET_ENCODING } from "../tools/files/read_file.ts";
import type { Attachment, RunOptions } from "./options.ts";
import { pin } from "./pinned.ts";

const MAX_FILES = 100;
/** In base64, this still fits the largest request that every provider takes. */
const MAX_IMAGES_BYTES = 20 * MIB;
/** About a million tokens. */
const MAX_TEXT_BYTES = 4 * MIB;

/** Attachments as a run's first event names them, and their bytes by hash. */
export interface Attachments {
  attached: PinnedText;
  images?: ImageRef[];
  blobs: Map<string, Uint8Array>;
}

function refusal(code: string, name: string, why: string, hint: string): InputError {
  return new InputError(code, `cannot attach ${name}: ${why}`, { hint });
}

/** A file outside the workspace goes by its last name, so that no path of this machine is sent. */
function opened({ root, locations }: Workspace, given: Attachment): Exclude<Attachment, string> {
  if (typeof given !== "string") return given;
  const written = resolve(locations.cwd, given);
  const path = realPathIfVisible(written);
  const name = isInside(root, path) ? portablePath(root, path) : basename(written);
  const names = isInside(root, path) ? name.split("/") : portablePath(root, path).split("/");
  if ([basename(written), ...names].some(isSecretName)) {
    const hint = "if it holds none, attach a copy under another name";
    throw refusal("path_refused", given, "it may hold credentials", hint);
  }
  return { name, bytes: readBytes(written, MAX_FILE_BYTES, given) };
}

async function documentOf(name: string, format: string, bytes: Uint8Array, signal: AbortSignal) {
  const { documentText } = await import("../retrieval/extract/mod.ts");
  try {
    return await documentText(bytes, format, { signal, maxLength: MAX_TEXT_BYTES });
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Deno.errors.NotCapable) throw error;
    throw refusal("bad_attachment", name, messageOf(error), "attach it as text, or as images");
  }
}

function plainText(name: string, bytes: Uint8Array, encoding: string | undefined): string {
  if (looksBinary(bytes, encoding)) {
    const hint = "attach text, a PDF, a .docx, .pptx or .xlsx, or a PNG, JPEG, GIF or WebP image";
    throw refusal("bad_attachment", name, "it is binary data of a kind that no model takes", hint);
  }
  const { text, fault } = decodeText(bytes, encoding);
  if (fault) throw refusal("bad_encoding", name, fault, SET_ENCODING);
  return withLf(text);
}

/** Reads `options.attach`, with no secret in its text. Throws if a file cannot be sent whole. */
export async function readAttachments(
  workspace: Workspace,
  redact: Redact,
  { attach = [], signal = new AbortController().signal, onProgress }: RunOptions,
): Promise<Attachments> {
  const files = [...new Set(attach)];
  const tooMuch = "attach less, and let the agent read the rest with its tools";
  if (files.length > MAX_FILES) {
    throw refusal("too_large", `${files.length} files`, `the limit is ${MAX_FILES}`, tooMuch);
  }
  const blobs = new Map<string, Uint8Array>();
  const images: ImageRef[] = [];
  const shown: Passage[] = [];
  const blocks: string[] = [];
  let [imageBytes, textBytes] = [0, 0];
  for (const given of files) {
    const { name: plainName, bytes } = opened(workspace, given);
    const name = redact(plainName);
    const media_type = imageType(bytes);
    if (media_type) {
      if (bytes.length > MAX_IMAGE_BYTES || (imageBytes += bytes.length) > MAX_IMAGES_BYTES) {
        const why = "an image may have 3.75 MiB, and all together 20 MiB";
        throw refusal("too_large", name, why, "scale it down, or save it as JPEG");
      }
      const blob = await digest(bytes);
      blobs.set(blob, bytes);
      blocks.push(fileBlock(name, `[image ${images.push({ media_type, blob })}]`));
      continue;
    }
    const format = decodeText(bytes.subarray(0, 5)).text === "%PDF-" ? ".pdf" : name;
    const isDocument = isPacked(contentTypeOf(format));
    const whole = isDocument
      ? await documentOf(name, format, bytes, signal)
      : plainText(name, bytes, workspace.config.workspace.encoding);
    if ((textBytes += byteCount(whole)) > MAX_TEXT_BYTES) {
      throw refusal("too_large", name, "the attached text passes the limit of 4 MiB", tooMuch);
    }
    const text = redact(whole);
    for (const secret of text === whole ? [] : markedNames(text)) {
      const message =
        `${name} holds the value of the secret ${secret}; the model reads a mark there`;
      onProgress?.({ type: "warning", message });
    }
    const lines = text ? text.replace(/\n$/, "").split("\n") : [];
    // With numbers, the model can cite lines. A document has none that a person could look up.
    const numbered = isDocument ? lines : lines.map((line, index) => `${index + 1}\t${line}`);
    blocks.push(fileBlock(name, numbered.join("\n")));
    if (lines.length) shown.push({ path: name, start_line: 1, end_line: lines.length });
  }
  const { pinned, bytes } = await pin(blocks.join("\n\n"), shown);
  return { attached: pinned, ...images.length && { images }, blobs: blobs.set(pinned.blob, bytes) };
}
