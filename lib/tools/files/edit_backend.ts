import { sleep } from "../../base/async.ts";
import { optionalEnv } from "../../base/env.ts";
import { CtxError } from "../../base/errors.ts";
import type { Redact } from "../../base/secrets.ts";
import { type Backend, type BackendSite, Outdated } from "../backend.ts";
import type { BoundTool } from "../implementation.ts";
import { alphabetFor } from "./alphabet.ts";
import type { Edit } from "./edit.ts";
import { fenceOf } from "./fence_of.ts";
import { IgnoredFiles } from "./ignored.ts";
import type { EditCall, PlannedEdit } from "./plan_edit.ts";
import { currentProtectedPaths } from "./protected_paths.ts";
import { sandboxFor } from "../builtin_worker.ts";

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

function outcomeOf({ path, before, after }: Edit): string {
  if (before?.hash === after.hash) return `${path} already has this text; its line ends stay`;
  return `${before ? "changed" : "created"} ${path} (${after.bytes.length} bytes)`;
}

/** The tools that change files. The Worker that can write starts at the first approved call. */
export function editBackend(tool: BoundTool, site: BackendSite): Backend<EditCall["args"]> {
  const { redact } = site;
  const reader = sandboxFor(site, tool.workerGrants?.filter(({ kind }) => kind === "read"));
  const writer = sandboxFor(site, tool.workerGrants);
  const [plain, readOnly] = [fenceOf(tool.scope!, site), currentProtectedPaths(site)];
  const currentFence = () => ({ ...plain, readOnly: readOnly() });
  const ignored = new IgnoredFiles(site.workspace, plain);
  return {
    async propose(args, { signal }) {
      const fence = currentFence();
      // A patch that fits or fails tells what the file holds. A whole new text does not.
      if (!("content" in args)) ignored.refuse(args.path, "write");
      const alphabet = await alphabetFor(
        "content" in args ? args.content : args.new_text,
        fence.encoding,
      );
      const planned = await reader.call("planEdit", { fence, args, alphabet }, signal);
      checkSecrets(planned, redact);
      const { edit, shown } = planned;
      return {
        basis: edit.basis,
        edits: [edit],
        diff: () =>
          reader.call("unifiedDiff", {
            from: edit.before ? `a/${edit.path}` : "/dev/null",
            to: `b/${edit.path}`,
            // Hidden first, since the signs of a diff would break up a secret of several lines.
            before: redact(shown.before),
            after: redact(shown.after),
          }, signal),
        async carryOut() {
          if (await writer.call("applyEdit", { fence, edit }, signal)) return outcomeOf(edit);
          // So that two runs that keep meeting in one file fall out of step.
          await sleep(Math.random() * 10, signal);
          throw new Outdated(edit.path);
        },
      };
    },
    async settle([edit], { signal }) {
      if (!edit) return;
      const side = await writer.call("settleEdit", { fence: currentFence(), edit }, signal);
      if (side === "after") return { done: `${edit.before ? "changed" : "created"} ${edit.path}` };
      return side === "before" ? "not-done" : undefined;
    },
  };
}
