import { CtxError } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { Redact } from "../base/secrets.ts";
import type { Consent } from "../config/consent.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Discovered, FileChange, Passage } from "../core/events.ts";
import type { FreshIndex } from "../retrieval/fresh/run_index.ts";
import type { Stage } from "../sandbox/os/policy.ts";
import type { Shared } from "./shared.ts";

/** All of a file at one moment, with the SHA-256 of that in hex. */
export interface Version {
  bytes: Uint8Array;
  hash: string;
  /** A file's permissions, or 0o120000 for a symlink, whose bytes are its target. */
  mode?: number;
}

/** A change to a file, by its path in the workspace. A side is absent where there is no file. */
export interface FileEdit {
  path: string;
  before?: Version;
  after?: Version;
}

/** A piece of a result: text, or an image. */
export type Part = string | { mediaType: string; bytes: Uint8Array };

/** What a call gives. The runtime redacts and bounds it, and keeps its bytes as blobs. */
export interface ToolResult {
  /** What the model is given. */
  content: string | Part[];
  /** All the text that `content` is an excerpt of, redacted. `runtime.reopen` pages through it. */
  whole?: string;
  /** Facts for programs, such as an exit code. */
  details?: JsonObject;
  /** The parts of the workspace that `content` shows. */
  shown?: Passage[];
  /** The files that the call changed, unless its proposal named them. */
  touched?: FileEdit[];
}

/** Any JSON value as a result's text. */
export function asText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** What a call can reach of the run that made it. */
export interface CallContext {
  signal: AbortSignal;
  runId: string;
  callId: string;
  /** The name that was called, which tells the tools of a wildcard apart. */
  tool: string;
  /** What `runtime.reopen` knows this call's result by. */
  resultNumber: number;
  /** All the text of an earlier result of this run, and how much of it fits a page. */
  earlierResult(number: number): Promise<{ text: string; pageBytes: number } | undefined>;
  /** The bytes of one side of an edit that this run has recorded. */
  storedBytes(hash: string): Promise<Uint8Array>;
}

/** A call that is worked out, and has changed nothing yet. What is approved is what then runs. */
export interface Proposal {
  /** A hash of what the call would replace or run. An approval ends when it changes. */
  basis?: string;
  /** A unified diff for the person who decides. An approval ends when its changed lines do. */
  diff?(): Promise<string> | string;
  /** The call's whole effect, if that is known. The backend then has to `settle` too. */
  edits?: FileEdit[];
  /** Throws {@link Outdated} if what it was worked out from has changed. */
  carryOut(): Promise<ToolResult | string>;
}

/**
 * The code behind one bound tool. Making one has no effect outside the process, and the runs of a
 * session share it. Each method must settle promptly once its signal aborts, and what it throws
 * becomes the call's error.
 */
export type Backend<Args = JsonObject> =
  & {
    /** Gets ready for a first call that needs no approval. */
    warm?(): void;
    /** Runs whenever a run starts or resumes, after the tool's preparation was approved. */
    prepare?(context: Pick<CallContext, "signal" | "runId">): Promise<Discovered | void>;
    /** In place of `prepare` for a wildcard such as `mcp.docs.*`: all that it stands for, by name. */
    prepareAll?(
      context: Pick<CallContext, "signal" | "runId">,
    ): Promise<Record<string, Discovered>>;
    /** How far a call with these `edits` came before it was cut short; undefined if unknown. */
    settle?(
      edits: FileChange[],
      context: CallContext,
    ): Promise<{ done: string } | "not-done" | undefined>;
  }
  & (
    | { call(args: Args, context: CallContext): Promise<ToolResult | string> }
    /** Runs before the approval. It throws if the call could only fail, so that nobody is asked. */
    | { propose(args: Args, context: CallContext): Promise<Proposal> | Proposal }
  );

/** What the backends of one session share. */
export interface BackendSite {
  workspace: Workspace;
  /** Real paths of the files that the agents and their tools consist of. */
  planFiles: readonly string[];
  consent: Consent;
  redact: Redact;
  shared: Shared;
  /** Absent when the index is to be left as it is. */
  index?: FreshIndex;
  /** The private copy that a staged run works on. */
  stage?: Stage;
  /** With `stage`, the site of the real tree. `workspace` then has the copy as its root. */
  original?: BackendSite;
}

/** The workspace whose index has what the run has written, and why that may still be stale. */
export async function currentIndex({ index, workspace }: BackendSite, signal?: AbortSignal) {
  return await index?.current(signal) ?? { workspace, faults: [] };
}

/** Thrown when a call timed out or lost its server, so that it may or may not have had effect. */
export class OutcomeUnknown extends CtxError {
  override name = "OutcomeUnknown";

  /** `whole` is as in a {@link ToolResult}. */
  constructor(message: string, readonly whole?: string) {
    super("outcome_unknown", message);
  }
}

/** Thrown by a proposal that did nothing, because `subject` changed. The call is worked out anew. */
export class Outdated extends CtxError {
  override name = "Outdated";

  constructor(subject: string) {
    super("outdated", `${subject} changed meanwhile, so nothing was written`, {
      hint: "read it again",
    });
  }
}
