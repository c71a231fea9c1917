import { isObject, type Json } from "../base/json.ts";
import { type Redact, redactDeep } from "../base/secrets.ts";

/**
 * A turn's `replay` data with no secret in it. Plain reasoning is redacted. A provider refuses
 * signed reasoning that was changed, but takes a turn without it, so that is dropped.
 */
export function redactedReplay(replay: Json | undefined, redact: Redact): Json | undefined {
  const leaks = (value: Json) => {
    const text = JSON.stringify(value);
    return redact(text) !== text;
  };
  if (replay === undefined || !leaks(replay)) return replay;
  if (!isObject(replay)) return;
  const { chat, responses, ...rest } = replay;
  let kept: Json | undefined;
  if (isObject(chat)) {
    const { reasoning_details, ...plain } = chat;
    const details = [reasoning_details ?? []].flat().filter((detail) => !leaks(detail));
    kept = {
      ...rest,
      chat: { ...redactDeep(plain, redact), ...details.length && { reasoning_details: details } },
    };
  } else if (Array.isArray(responses)) {
    kept = {
      ...rest,
      responses: responses.map((slot) =>
        isObject(slot) && slot.summary
          ? { ...slot, summary: redactDeep(slot.summary, redact) }
          : slot
      ),
    };
  }
  return kept && !leaks(kept) ? kept : undefined;
}
