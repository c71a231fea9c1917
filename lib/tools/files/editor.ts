// What the tools that change files share: from planned edits to a proposal, and settling one.
import { sleep } from "../../base/async.ts";
import { optionalEnv } from "../../base/env.ts";
import { CtxError } from "../../base/errors.ts";
import { sha256Hex } from "../../base/hash.ts";
import type { Redact } from "../../base/secrets.ts";
import { SYMLINK } from "../../core/changes.ts";
import type { FileChange } from "../../core/events.ts";
import {
  type Backend,
  type BackendSite,
  type CallContext,
  OutcomeUnknown,
  Outdated,
  type Proposal,
  type ToolResult,
} from "../backend.ts";
import { sandboxFor } from "../builtin_worker.ts";
import type { BoundTool } from "../implementation.ts";
import { shownPath, someOf } from "../output.ts";
import { type PlannedEdit, type Step, stepOf } from "./edit.ts";
import type { Fence } from "./fence.ts";
import { fenceOf } from "./fence_of.ts";
import { IgnoredFiles } from "./ignored.ts";
import { currentProtectedPaths } from "./protected_paths.ts";

/** How long an edit of several files may go on after an interrupt, so that it is not left halfway. */
const GRACE_MS = 2000;

/** The model sees a mark in a secret's place, so it can neither keep the secret nor mean to drop it. */
function checkSecrets({ edit: { path }, shown }: PlannedEdit, redact: Redact): void {
  const { before = "", after = "" } = shown ?? {};
  const [shownBefore, shownAfter] = [redact(before), redact(after)];
  const marks = [shownBefore, after].flatMap((text) => [...text.matchAll(/\[redacted:(\w+)\]/g)]);
  for (const [mark, name] of new Map(marks.map(([mark, name]) => [mark, name!]))) {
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

const headOf = (from: string, to = from) =>
  `diff --git ${shownPath(`a/${from}`)} ${shownPath(`b/${to}`)}\n`;

/** In git's words, what happens to the files that have no text to show. */
function withoutText(planned: readonly PlannedEdit[]): string {
  const moves = new Map(planned.map(({ edit }) => [edit.source, edit.path]));
  return planned.filter(({ edit, shown }) => !shown && !edit.after).map(({ edit }) => {
    const { path, target, before } = edit;
    const to = moves.get(target);
    const what = to
      ? `rename from ${shownPath(path)}\nrename to ${shownPath(to)}`
      : `deleted ${before!.mode === SYMLINK ? "symlink" : "binary file"}`;
    return `${headOf(path, to)}${what}\n`;
  }).join("");
}

/** Runs `act` with a signal that aborts a moment after `signal` does. */
async function withGrace<T>(signal: AbortSignal, act: (signal: AbortSignal) => Promise<T>) {
  signal.throwIfAborted();
  const late = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const start = () => timer = setTimeout(() => late.abort(signal.reason), GRACE_MS);
  signal.addEventListener("abort", start);
  try {
    return await act(late.signal);
  } finally {
    signal.removeEventListener("abort", start);
    clearTimeout(timer);
  }
}

/** What a call does, once a Worker has worked it out. */
interface Work {
  fence: Fence;
  planned: PlannedEdit[];
  /** A folder that goes as a whole. */
  folder?: string;
  /** What the model is told afterwards. */
  outcome(): ToolResult | string;
}

/** The Worker that can write starts at the first approved call. */
export function editorOf(tool: BoundTool, site: BackendSite) {
  const { redact } = site;
  const reader = sandboxFor(site, tool.workerGrants?.filter(({ kind }) => kind === "read"));
  const writer = sandboxFor(site, tool.workerGrants);
  const [plain, readOnly] = [fenceOf(tool.scope!, site), currentProtectedPaths(site)];
  const currentFence = (): Fence => ({ ...plain, readOnly: readOnly() });

  async function apply(call: { fence: Fence; steps: Step[]; folder?: string }, stop: AbortSignal) {
    const act = (signal: AbortSignal) => writer.call("applyEdit", call, signal);
    try {
      return await (call.steps.length > 1 ? withGrace(stop, act) : act(stop));
    } catch (error) {
      const isPartial = error instanceof CtxError && error.code === "partly_done";
      throw isPartial ? new OutcomeUnknown(error.message) : error;
    }
  }

  function proposalOf({ fence, planned, folder, outcome }: Work, signal: AbortSignal): Proposal {
    for (const each of planned) checkSecrets(each, redact);
    const edits = planned.map(({ edit }) => edit);
    const bases = planned.map(({ basis }) => basis);
    return {
      basis: bases.length > 1 ? sha256Hex(bases.join()) : bases[0],
      edits,
      async diff() {
        const sides = planned.flatMap(({ edit: { path, before, after }, shown }) =>
          !shown ? [] : {
            head: planned.length > 1 || !after ? headOf(path) : "",
            from: before ? shownPath(`a/${path}`) : "/dev/null",
            to: after ? shownPath(`b/${path}`) : "/dev/null",
            line: shown.line,
            // Hidden first, since the signs of a diff would break up a secret of several lines.
            before: redact(shown.before),
            after: redact(shown.after),
          }
        );
        return withoutText(planned) + await reader.call("unifiedDiff", sides, signal);
      },
      async carryOut() {
        if (await apply({ fence, steps: edits.map(stepOf), folder }, signal)) return outcome();
        // A random wait keeps two runs that edit the same file from colliding again.
        await sleep(Math.random() * 10, signal);
        throw new Outdated(edits.length > 1 ? "one of the files" : edits[0]!.path);
      },
    };
  }

  /** A call that was killed between two of its files is finished, as it was approved. */
  async function settle(changes: FileChange[], { signal, storedBytes }: CallContext) {
    const fence = currentFence();
    const steps = await writer.call("stepsLeft", { fence, changes }, signal);
    if (!steps) return;
    const real = changes.filter(({ before, after }) => before !== after);
    if (steps.length && steps.length === real.length) return "not-done";
    const going = steps.filter(({ after }) => !after);
    for (const step of steps.filter(({ after }) => after)) {
      const at = going.findIndex(({ before }) => before === step.after);
      step.source = at >= 0
        ? going.splice(at, 1)[0]!.target
        : { from: 0, to: Infinity, bytes: await storedBytes(step.after!) };
    }
    if (steps.length && !await apply({ fence, steps }, signal)) return;
    const verbOf = ({ before, after }: FileChange) =>
      !after ? "deleted" : before ? "changed" : "created";
    const done = [...Map.groupBy(changes, verbOf)]
      .map(([verb, own]) => `${verb} ${someOf(own.map(({ path }) => path), 50)}`);
    return { done: done.join("\n") };
  }

  const ignored = new IgnoredFiles(site.workspace, plain);
  return {
    reader,
    ignored,
    backend: <Args>(
      work: (args: Args, fence: Fence, signal: AbortSignal) => Promise<Omit<Work, "fence">>,
    ): Backend<Args> => ({
      async propose(args, { signal }) {
        const fence = currentFence();
        const worked = await work(args, fence, signal);
        await ignored.refuseUncovering(worked.planned.map(({ edit }) => edit));
        return proposalOf({ fence, ...worked }, signal);
      },
      settle,
    }),
  };
}
