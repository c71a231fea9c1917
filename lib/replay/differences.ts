// What counts as a difference between a record and its replay.
import { canonicalJson, type Json, without } from "../base/json.ts";
import type { EventOf } from "../core/events.ts";
import { type Identity, identityChanges } from "../resolve/identity.ts";
import { unifiedDiff } from "../tools/files/unified_diff.ts";

/** The first place where today's plan and workspace part from the record. */
export interface Difference {
  /** `plan`: a prompt, schema or authority. `result`: of a call. `outcome`: how a run ended. */
  kind: "plan" | "result" | "outcome";
  description: string;
  /** A unified diff from the record to today. */
  diff: string;
}

function linesOf(value: Json | undefined): string {
  if (value === undefined) return "";
  if (typeof value === "string") return `${value}\n`;
  return `${JSON.stringify(JSON.parse(canonicalJson(value)), null, 2)}\n`;
}

/** The difference between two values, if they differ. */
export function differenceOf(
  kind: Difference["kind"],
  description: string,
  recorded: Json | undefined,
  today: Json | undefined,
): Difference | undefined {
  const [before, after] = [linesOf(recorded), linesOf(today)];
  if (before === after) return;
  return { kind, description, diff: unifiedDiff({ from: "recorded", to: "today", before, after }) };
}

/** No model is asked, and a budget matters only if it runs out. */
function replayable({ agents, tools }: Identity): Identity {
  const parts = Object.entries(agents).map(([name, all]) => [
    name,
    without(all, ["model", "budgets"]),
  ]);
  return { workspace: "", agents: Object.fromEntries(parts), tools };
}

export function planDifference(recorded: Identity, today: Identity): Difference | undefined {
  return identityChanges(replayable(recorded), replayable(today)).values()
    .map(({ description, before, after }) => differenceOf("plan", description, before, after))
    .find(Boolean);
}

type Start = EventOf<"run_started">;

/** Which of the files and skills in a run's prompt are not what they were. */
export function instructionsDifference(recorded: Start, today: Start): Difference | undefined {
  const listOf = ({ instructions }: Start) =>
    instructions?.shown.map(({ path, digest }) => `${path} ${digest}`).join("\n");
  const description = `agent ${today.agent}: the project's files or skills in its prompt changed`;
  return differenceOf("plan", description, listOf(recorded), listOf(today));
}

/** A result, as far as replay compares it. */
type Result = { status: string; output: string };

export function resultDifference(
  description: string,
  recorded: Result,
  today: Result,
): Difference | undefined {
  return differenceOf("result", description, recorded.output, today.output) ??
    differenceOf("result", description, recorded.status, today.status);
}
