// What a run did that no undo can take back.
import { isObject, type JsonObject } from "../base/json.ts";
import { bindingIn } from "../core/listed_as.ts";
import { DELEGATE } from "../core/plan.ts";
import { type CallState, isStaged, type RunState, subtree } from "../core/state.ts";
import type { Identity } from "../resolve/identity.ts";

/** A call whose effect is not among the recorded changes, or not all of it. */
export interface LastingEffect {
  run_id: string;
  call_id: string;
  tool: string;
  arguments: JsonObject;
  why: string;
}

function whyLasting(state: RunState, call: CallState, plan: Identity): string | undefined {
  const { started, result, leftBehind, name } = call;
  if (!started || started.repeatable || name === DELEGATE) return;
  // Both sides of an edit are recorded before it starts.
  if (!result && started.intends) return;
  const cutShort = leftBehind &&
    state.events.findLast((it) =>
      it.type === "files_changed" && it.call_id === call.id && it.unrecorded
    );
  const { touched, unrecorded } = cutShort?.type === "files_changed" ? cutShort : result ?? {};
  if (unrecorded) {
    return `${touched?.length ? "some of " : ""}its changes were not recorded, as ${unrecorded}`;
  }
  if (started.contained) {
    const isKnown = isStaged(state) || result?.touched || leftBehind || result?.status === "error";
    return isKnown ? undefined : "it was cut short before its changes were recorded";
  }
  const id = bindingIn(plan, state.start.agent, name)?.implementation;
  if (/^builtin\.workspace\.(patch|write|delete|move)$/.test(String(isObject(id) ? id.id : id))) {
    return result?.touched || result?.status === "error"
      ? undefined
      : "an older ctx made this edit, and kept no copy of the file";
  }
  return "it could act outside the workspace's files";
}

/** Whether a sandboxed program ran in the workspace itself, where its ignored writes are not recorded. */
export function mayHaveWrittenIgnored(run: RunState): boolean {
  return !isStaged(run) &&
    subtree(run).some(({ calls }) => calls.values().some(({ started }) => started?.contained));
}

/** Those of a run and of its children. */
export function lastingEffects(run: RunState, plan: Identity): LastingEffect[] {
  return subtree(run).flatMap((state) =>
    [...state.calls.values()].flatMap((call) => {
      const why = whyLasting(state, call, plan);
      if (!why) return [];
      const { call_id, tool, arguments: args } = call.started!;
      return [{ run_id: state.id, call_id, tool, arguments: args, why }];
    })
  );
}
