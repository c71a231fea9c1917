// What a backend gave or threw, as the event that ends its call: redacted, bounded, and with its
// bytes in blobs.
import { explain } from "../base/explain.ts";
import { digest } from "../base/hash.ts";
import { redactDeep } from "../base/secrets.ts";
import { utf8 } from "../base/text.ts";
import type { Admitted } from "../core/admit.ts";
import type { EventBody, FileChange, ImageRef } from "../core/events.ts";
import { finished } from "../core/result.ts";
import { seal } from "../journal/blobs.ts";
import { WORKER_LOST } from "../sandbox/worker.ts";
import { type FileEdit, OutcomeUnknown, type ToolResult, type Version } from "../tools/backend.ts";
import type { ActiveRun } from "./active_run.ts";

export type Keeper = Pick<ActiveRun, "tree"> & { session: Pick<ActiveRun["session"], "secrets"> };

export function keep({ tree, session }: Keeper, { hash, bytes }: Version): string {
  tree.keep(hash, () => seal(bytes, session.secrets));
  return hash;
}

async function keepText(run: ActiveRun, text: string): Promise<string> {
  const bytes = utf8(text);
  return keep(run, { hash: await digest(bytes), bytes });
}

/** Keeps the bytes on both sides of each edit, and gives the edits as an event holds them. */
export function keepEdits(run: Keeper, edits: readonly FileEdit[]): FileChange[] {
  return edits.map(({ path, before, after }) => ({
    path,
    before: before ? keep(run, before) : null,
    after: after ? keep(run, after) : null,
    ...before?.mode !== undefined && { before_mode: before.mode },
    ...after?.mode !== undefined && { after_mode: after.mode },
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
  const { content, whole, details, shown, touched = intended }: ToolResult =
    typeof given === "string" ? { content: given } : given;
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
    ...whole && { whole: await keepText(run, whole) },
    ...redactDeep({ details, shown }, redact),
    touched: touched && keepEdits(run, touched),
  };
}

/** A stop of the whole run is no result, and passes through. */
export async function failed(
  run: ActiveRun,
  { id, tool }: Admitted,
  thrown: unknown,
  started: boolean,
): Promise<EventBody> {
  run.signal.throwIfAborted();
  const { code, message, hint } = explain(thrown);
  const lost = thrown instanceof OutcomeUnknown || code === WORKER_LOST;
  const [status, said] = lost && started && !tool.repeatable
    ? [
      "unknown",
      `the call may or may not have had its effect; check before repeating it. ${message}`,
    ] as const
    : ["error", hint && code !== "internal" ? `${message}; ${hint}` : message] as const;
  const whole = thrown instanceof OutcomeUnknown && thrown.whole;
  return {
    ...finished(id, status, run.session.redact(said), tool.maxOutputBytes),
    ...whole && { whole: await keepText(run, whole) },
  };
}
