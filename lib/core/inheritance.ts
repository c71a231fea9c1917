// What a follow-up takes over from the run that it goes on from. It stores only a pointer, so this
// is worked out from the earlier runs' events whenever it is needed.
import { CtxError } from "../base/errors.ts";
import { denialOf } from "./approval.ts";
import { closeTurnIfDone } from "./conversation.ts";
import type { Continues, EventOf, RunEvent } from "./events.ts";
import { fold } from "./fold.ts";
import { finished } from "./result.ts";
import { passagesShown } from "./shown.ts";
import {
  type CallState,
  type Effect,
  type Inheritance,
  openCalls,
  type RunState,
} from "./state.ts";
import { sizeOf } from "./tokens.ts";

const NOT_RUN = "this call did not run: the conversation went on without it";
const RAN_LATER = "the conversation went on without this call's result. It was started, so check " +
  "what it did before you repeat it";

/** The pointer to `earlier` as it was after the event `sequence`. */
export function pointerTo(earlier: RunState, sequence: number): Continues {
  const then = fold(earlier.id, earlier.events.slice(0, sequence));
  const mayHaveActed = ({ id }: CallState) =>
    earlier.children.has(id) || earlier.calls.get(id)!.started?.repeatable === false;
  const started = openCalls(then).filter(mayHaveActed).map(({ id }) => id);
  return { run: earlier.id, sequence, ...started.length && { started } };
}

/** Ends a run's conversation where it stands, so that a user's message can follow. */
function handedOver(state: RunState, { started = [] }: Continues): Omit<Inheritance, "effects"> {
  for (const call of openCalls(state)) {
    const denial = denialOf(state, call.id);
    const result = started.includes(call.id)
      ? finished(call.id, "unknown", RAN_LATER)
      : finished(call.id, denial ? "denied" : "error", denial ?? NOT_RUN);
    call.result = { ...result, at: state.events.at(-1)!.at };
  }
  if (state.turn) closeTurnIfDone(state);
  const { messages, start, rewrittenBefore, summarizedTurns, measured } = state;
  const last = messages.at(-1);
  // Providers refuse a message with nothing in it.
  const isEmpty = last?.role === "assistant" && !last.text;
  const bytes = state.bytes - (isEmpty ? sizeOf(messages.pop()!) : 0);
  const shown = passagesShown(state);
  const calls = state.earlierCalls;
  for (const call of state.calls.values()) calls.set(call.id, call);
  return { messages, bytes, calls, shown, start, rewrittenBefore, summarizedTurns, measured };
}

/** The calls with effects in one run, whole. `unseen` ones ran after a fork, which has no result. */
function effectsIn(events: readonly RunEvent[], unseen: readonly string[] = []): Effect[] {
  const takesFilesBack = events[0]?.type === "run_started" && events[0].staged;
  const started = new Map<string, EventOf<"tool_started">>();
  return events.flatMap((event): Effect[] => {
    if (event.type === "tool_started" && !event.repeatable) started.set(event.call_id, event);
    if (event.type !== "tool_finished" && event.type !== "tool_reconciled") return [];
    const call = started.get(event.call_id);
    const outcome = event.type === "tool_finished" ? event.status : event.outcome;
    const isUnseen = unseen.includes(event.call_id) && !(takesFilesBack && call?.contained);
    const known = outcome !== "unknown" && !isUnseen;
    return call && outcome !== "error" && outcome !== "not-done" ? [{ call, known }] : [];
  });
}

/** The pointer in a run's events, if it is a follow-up. */
export function continuesOf([start]: readonly RunEvent[]): Continues | undefined {
  return start?.type === "run_started" ? start.continues : undefined;
}

export function isSamePoint(a: Continues, b: Continues | undefined): boolean {
  return a.run === b?.run && a.sequence === b.sequence && `${a.started}` === `${b.started}`;
}

function parentOf([start]: readonly RunEvent[]): string | undefined {
  return start?.type === "run_started" ? start.parent_id : undefined;
}

/**
 * The conversation at `pointer`. `runs` has the events of every run on the way there, by id: from the
 * first, or from the one that inherited `known`.
 */
export function inheritance(
  pointer: Continues,
  runs: ReadonlyMap<string, readonly RunEvent[]>,
  known?: { pointer: Continues; inherited: Inheritance },
): Inheritance {
  const chain: [Continues, RunEvent[]][] = [];
  for (let at: Continues | undefined = pointer; at && !isSamePoint(at, known?.pointer);) {
    const events: RunEvent[] | undefined = runs.get(at.run)?.slice(0, at.sequence);
    if (!events || chain.length === runs.size) {
      throw new CtxError("damaged_run", `the earlier run ${at.run} is missing`);
    }
    chain.push([at, events]);
    at = continuesOf(events);
  }
  const children = Map.groupBy(runs.keys(), (id) => parentOf(runs.get(id)!));
  const below = (id: string): string[] =>
    children.get(id)?.flatMap((it) => [it, ...below(it)]) ?? [];
  const effects = [...known?.inherited.effects ?? []];
  return chain.reduceRight<Inheritance | undefined>((inherited, [at, events], place) => {
    const own = [at.run, ...below(at.run)]
      .flatMap((id) => effectsIn(runs.get(id)!, id === at.run ? at.started : []));
    for (const effect of own.sort((a, b) => Number(b.known) - Number(a.known))) {
      effects.push(effect);
    }
    const state = fold(at.run, events, undefined, inherited);
    return { ...handedOver(state, at), effects, isSpare: place > 0 };
  }, known?.inherited)!;
}
