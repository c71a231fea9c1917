import { sleep } from "../../../base/async.ts";
import { optionalEnv } from "../../../base/env.ts";
import { CtxError } from "../../../base/errors.ts";
import { canonicalJson, type JsonObject } from "../../../base/json.ts";
import type { Redact } from "../../../base/secrets.ts";
import type { BackendFactory } from "../../backend.ts";
import { alphabetFor } from "./alphabet.ts";
import type { FileEdit } from "./edit.ts";
import { fenceOf } from "./file_backend.ts";
import type { EditCall, PlannedEdit } from "./plan_edit.ts";
import { protectedPaths } from "./protected_paths.ts";
import { sandboxFor } from "./sandbox.ts";

/** How often a call is planned afresh because other edits of its file came first. */
const MAX_ATTEMPTS = 200;

/** The model sees a mark in a secret's place, so it can neither keep the secret nor mean to drop it. */
function checkSecrets(
  { edit: { path }, shown: { before, after } }: PlannedEdit,
  redact: Redact,
): void {
  const [shownBefore, shownAfter] = [redact(before), redact(after)];
  const marks = `${shownBefore}\n${after}`.matchAll(/\[redacted:(\w+)\]/g);
  for (const [mark, name] of new Map([...marks].map(([mark, name]) => [mark, name!]))) {
    const times = (text: string) => text.split(mark).length - 1;
    const lost = times(shownAfter) - times(after) < times(shownBefore) - times(before);
    const forged = times(after) > times(before) && redact(optionalEnv(name) ?? "").includes(mark);
    if (!lost && !forged) continue;
    const what = lost
      ? "lose the secret that shows as"
      : "hold, in the place of a secret, the text";
    throw new CtxError("edit_refused", `${path} would ${what} ${mark}`, {
      hint: "use workspace.patch on the text beside it, and leave the secret to a person",
    });
  }
}

function outcomeOf({ path, before, after }: FileEdit): string {
  if (before?.sha256 === after.sha256) return `${path} already has this text; its line ends stay`;
  return `${before ? "changed" : "created"} ${path} (${after.bytes.length} bytes)`;
}

/** The tools that change files. The Worker that can write starts at the first approved call. */
export const editBackend: BackendFactory = (tool, site) => {
  const { redact } = site;
  const reader = sandboxFor(site, tool.workerGrants?.filter(({ kind }) => kind === "read"));
  const writer = sandboxFor(site, tool.workerGrants);
  const currentFence = () => fenceOf(tool, site, protectedPaths(site));
  /** The edit behind the last preview, which the call that follows applies as it is. */
  let previewed: { key: string; edit: FileEdit } | undefined;

  async function plan(args: JsonObject, signal: AbortSignal): Promise<PlannedEdit> {
    const fence = currentFence();
    const alphabet = await alphabetFor(String(args.content ?? args.new_text), fence.encoding);
    const planned = await reader.call("planEdit", { fence, args, alphabet } as EditCall, signal);
    checkSecrets(planned, redact);
    return planned;
  }

  return {
    async preview(given, signal) {
      // A fixed secret is still a reference here, and is shown as one.
      const args = Object.fromEntries(
        Object.entries(given).map((
          [key, value],
        ) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
      );
      const { edit, shown } = await plan(args, signal);
      previewed = { key: canonicalJson(args), edit };
      const diff = await reader.call("unifiedDiff", {
        from: edit.before ? `a/${edit.path}` : "/dev/null",
        to: `b/${edit.path}`,
        // Hidden first, since the signs of a diff would break up a secret of several lines.
        before: redact(shown.before),
        after: redact(shown.after),
      }, signal);
      return { diff, basis: edit.basis };
    },
    async call(args, { signal, approved }) {
      const ready = previewed?.key === canonicalJson(args) ? previewed.edit : undefined;
      previewed = undefined;
      let edit = ready ?? (await plan(args, signal)).edit;
      const basis = approved?.basis ?? edit.basis;
      for (let attempt = 1; edit.basis === basis && attempt <= MAX_ATTEMPTS; attempt++) {
        const applied = await writer.call("applyEdit", { fence: currentFence(), edit }, signal);
        if (applied) return outcomeOf(edit);
        // The file has changed. If that was in other lines, the approval still covers the call.
        await sleep(Math.random() * Math.min(attempt, 20), signal);
        ({ edit } = await plan(args, signal));
      }
      throw new CtxError("file_changed", `${edit.path} changed meanwhile, so nothing was written`, {
        hint: "read it again",
      });
    },
  };
};
