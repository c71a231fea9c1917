import { InputError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { bytesOf } from "../base/stream_bytes.ts";
import { decodeText, utf8, withLf } from "../base/text.ts";
import { warn } from "./terminal.ts";

export const READ_AS_MARK = "which are read as \ufffd; convert it first, as with iconv";

/** All of stdin as text. It stops reading, and refuses, as soon as there is more than `maxBytes`. */
export async function readStdin(maxBytes: number): Promise<string> {
  const bytes = await bytesOf(Deno.stdin.readable, maxBytes);
  if (!bytes) {
    const message = `the input on stdin is over the limit of ${maxBytes / MIB} MiB`;
    throw new InputError("too_large", message, { hint: "send less" });
  }
  const { text, fault } = decodeText(bytes);
  if (fault) warn(`stdin: ${fault}, ${READ_AS_MARK}`);
  return withLf(text);
}

/** Stdin as it comes, in UTF-8 with LF line ends. A CRLF that comes in two parts ends two lines. */
export async function* plainStdin(): AsyncGenerator<Uint8Array> {
  let decoder: TextDecoder | undefined;
  for await (const part of Deno.stdin.readable) {
    decoder ??= new TextDecoder(decodeText(part.subarray(0, 3)).encoding);
    yield utf8(withLf(decoder.decode(part, { stream: true })));
  }
  yield utf8(decoder?.decode() ?? "");
}
