import type { Redact } from "../base/secrets.ts";
import type { Authority } from "../resolve/authority.ts";
import type { CallContext } from "./backend.ts";
import type { ApprovalRequest, CallEvent, Decision } from "./call_events.ts";

/** What the lifecycle needs of the run that it works for. */
export interface CallHost {
  signal: AbortSignal;
  /** The intersection of the host's defaults and denials, the agent's and its ancestors'. */
  authority: Authority;
  redact: Redact;
  record(event: CallEvent): void;
  /** Makes all that was recorded durable. */
  commit(): void;
  /**
   * Gives a committed decision, or throws a `Suspension`. `alsoFor` names the tools whose standing
   * approval covers this request too.
   */
  approve(request: ApprovalRequest, alsoFor?: readonly string[]): Promise<Decision>;
  /** The decision on a call's latest request, by this process or any other. */
  decisionOn(callId: string): Decision | undefined;
  /** Throws if the run was cancelled. Asked last before anything that cannot be repeated. */
  checkCancelled(): void;
  context(callId: string): CallContext;
}
