// The Worker in which the formats that need a parser are read. It is given bytes and answers with
// text, so it needs no permission.
import { messageOf } from "../../base/errors.ts";
import { extract } from "./formats.ts";
import type { Extracted } from "./plain.ts";

/** A file's text, or why it has none. */
export type ExtractReply = Extracted | { reason: string };

const scope = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
scope.onmessage = async ({ data }: MessageEvent<Parameters<typeof extract>>) =>
  scope.postMessage(await extract(...data).catch((error) => ({ reason: messageOf(error) })));
