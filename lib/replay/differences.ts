// What counts as a difference between a record and its replay.
import { canonicalJson, isObject, type Json, type JsonObject, without } from "../base/json.ts";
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

/** What every checkout of the same files has its own of. */
const PER_CHECKOUT = ["created_at", "updated_at", "source_url"];

function parsed(output: string): JsonObject | undefined {
  try {
    const value = JSON.parse(output);
    return isObject(value) ? value : undefined;
  } catch {
    // Plain text, or JSON that was cut.
  }
}

/** A search result that was cut is no longer JSON, so its fields are found by their spelling. */
const PER_CHECKOUT_FIELD = new RegExp(`"(${PER_CHECKOUT.join("|")})":"[^"]*",?`, "g");
const CUT = /\n\[cut: truncated at \d+ bytes\]$/;

/** Two texts that were cut at a bound, which a longer path moves, up to where both reach. */
function cutAlike(a: string, b: string): [string, string] {
  if (!CUT.test(a) || !CUT.test(b)) return [a, b];
  const end = Math.min(a.search(CUT), b.search(CUT));
  return [a.slice(0, end), b.slice(0, end)];
}

function retrieved(output: string): string {
  const value = parsed(output);
  if (!value) return output.replace(PER_CHECKOUT_FIELD, "").replace(/"[^"]*(?=\n\[cut)/, "");
  const { body = "", results, ...rest } = value;
  const heads = (Array.isArray(results) ? results : [rest]).filter(isObject);
  return heads.map((head) => linesOf(without(head, PER_CHECKOUT))).join("") + body;
}

/** A result, as far as replay compares it. */
type Result = { status: string; output: string };

export function resultDifference(
  description: string,
  implementation: string | undefined,
  recorded: Result,
  today: Result,
): Difference | undefined {
  if (recorded.output === today.output) {
    return differenceOf("result", description, recorded.status, today.status);
  }
  const [before, after] = implementation?.startsWith("builtin.retrieval.")
    ? cutAlike(retrieved(recorded.output), retrieved(today.output))
    : [recorded.output, today.output];
  return differenceOf("result", description, before, after);
}
