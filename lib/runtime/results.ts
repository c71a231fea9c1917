// What a backend gave or threw, as the event that ends its call: redacted, bounded, and with its
// bytes in blobs.
import { explain } from "../base/explain.ts";
import { digest } from "../base/hash.ts";
import { redactDeep } from "../base/secrets.ts";
import type { Admitted } from "../core/admit.ts";
import type { EventBody, FileChange, ImageRef } from "../core/events.ts";
import { finished } from "../core/result.ts";
import { seal } from "../journal/blobs.ts";
import { WORKER_LOST } from "../sandbox/worker.ts";
import { type FileEdit, OutcomeUnknown, type ToolResult, type Version } from "../tools/backend.ts";
import type { ActiveRun } from "./active_run.ts";

function keep({ tree, session }: ActiveRun, { hash, bytes }: Version): string {
  tree.keep(hash, () => seal(bytes, session.secrets));
  return hash;
}

/** Keeps the bytes on both sides of each edit, and gives the edits as an event holds them. */
export function keepEdits(run: ActiveRun, edits: readonly FileEdit[]): FileChange[] {
  return edits.map(({ path, before, after }) => ({
    path,
    before: before ? keep(run, before) : null,
    after: after ? keep(run, after) : null,
  }));
}

/** `intended` is what the call was to change, which it has unless its result says otherwise. */
export async function succeeded(
  run: ActiveRun,
  { id, tool }: Admitted,
  given: ToolResult | string,
  intended: FileEdit[] | undefined,
): Promise<EventBody> {
  const { redact } = run.session;
  const { content, details, shown, touched = intended }: ToolResult = typeof given === "string"
    ? { content: given }
    : given;
  const texts: string[] = [];
  const images: ImageRef[] = [];
  for (const part of typeof content === "string" ? [content] : content) {
    if (typeof part === "string") texts.push(part);
    else {
      const { mediaType: media_type, bytes } = part;
      images.push({ media_type, blob: keep(run, { hash: await digest(bytes), bytes }) });
    }
  }
  return {
    ...finished(id, "ok", redact(texts.join("\n")), tool.maxOutputBytes),
    ...images.length && { images },
    ...redactDeep({ details, shown }, redact),
    touched: touched && keepEdits(run, touched),
  };
}

/** A stop of the whole run is no result, and passes through. */
export function failed(
  { signal, session: { redact } }: ActiveRun,
  { id, tool }: Admitted,
  thrown: unknown,
  started: boolean,
): EventBody {
  signal.throwIfAborted();
  const { code, message, hint } = explain(thrown);
  const lost = thrown instanceof OutcomeUnknown || code === WORKER_LOST;
  const [status, said] = lost && started && !tool.repeatable
    ? [
      "unknown",
      `the call may or may not have had its effect; check before repeating it. ${message}`,
    ] as const
    : ["error", hint && code !== "internal" ? `${message}; ${hint}` : message] as const;
  return finished(id, status, redact(said), tool.maxOutputBytes);
}
