import { InputError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { type Json, parseJson } from "../base/json.ts";
import { bytesOf } from "../base/stream_bytes.ts";
import { decodeText } from "../base/text.ts";

/** The most that a request may hold. */
export const MAX_BODY_BYTES = 4 * MIB;

function tooLarge(): InputError {
  return new InputError(
    "too_large",
    `the request is over the limit of ${MAX_BODY_BYTES / MIB} MiB`,
  );
}

/** A request's JSON, or undefined for an empty body. No more than the limit is ever held. */
export async function readJson(request: Request): Promise<Json | undefined> {
  if (Number(request.headers.get("content-length")) > MAX_BODY_BYTES) throw tooLarge();
  const bytes = await bytesOf(request.body, MAX_BODY_BYTES).catch((cause) => {
    throw new InputError("bad_request", "the request's body broke off", { cause });
  });
  if (!bytes) throw tooLarge();
  const { text } = decodeText(bytes);
  return text.trim() ? parseJson(text, "the request's body") : undefined;
}
