import * as z from "zod/mini";
import { InputError } from "../../base/errors.ts";
import type { Workspace } from "../../config/workspace.ts";
import { decideCall, reconcileCall } from "../../host/decisions.ts";
import type { PendingCall } from "../../core/record.ts";
import { shownCall } from "./run_view.ts";

const MAX_TEXT = 4000;

const DECISION = z.strictObject({
  call_id: z.string(),
  seen: z.string(),
  verdict: z.enum(["approve", "deny", "done", "not-done"]),
  always: z.optional(z.enum(["tool", "call"])),
  text: z.optional(z.string().check(z.maxLength(MAX_TEXT))),
});

/** Carries out a press on a call of the run `id`, if the call is as shown. Gives its root's id. */
export async function settleShown(
  workspace: Workspace,
  id: string,
  body: unknown,
): Promise<string> {
  const { data } = z.safeParse(DECISION, body);
  if (!data) {
    throw new InputError("bad_request", "that is not a decision", {
      hint: `send call_id, seen, verdict and at most ${MAX_TEXT} characters of text`,
    });
  }
  const { call_id, seen, verdict, always } = data;
  // An id is not enough: a resumed run can ask again with another diff, and a child can reuse one.
  const asShown = (call: PendingCall) => call.call_id === call_id && shownCall(call).seen === seen;
  const text = data.text?.trim() || undefined;
  const { run } = verdict === "approve" || verdict === "deny"
    ? await decideCall(workspace, id, asShown, {
      approved: verdict === "approve",
      via: "console",
      reason: text,
      always,
    })
    : await reconcileCall(workspace, id, asShown, { outcome: verdict, note: text });
  return run.id;
}
