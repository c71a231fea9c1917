// The first half of every call's lifecycle: the binding, the arguments and the authority.
import { messageOf } from "../base/errors.ts";
import { isObject, type Json, type JsonObject, parseJson } from "../base/json.ts";
import { suggest } from "../base/suggest.ts";
import { oneLine } from "../base/text.ts";
import type { Capability } from "../config/capabilities.ts";
import type { Authority } from "./authority.ts";
import { coerced } from "./coerce.ts";
import type { RequestedCall } from "./events.ts";
import type { Tool } from "./plan.ts";

/** A call that may go on to its approval, if it needs one, and then run. */
export interface Admitted {
  id: string;
  tool: Tool;
  /** The effective arguments, with secrets as references. */
  args: JsonObject;
  needs: Capability[];
  needsApproval: Capability[];
}

/** A call that ends here, and why. */
export interface Refused {
  status: "error" | "denied";
  why: string;
}

/** The arguments in the model's text, or what is wrong with them. */
function argumentsOf(text: string, tool: Tool): JsonObject | string {
  let given: Json;
  try {
    given = parseJson(text.trim() || "{}", "the text of the arguments");
  } catch (error) {
    return messageOf(error);
  }
  if (!isObject(given)) return "invalid arguments: they must be a JSON object";
  if (tool.faultsOf(given).length === 0) return given;
  const meant = coerced(given, tool.spec.parameters);
  const faults = tool.faultsOf(meant);
  return faults.length ? `invalid arguments: ${oneLine(faults.join("; "), 2000)}` : meant;
}

export function admit(
  { id, name, fault, arguments: text }: RequestedCall,
  tools: ReadonlyMap<string, Tool>,
  authority: Authority,
): Admitted | Refused {
  if (fault) return { status: "error", why: fault };
  const tool = tools.get(name);
  if (!tool) {
    const why = `unknown tool "${oneLine(name, 100)}"; ${suggest(name, tools.keys(), "Tools")}`;
    return { status: "error", why };
  }
  const given = argumentsOf(text, tool);
  if (typeof given === "string") return { status: "error", why: given };

  const args = { ...given, ...tool.fixed };
  const extra = tool.conditional?.filter(({ argument, equals }) => args[argument] === equals) ?? [];
  const needs = [...new Set([tool, ...extra].flatMap((rule) => rule.capabilities))];
  const lacking = needs.filter((capability) => authority[capability] === "denied");
  if (lacking.length) {
    const why = `${name} needs ${lacking.join(" and ")}, which this run does not have`;
    return { status: "denied", why };
  }
  const needsApproval = needs.filter((capability) => authority[capability] === "approval");
  return { id, tool, args, needs, needsApproval };
}
