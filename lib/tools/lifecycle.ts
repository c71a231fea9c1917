// The one path of every tool call: admit it, get its approval, commit the intent, act, and record
// what came back before the model sees it. Nothing here knows one tool from another.
import { CtxError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import type { Json } from "../base/json.ts";
import { hides, markedNames, type Redact, revealSecrets } from "../base/secrets.ts";
import { WORKER_LOST } from "../sandbox/worker.ts";
import { admit, type Admitted, type Refused, type RequestedCall } from "./admit.ts";
import { effectOf, OutcomeUnknown, type Preview, Suspension } from "./backend.ts";
import type { CallStatus, Decision, ToolFinished } from "./call_events.ts";
import type { CallHost } from "./call_host.ts";
import { bounded } from "./output.ts";
import type { Toolbox } from "./toolbox.ts";

const PREFIXES: Record<CallStatus, string> = {
  ok: "",
  error: "error: ",
  denied: "denied: ",
  unknown: "outcome unknown: ",
};

const MIN_ERROR_BYTES = 1024;

function finished(
  host: CallHost,
  id: string,
  status: CallStatus,
  value: Json,
  maxBytes = 65_536,
): ToolFinished {
  const whole = PREFIXES[status] + (typeof value === "string" ? value : JSON.stringify(value));
  const { text, truncated } = bounded(host.redact(whole).toWellFormed(), maxBytes);
  return {
    type: "tool_finished",
    call_id: id,
    status,
    output: text,
    ...truncated ? { truncated } : {},
  };
}

/** What a backend threw, as the call's result. A stop of the whole run passes through instead. */
function failed(
  host: CallHost,
  { id, tool: { plan } }: Admitted,
  thrown: unknown,
  started: boolean,
): ToolFinished {
  if (thrown instanceof Suspension) throw thrown;
  host.signal.throwIfAborted();
  const { code, message, hint } = explain(thrown);
  const lost = thrown instanceof OutcomeUnknown || code === WORKER_LOST;
  const bound = Math.max(plan.maxOutputBytes, MIN_ERROR_BYTES);
  if (lost && started && !plan.repeatable) {
    return finished(
      host,
      id,
      "unknown",
      `the call may or may not have had its effect; check before repeating it. ${message}`,
      bound,
    );
  }
  return finished(
    host,
    id,
    "error",
    hint && code !== "internal" ? `${message}; ${hint}` : message,
    bound,
  );
}

function denial({ via, reason }: Decision): string {
  const why = via === "mode"
    ? "this call needs an approval, and nobody can give one"
    : "the operator refused this call";
  return reason ? `${why}: ${reason}` : why;
}

/** The model reads a mark where a secret was, and may write it as if it stood for the value. */
function refuseMarks(args: Json, redact: Redact): void {
  const name = markedNames(JSON.stringify(args)).find((name) => hides(redact, name));
  if (!name) return;
  throw new CtxError(
    "secret_mark",
    `this call did not run: [redacted:${name}] hides a secret, and would be used as that literal text`,
    { hint: "do without it, or leave this step to a person" },
  );
}

/** The result of a call that someone has denied. It comes before whatever else is wrong by now. */
function standingDenial(host: CallHost, id: string): ToolFinished | undefined {
  const decision = host.decisionOn(id);
  if (decision?.approved === false) return finished(host, id, "denied", denial(decision));
}

/**
 * Gives the preview that was approved, or the call's result when it ends without running. A person
 * can take long to decide, so the preview is then taken again, and a changed one is asked afresh.
 */
async function seekApproval(
  host: CallHost,
  call: Admitted,
): Promise<{ approved: Preview } | ToolFinished> {
  const { id, tool: { plan, backend }, args } = call;
  host.commit();
  let approved: Preview | undefined;
  while (true) {
    let preview: Preview;
    try {
      preview = await backend.preview?.(args, host.signal) ?? {};
      // A tool with a diff can tell a mark that it keeps from one that it adds.
      if (!preview.diff && !plan.repeatable) refuseMarks(args, host.redact);
    } catch (error) {
      const result = failed(host, call, error, false);
      return standingDenial(host, id) ?? result;
    }
    if (approved && effectOf(approved) === effectOf(preview)) return { approved: preview };
    const decision = await host.approve({
      call_id: id,
      tool: plan.name,
      arguments: args,
      capabilities: call.needsApproval,
      warning: plan.warning,
      ...preview,
      diff: preview.diff && host.redact(preview.diff),
    });
    if (!decision.approved) return finished(host, id, "denied", denial(decision));
    if (decision.via === "flag" || decision.via === "policy") return { approved: preview };
    approved = preview;
  }
}

async function execute(host: CallHost, call: Admitted, approved?: Preview): Promise<ToolFinished> {
  const { id, tool: { plan, backend } } = call;
  try {
    // Only the binding's own values are references; one that a model writes stays plain data.
    const value = await backend.call(
      { ...call.args, ...revealSecrets(plan.fixed) },
      { ...host.context(id), approved },
    );
    return finished(host, id, "ok", value, plan.maxOutputBytes);
  } catch (error) {
    return failed(host, call, error, true);
  }
}

/** Runs calls side by side, and records their results in call order. */
async function runTogether(
  host: CallHost,
  calls: readonly (Admitted | Refused)[],
  approved?: Preview,
): Promise<void> {
  const admitted = calls.filter((call) => "tool" in call);
  const hasEffect = admitted.some(({ tool }) => !tool.plan.repeatable);
  if (hasEffect) host.checkCancelled();
  host.signal.throwIfAborted();
  for (const { id, args, tool: { plan, binding } } of admitted) {
    host.record({
      type: "tool_started",
      call_id: id,
      tool: plan.name,
      arguments: args,
      binding,
      repeatable: plan.repeatable,
    });
  }
  host.commit();
  const results = await Promise.allSettled(
    calls.map((call) =>
      "tool" in call
        ? execute(host, call, approved)
        : standingDenial(host, call.id) ?? finished(host, call.id, call.status, call.why)
    ),
  );
  for (const result of results) {
    if (result.status === "rejected") throw result.reason;
    host.record(result.value);
  }
  // A read's result rides on the next commit, which comes before anything acts on it.
  if (hasEffect) host.commit();
}

function isPlainRead(call: Admitted | Refused): boolean {
  if (!("tool" in call)) return true;
  return call.tool.plan.repeatable && call.needsApproval.length === 0 &&
    call.needs.every((name) => name === "read_only");
}

/** Carries out one turn's open calls: neighbouring reads together, and all others one at a time. */
export async function runCalls(
  host: CallHost,
  toolbox: Toolbox,
  calls: readonly RequestedCall[],
): Promise<void> {
  const queue = calls.map((call) => admit(call, toolbox, host.authority));
  while (queue.length) {
    const reads = queue.findIndex((call) => !isPlainRead(call));
    const batch = queue.splice(0, reads < 0 ? queue.length : Math.max(1, reads));
    const first = batch[0]!;
    const asked = "tool" in first && first.needsApproval.length
      ? await seekApproval(host, first)
      : undefined;
    if (asked && "status" in asked) host.record(asked);
    else await runTogether(host, batch, asked?.approved);
  }
}
