// Claude's models differ in how they are told to think, and in how much they can write. A model's
// name gives the first guess, and its server corrects a wrong one (remote/adjustments.ts).
import type { OutputConfig, ThinkingConfigParam } from "@anthropic-ai/sdk/resources/messages";

/** A form of `thinking`. `least` is for a model that always thinks, and `default` sends nothing. */
export type Mode = ThinkingConfigParam["type"] | "least" | "default";

/** The API's lowest thinking budget. */
const LEAST_BUDGET = 1024;
const BUDGETS: Readonly<Record<string, number>> = {
  minimal: LEAST_BUDGET,
  low: 4000,
  medium: 10_000,
  high: 20_000,
};

/** A Claude model's line and version, also within a gateway's longer name for it. */
function claude(model: string): { line: string; version: number } | undefined {
  const [, line, major, minor = 0] = /claude-([a-z]+)-(\d+)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return line ? { line, version: Number(`${major}.${minor}`) } : undefined;
}

/** The most that a model can write in one response, thinking included. */
export function outputLimit(model: string): number {
  const known = claude(model);
  if (!known) return 16_384;
  return known.version < 4.6 ? 64_000 : 128_000;
}

/** The forms that can ask for this effort, the likeliest first. */
export function thinkingModes(model: string, effort: string | undefined): Mode[] {
  const { line = "", version = 5 } = claude(model) ?? {};
  if (effort === undefined) return ["default"];
  if (effort !== "none") return version < 4.6 ? ["enabled", "adaptive"] : ["adaptive", "enabled"];
  if (line === "sonnet" && version >= 5.5) return ["between_tools", "disabled", "least"];
  const alwaysThinks = /fable|mythos/.test(line) || (line === "opus" && version >= 5.5);
  return alwaysThinks ? ["least"] : ["disabled", "between_tools", "least"];
}

/** What a request says for a mode, within its output limit. */
export function thinkingParameters(
  mode: Mode,
  asked = "",
  limit: number,
): { thinking?: ThinkingConfigParam; effort?: OutputConfig["effort"] } {
  switch (mode) {
    case "default":
      return {};
    case "least":
      return { effort: "low" };
    case "adaptive":
      return {
        thinking: { type: mode },
        effort: (asked === "minimal" ? "low" : asked) as OutputConfig["effort"],
      };
    case "enabled": {
      // Half of the limit is kept for the answer.
      const budget_tokens = Math.min(BUDGETS[asked] ?? Infinity, Math.floor(limit / 2));
      return budget_tokens < LEAST_BUDGET ? {} : { thinking: { type: mode, budget_tokens } };
    }
    default:
      return { thinking: { type: mode } };
  }
}
