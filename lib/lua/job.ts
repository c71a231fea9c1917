// What a runner is asked to do. A job is plain JSON, so that it can go to a Worker or a process.
import { CtxError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { HostApi } from "../config/config_schema.ts";
import type { ScriptFence } from "./fence.ts";

/** The global table that a script defines. */
export type ScriptKind = "tool" | "profile" | "connector";

/** A script as it was read. A runner never opens the file, so this text is what runs. */
export interface Script {
  /** Its name in messages. */
  file: string;
  /** The real path of the folder that `fs` may read. */
  folder: string;
  source: string;
  /** What `fs` may not read in that folder, besides credentials. */
  fence?: ScriptFence;
}

/** All that a script may use. */
export interface Access {
  apis: readonly HostApi[];
  /** Each is `HOST`, `HOST:PORT`, `*.DOMAIN` or `*`. */
  hosts: readonly string[];
  /** Names of variables, or `*`. */
  env: readonly string[];
  /** The next step, for the error at any other host or variable. */
  remedy: string;
}

/** The arguments of the script's function. */
export interface ScriptCall {
  args: JsonObject;
  config: JsonObject;
  /** Keys left out of `config`, each with the error that reading it raises. */
  withheld?: Record<string, string>;
}

/** One evaluation of a script, in a VM of its own. */
export interface ScriptJob {
  script: Script;
  kind: ScriptKind;
  access: Access;
  timeoutSeconds: number;
  /** Without a call, the script is only loaded, and the result is its {@link Declaration}. */
  call?: ScriptCall;
  /** Ends the job, with null, rather than send a request: loading must then have no effect. */
  rehearsal?: boolean;
}

/** What a script says about itself. */
export type Declaration = {
  /** The name of its table, which for a profile may be the deprecated `agent`. */
  table: string;
  fields: JsonObject;
};

export type LogLevel = "debug" | "info" | "warn" | "error";

/** A call of `context.search`, `context.get` or `context.sources`. */
export type ContextRequest = { method: "search" | "get" | "sources"; args: Json[] };

/** What a running script can reach of its caller. */
export interface ScriptHost {
  signal?: AbortSignal;
  context?(request: ContextRequest, signal: AbortSignal): Promise<Json>;
  log?(level: LogLevel, message: string): void;
}

/** Runs scripts, any number at once. Disposing of it stops them. */
export interface ScriptRunner extends AsyncDisposable {
  /** Rejects with a {@link ScriptError}, or with the reason of the host's signal. */
  run(job: ScriptJob, host?: ScriptHost): Promise<Json>;
}

/** A script failed or ran out of time. */
export class ScriptError extends CtxError {
  override name = "ScriptError";

  /** `cutShort` says that the script, or a request of its own, ended with no word of its effect. */
  constructor(
    override readonly code: "tool_error" | "timeout",
    message: string,
    readonly cutShort = false,
  ) {
    super(code, message);
  }
}

export function timedOut({ script, timeoutSeconds }: ScriptJob): ScriptError {
  return new ScriptError("timeout", `${script.file} timed out after ${timeoutSeconds} s`, true);
}

/** The text of the Lua error that a failed host call raises. */
export function errorForScript(thrown: unknown): string {
  const { code, message, hint } = explain(thrown);
  return hint && code !== "internal" ? `${message}; ${hint}` : message;
}
