import { messageOf } from "../base/errors.ts";
import { isObject, type Json, type JsonObject, parseJson } from "../base/json.ts";
import { markedNames, type Redact, redactJson } from "../base/secrets.ts";
import { suggest } from "../base/suggest.ts";
import { oneLine } from "../base/text.ts";
import type { Capability } from "../config/capabilities.ts";
import type { ToolCall } from "../models/model.ts";
import type { Authority } from "../resolve/authority.ts";
import type { ToolPlan } from "../resolve/plan.ts";
import type { ReadyTool, Toolbox } from "./toolbox.ts";

/** A model's call, with what the run already found wrong with it. */
export interface RequestedCall extends ToolCall {
  fault?: string;
}

/** A call that is fit to store. One that redaction changes is not what was written, and never runs. */
export function redactedCall(call: RequestedCall, redact: Redact): RequestedCall {
  const args = redactJson(call.arguments, redact);
  if (args === call.arguments) return call;
  const fault = `this call did not run: its arguments hold the value of the secret ${
    markedNames(args).join(" and ")
  }, which no call may carry. Do without that text, or tell the user; if it is an ordinary word, they have to change the secret`;
  return { ...call, arguments: args, fault };
}

/** A call that may go on to its approval, if it needs one, and then run. */
export interface Admitted {
  id: string;
  tool: ReadyTool;
  /** The effective arguments, with secrets as references. */
  args: JsonObject;
  needs: Capability[];
  needsApproval: Capability[];
}

/** A call that ends here, and why. */
export interface Refused {
  id: string;
  status: "error" | "denied";
  why: string;
}

function needsOf({ capabilities, conditional = [] }: ToolPlan, args: JsonObject): Capability[] {
  const extra = conditional.filter(({ argument, equals }) => args[argument] === equals);
  return [...new Set([...capabilities, ...extra.flatMap((rule) => rule.capabilities)])];
}

/** The pure first half of the lifecycle: the binding, the arguments and the authority. */
export function admit(
  call: RequestedCall,
  toolbox: Toolbox,
  authority: Authority,
): Admitted | Refused {
  const { id } = call;
  const refuse = (why: string): Refused => ({ id, status: "error", why });
  if (call.fault) return refuse(call.fault);
  const tool = toolbox.get(call.name);
  if (!tool) {
    return refuse(
      `unknown tool "${oneLine(call.name, 100)}"; ${suggest(call.name, toolbox.keys(), "Tools")}`,
    );
  }

  let given: Json;
  try {
    given = parseJson(call.arguments.trim() || "{}", "the text of the arguments");
  } catch (error) {
    return refuse(messageOf(error));
  }
  if (!isObject(given)) return refuse("invalid arguments: they must be a JSON object");
  const faults = tool.faultsOf(given);
  if (faults.length) return refuse(`invalid arguments: ${oneLine(faults.join("; "), 2000)}`);

  const args = { ...given, ...tool.plan.fixed };
  const needs = needsOf(tool.plan, args);
  const lacking = needs.filter((name) => authority[name] === "denied");
  if (lacking.length) {
    return {
      id,
      status: "denied",
      why: `${call.name} needs ${lacking.join(" and ")}, which this run does not have`,
    };
  }
  return {
    id,
    tool,
    args,
    needs,
    needsApproval: needs.filter((name) => authority[name] === "approval"),
  };
}
