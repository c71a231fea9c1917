// What a batch checks against its agent before it spends anything.
import { OFFLINE_PROVIDERS } from "../config/providers.ts";
import { suggest } from "../base/suggest.ts";
import { DELEGATE } from "../core/plan.ts";
import { allTools, type Plan } from "../resolve/plan.ts";
import type { CaseRules } from "./cases.ts";
import { usageError } from "./options.ts";

export function requirePrices(plan: Plan): void {
  for (const { model: { price, provider, alias } } of plan.agents.values()) {
    if (price || OFFLINE_PROVIDERS.includes(provider)) continue;
    throw usageError(
      `the cap on the cost cannot be enforced: the model "${alias}" has no price`,
      `add price = { input = …, output = … } to [models.${alias}]`,
    );
  }
}

/** A misspelt tool would always fail as `called`, and never as `not_called`. */
export function toolRule(plan: Plan, elsewhere: Iterable<string>): CaseRules["check"] {
  const own = new Set(allTools(plan).map(({ name }) => name));
  const known = new Set([...own, ...elsewhere, DELEGATE]);
  return ({ expect: { called = [], not_called = [] } }, fault) => {
    const unknown = [
      ...called.filter((tool) => !own.has(tool)),
      ...not_called.filter((tool) => !known.has(tool)),
    ];
    for (const tool of unknown) {
      fault(`${plan.root.name} has no tool "${tool}"`, suggest(tool, own, "Its tools"));
    }
  };
}
