// The spans of one run's own events.
import type { Json, JsonObject } from "../base/json.ts";
import { shellLine } from "../base/shell.ts";
import { count, oneLine } from "../base/text.ts";
import type { CallResult, EventOf, RunEvent } from "./events.ts";
import { saidBy } from "./result.ts";
import type { CallState, RunState } from "./state.ts";

export type SpanStatus =
  | "running"
  | "waiting"
  | "ok"
  | "approved"
  | "denied"
  | "error"
  | "unknown"
  | "stopped";

/** One step of a run. */
export interface Span {
  kind: "model" | "tool" | "agent" | "approval" | "pause" | "note";
  /** How many children down it is. A child's spans follow its `agent` span. */
  depth: number;
  title: string;
  /** On one line. */
  summary: string;
  /** All of what it first had to say. */
  text: string;
  status: SpanStatus;
  /** Unix milliseconds. */
  start: number;
  /** Null while it goes on. */
  end: number | null;
  tokens?: number;
  cost?: number;
  run: RunState;
  began: RunEvent;
  /** The event that holds its outcome, if it has one. */
  ended?: RunEvent;
  child?: RunState;
}

/** What the events of the whole tree say about when it stopped and went on. */
export interface TreeTimes {
  live: boolean;
  /** When the tree was last known to work before `time`: all that is known of a killed run's end. */
  lastBefore(time: number): number;
  /** When the process that resumed a run at `time` took over the tree. */
  takenOver(time: number): number;
}

export const SUMMARY_WIDTH = 140;

/** A kill writes nothing, so only the last event before it and the first one after it are known. */
const STOPPED = "ctx stopped at some point in this time";

/** A call's file comes first, and a program reads as it would be typed. */
function argumentsText({ path, argv, ...rest }: JsonObject): string {
  const shown = (value: Json) => typeof value === "string" ? value : JSON.stringify(value);
  const program = Array.isArray(argv) ? shellLine(argv.map(shown)) : argv;
  return [
    ...[path, program].flatMap((value) => value === undefined ? [] : shown(value)),
    ...Object.entries(rest).map(([name, value]) =>
      typeof value === "string" || typeof value === "object"
        ? oneLine(shown(value), 60)
        : `${name} ${value}`
    ),
  ].join(" · ");
}

/** The files that a call turned out to be about, where its arguments hold an id or a list of edits. */
function filesText({ details = {}, touched = [] }: CallResult, call?: CallState) {
  const given = call?.started?.arguments ?? {};
  if ("id" in given && typeof details.path === "string") return details.path;
  if ("edits" in given && touched.length) return touched.map(({ path }) => path).join(", ");
}

function responseText({ calls, text, stop }: EventOf<"model_responded">): string {
  return text || (calls.length ? `calls ${calls.map(({ name }) => name).join(", ")}` : stop);
}

/** The spans in the order that they began. */
export function ownSpans(run: RunState, depth: number, times: TreeTimes): Span[] {
  const all: Span[] = [];
  /** What is in progress, by `model`, `pause`, `work ID` or `approval ID`. */
  const open = new Map<string, Span>();
  let turns = 0;

  const begin = (key: string, began: RunEvent, kind: Span["kind"], title: string, text = "") => {
    const start = Date.parse(began.at);
    end(key, start, "stopped");
    const status = kind === "approval" || kind === "pause" ? "waiting" : "running";
    const words = { title: oneLine(title, SUMMARY_WIDTH), summary: oneLine(text, SUMMARY_WIDTH) };
    all.push({ kind, depth, ...words, text, status, start, end: null, run, began });
    open.set(key, all.at(-1)!);
    return all.at(-1)!;
  };
  const end = (key: string, time: number, status: SpanStatus, more: Partial<Span> = {}) => {
    const span = open.get(key);
    open.delete(key);
    if (span) Object.assign(span, { status, end: Math.max(time, span.start) }, more);
  };
  const note = (event: RunEvent, title: string, text: string, status: SpanStatus = "ok") =>
    end("note", begin("note", event, "note", title, text).start, status);
  /** Ends the work in progress; with `waits`, also all that was waited for. */
  const stop = (time: number, waits = false) => {
    for (const [key, { kind, began }] of open) {
      if (!waits && (kind === "approval" || kind === "pause")) continue;
      const mayHaveActed = began.type === "tool_started" && !began.repeatable;
      end(key, time, kind === "pause" ? "ok" : mayHaveActed ? "unknown" : "stopped");
    }
  };
  const pause = (event: RunEvent, since: number, title: string, why: string) => {
    stop(since);
    // A child pauses with its parent, whose span stands for both.
    if (!open.has("pause") && depth === 0) begin("pause", event, "pause", title, why).start = since;
  };

  for (const event of run.events) {
    const at = Date.parse(event.at);
    const outcome = (text?: string) => ({
      ended: event,
      ...text !== undefined && { summary: oneLine(text, SUMMARY_WIDTH) },
    });
    switch (event.type) {
      case "run_started":
      case "run_completed":
        break;
      case "model_requested":
        begin("model", event, "model", `Turn ${turns + 1}`);
        break;
      case "model_responded":
        if (!open.has("model")) begin("model", event, "model", `Turn ${turns + 1}`);
        turns++;
        end("model", at, event.stop === "end" ? "ok" : "error", {
          ...outcome(responseText(event)),
          tokens: event.usage.input_tokens + event.usage.output_tokens,
          cost: event.cost_usd,
        });
        break;
      case "approval_requested":
        begin(`approval ${event.call_id}`, event, "approval", "Approval", event.tool);
        break;
      case "approval_decided": {
        const key = `approval ${event.call_id}`;
        const scope = event.always ? `, always for this ${event.always}` : "";
        const why = event.reason ? `: ${event.reason}` : "";
        const said = `by ${event.by} (${event.via}${scope}): ${open.get(key)?.summary}${why}`;
        end(key, at, event.approved ? "approved" : "denied", outcome(said));
        break;
      }
      case "preparation_started":
        begin(`work ${event.call_id}`, event, "tool", event.call_id);
        break;
      case "preparation_finished":
        end(`work ${event.call_id}`, at, "ok", outcome());
        break;
      case "tool_started":
        begin(`work ${event.call_id}`, event, "tool", event.tool, argumentsText(event.arguments));
        break;
      case "tool_finished": {
        const key = `work ${event.call_id}`;
        // A call can end without running: refused, denied, or left uncertain by a run that ends.
        if (!open.has(key)) begin(key, event, "tool", run.calls.get(event.call_id)!.name);
        end(`approval ${event.call_id}`, at, "stopped");
        end(
          key,
          at,
          event.status,
          outcome(
            event.status === "ok" ? filesText(event, run.calls.get(event.call_id)) : saidBy(event),
          ),
        );
        break;
      }
      case "files_changed":
        note(event, "Left behind", event.touched.map(({ path }) => path).join(", ") || "Nothing");
        break;
      case "tool_withdrawn":
        end(`work ${event.call_id}`, at, "stopped");
        note(event, "Not done", event.why);
        break;
      case "tool_reconciled":
        pause(event, times.lastBefore(at), "Stopped", STOPPED);
        note(
          event,
          "Reconciled",
          `${event.outcome}, says ${event.by}${event.note ? `: ${event.note}` : ""}`,
        );
        break;
      case "context_compacted":
        end("model", at, "stopped");
        note(
          event,
          "Compacted",
          event.call_ids.length
            ? `shortened ${count(event.call_ids.length, "old result")}`
            : "the request was too long for the model",
        );
        break;
      case "context_summarized":
        end("model", at, "ok", {
          ...outcome(event.text),
          title: "Summary",
          tokens: event.usage.input_tokens + event.usage.output_tokens,
          cost: event.cost_usd,
        });
        break;
      case "budget_warned":
        note(event, "Budget warning", `${event.budget}: ${event.text}`);
        break;
      case "output_rejected":
        note(event, "Answer rejected", event.feedback, "error");
        break;
      case "output_continued":
        note(event, "Answer continued", "it was cut off at the output limit");
        break;
      case "run_paused": {
        // Only a later process finds that a call is uncertain; the work ended with the earlier one.
        const since = event.status === "needs_reconciliation" ? times.lastBefore(at) : at;
        pause(event, since, "Paused", event.status.replaceAll("_", " "));
        break;
      }
      case "run_resumed":
        pause(event, times.lastBefore(times.takenOver(at)), "Stopped", STOPPED);
        end("pause", at, "ok");
        break;
      case "run_failed":
        end("model", at, "error");
        stop(at, !event.resumable);
        note(event, "Failed", event.message, "error");
        break;
      case "run_cancelled":
        stop(at, true);
        note(event, "Cancelled", `by ${event.by}`, "stopped");
        break;
      default:
        event satisfies never;
    }
  }
  if (!times.live) stop(times.lastBefore(Infinity));
  return all;
}
