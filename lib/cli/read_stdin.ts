import { InputError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { decodeText, withLf } from "../base/text.ts";
import { warn } from "./terminal.ts";

/** All of stdin as text. It stops reading, and refuses, as soon as there is more than `maxBytes`. */
export async function readStdin(maxBytes: number): Promise<string> {
  const parts: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const part of Deno.stdin.readable) {
    parts.push(part);
    size += part.length;
    if (size > maxBytes) {
      throw new InputError(
        "too_large",
        `the input on stdin is over the limit of ${maxBytes / MIB} MiB`,
        { hint: "send less" },
      );
    }
  }
  const { text, fault } = decodeText(await new Blob(parts).bytes());
  if (fault) warn(`stdin: ${fault}, which are read as \ufffd; convert it first, as with iconv`);
  return withLf(text);
}
