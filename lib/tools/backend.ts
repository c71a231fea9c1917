import { CtxError } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { Redact } from "../base/secrets.ts";
import type { Consent } from "../config/consent.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Plan, ToolPlan } from "../resolve/plan.ts";
import type { Stage } from "../sandbox/os/policy.ts";
import type { Shared } from "./shared.ts";

/** What a call would do, for the person who approves it. */
export interface Preview {
  /** A unified diff. */
  diff?: string;
  /**
   * A hash of what the call would replace or run. An approval ends when this changes, or a line
   * that `diff` adds or removes.
   */
  basis?: string;
}

/** What an approval covers of a preview. Lines that only moved make no difference. */
export function effectOf({ basis, diff }: Preview): string {
  return JSON.stringify([basis, diff?.split("\n").filter((line) => /^[-+]/.test(line))]);
}

/** What a prepared tool turned out to be. */
export interface Discovered {
  description?: string;
  parameters: JsonObject;
}

/** What a call can reach of the run that made it. */
export interface CallContext {
  signal: AbortSignal;
  runId: string;
  callId: string;
  /**
   * The preview that this call's approval covered, taken again just before the call. A backend
   * compares `basis` under its own lock, and refuses if it differs. Absent without an approval.
   */
  approved?: Preview;
  /** Starts this call's child run, or goes on with it, and gives its answer. */
  delegate(agent: string, input: string): Promise<string>;
  /** An earlier result of this run as the model first saw it, and how much of it fits a page. */
  earlierResult(number: number): { text: string; pageBytes: number } | undefined;
}

/**
 * The code behind one bound tool. Making one has no effect outside the process. Each method must
 * settle promptly once its signal aborts, and what it throws becomes the call's error.
 */
export interface Backend {
  /** Gets ready for a first call that needs no approval. */
  warm?(): void;
  /** Runs once in each process, after the tool's preparation was approved. */
  prepare?(signal: AbortSignal): Promise<Discovered | void>;
  /** Runs before an approval, so it must change nothing. Throws if the call could only fail. */
  preview?(args: JsonObject, signal: AbortSignal): Promise<Preview>;
  /** Carries out a checked call. A string is the result as it is; any other value goes as JSON. */
  call(args: JsonObject, context: CallContext): Promise<Json>;
}

/** What the backends of one run tree share. */
export interface BackendSite {
  workspace: Workspace;
  plan: Plan;
  consent: Consent;
  redact: Redact;
  shared: Shared;
  /** The private copy that a staged run works on. */
  stage?: Stage;
}

export type BackendFactory = (tool: ToolPlan, site: BackendSite) => Backend;

/** Thrown when a call timed out or lost its server, so that it may or may not have had effect. */
export class OutcomeUnknown extends CtxError {
  override name = "OutcomeUnknown";

  constructor(message: string) {
    super("outcome_unknown", message);
  }
}

/** Unwinds a run that has to stop for now. It passes through a call and leaves it unfinished. */
export class Suspension extends Error {
  override name = "Suspension";

  /** With no `cause` the run waits for an approval; otherwise it fails, resumably, with that. */
  constructor(override readonly cause?: CtxError) {
    super("the run is suspended");
  }
}
