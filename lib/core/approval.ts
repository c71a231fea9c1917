// What an approval covers, and which requests are answered without asking anyone.
import { canonicalJson, without } from "../base/json.ts";
import { CAPABILITIES } from "../config/capabilities.ts";
import { type Action, record } from "./action.ts";
import { failure } from "./ending.ts";
import type { ApprovalRequest, Decision, EventBody } from "./events.ts";
import { listedAs } from "./listed_as.ts";
import type { RunPlan } from "./plan.ts";
import { type ApprovalState, isPreparation, rootOf, type RunState, subtree } from "./state.ts";

type Call = Pick<ApprovalRequest, "tool" | "arguments">;

/** The ways of approving in which nobody looks at the call. */
const UNASKED: (Decision["via"] | undefined)[] = ["flag", "policy", "always"];

function isSameCall(a: Call, b: Call, ignored: readonly string[] = []): boolean {
  const [first, second] = [a, b].map((call) => canonicalJson(without(call.arguments, ignored)));
  return a.tool === b.tool && first === second;
}

/** Whether `request` would do what `earlier` showed. Lines that only moved make no difference. */
function isSameRequest({ request: earlier, decision }: ApprovalState, request: ApprovalRequest) {
  const unseen = earlier.diff === undefined && UNASKED.includes(decision?.via);
  // In format 1, a patch has only its diff.
  const hasBasis = earlier.basis !== undefined || earlier.diff === undefined;
  const effectOf = ({ basis, diff, warning }: ApprovalRequest) =>
    JSON.stringify([hasBasis && basis, warning, unseen || diff?.match(/^[-+][^\n]*/gm)]);
  return isSameCall(earlier, request) && effectOf(earlier) === effectOf(request);
}

/**
 * Whether the same call ended with its outcome unknown: anywhere in the tree, or in an earlier run of
 * the conversation, unless a run since then has carried it out.
 */
function wasUnknown(plan: RunPlan, state: RunState, request: Call): boolean {
  const { incidental } = plan.tools(state.discovered).get(request.tool) ?? {};
  const root = rootOf(state);
  const effects = root.inherited?.effects ?? [];
  const latest = effects.some(({ known }) => !known) &&
    effects.findLast(({ call }) => isSameCall(call, request, incidental));
  return (latest && !latest.known) ||
    subtree(root).some(({ calls }) =>
      calls.values().some(({ result, started }) =>
        result?.status === "unknown" && started && isSameCall(started, request, incidental)
      )
    );
}

/** The earlier yes, anywhere in the tree, whose `always` covers `request`. */
function alwaysFor(state: RunState, request: ApprovalRequest): Decision | undefined {
  return subtree(rootOf(state)).flatMap(({ always }) => always).find((
    { request: first, decision },
  ) =>
    decision?.approved && first.tool === request.tool &&
    request.capabilities.every((name) => first.capabilities.includes(name)) &&
    (decision.always === "tool" || (isSameCall(first, request) && first.basis === request.basis))
  )?.decision;
}

/** The approval that `[policy]`, a flag or an earlier `always` gives without asking, if one does. */
export function standingApproval(
  plan: RunPlan,
  state: RunState,
  request: ApprovalRequest,
): Decision | undefined {
  const { policy, flags, by } = plan.standing;
  // The operator's policy answers for the host. It cannot answer for an agent that asks for approval.
  const beyondPolicy = request.capabilities.filter((name) =>
    !policy.includes(name) || plan.own[name] !== "allowed"
  );
  const prepared = plan.preparations.find(({ name }) => name === request.call_id)?.tools ?? [];
  const inCopy = plan.own.workspace_write === "allowed" &&
    plan.writesOnlyCopy(prepared[0] ?? request.tool);
  const open = beyondPolicy.filter((name) => name !== "workspace_write" || !inCopy);
  // A repository could call a binding `workspace_write`, so a capability's name never means a tool.
  const tools = flags.filter((name) => !CAPABILITIES.some((capability) => capability === name));
  const entries = plan.preparations.flatMap((step) => step.tools);
  const named = tools.some((flag) =>
    [request.tool, listedAs(entries, request.tool)].includes(flag) ||
    prepared.includes(listedAs(entries, flag) ?? flag)
  );
  const given = named || open.every((name) => flags.includes(name));
  const earlier = given ? undefined : alwaysFor(state, request);
  if (!given && !earlier) return;
  if (!isPreparation(request.call_id) && wasUnknown(plan, state, request)) return;
  if (earlier) return { approved: true, by: earlier.by, via: "always" };
  return { approved: true, by, via: beyondPolicy.length ? "flag" : "policy" };
}

/** Whether only a person can settle this request. */
export function isAwaited(plan: RunPlan, state: RunState, asked: ApprovalState): boolean {
  return !asked.decision && !standingApproval(plan, state, asked.request);
}

/** The next event that `request` needs on its way to a decision; none once it has one, or waits. */
export function approvalStep(
  plan: RunPlan,
  state: RunState,
  request: ApprovalRequest,
): EventBody | undefined {
  const asked = state.approvals.get(request.call_id);
  if (asked?.decision?.approved === false) return;
  if (!asked || asked.used || !isSameRequest(asked, request)) {
    return { type: "approval_requested", ...request };
  }
  const decision = !asked.decision && standingApproval(plan, state, request);
  if (decision) return { type: "approval_decided", call_id: request.call_id, ...decision };
}

/** What the model is told of a call that someone has denied. */
export function denialOf(state: RunState, callId: string): string | undefined {
  const { approved, via, reason } = state.approvals.get(callId)?.decision ?? {};
  if (approved !== false) return;
  const why = via === "mode"
    ? "this call needs an approval, and nobody can give one"
    : "the operator refused this call";
  return reason ? `${why}: ${reason}` : why;
}

/** A tool that cannot be prepared fails the run, which must not go on without its tools. */
export function nextForPreparation(
  plan: RunPlan,
  state: RunState,
  step: RunPlan["preparations"][number],
): Action {
  const { name, capabilities, warning } = step;
  const denied = (why: string, hint: string) =>
    record(
      failure(state, { code: "preparation_denied", message: `${name} was denied: ${why}`, hint }),
    );
  // Checked at every start, since the operator's policy may have changed after an approval.
  const lacking = capabilities.filter((capability) => plan.authority[capability] === "denied");
  if (lacking.length) {
    const { approved, reason } = state.approvals.get(name)?.decision ?? {};
    const also = approved === false && reason ? `, and the operator refused it: ${reason}` : "";
    const why = `this run does not have ${lacking.join(" or ")}${also}`;
    return denied(why, "see `ctx agent permissions NAME`");
  }
  if (state.discovered.has(name) && !step.approveEachTime) return { do: "prepare", step };

  const event = approvalStep(plan, state, {
    call_id: name,
    tool: name,
    arguments: step.arguments,
    capabilities: capabilities.filter((capability) => plan.authority[capability] === "approval"),
    warning,
  });
  if (event) return record(event);
  const decision = state.approvals.get(name)?.decision;
  if (!decision) return { do: "wait", for: "approval" };
  if (decision.approved) return { do: "prepare", step };
  const why = decision.via === "mode"
    ? "it needs an approval, and nobody can give one"
    : decision.reason ?? "the operator refused it";
  return denied(why, `to allow it, run on a terminal or pass --approve ${step.tools[0]}`);
}
