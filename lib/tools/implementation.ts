import type * as z from "zod/mini";
import type { Json, JsonObject } from "../base/json.ts";
import type { Policy } from "../config/capabilities.ts";
import type { ValueOf } from "../base/typed_schema.ts";
import type { Place, Reach } from "../config/reach.ts";
import type { KeyPath } from "../config/toml_lines.ts";
import type { Report } from "../config/validate.ts";
import type { Workspace } from "../config/workspace.ts";
import type { ToolRules } from "../core/plan.ts";
import type { Grant } from "../sandbox/grants.ts";
import type { Backend, BackendSite } from "./backend.ts";
import type { FileScope } from "./files/scope.ts";
import type { SandboxSettings } from "./programs/sandboxed.ts";

/** Whose code runs: ours, the host's, a script's, or another program's. */
export type TrustClass = "builtin" | "compiled" | "lua_privileged" | "mcp_external";

/** What an implementation is once a binding has configured it. */
export interface Definition extends ToolRules {
  description: string;
  /** The JSON Schema of all its arguments; undefined when only its preparation can tell. */
  parameters: JsonObject | undefined;
  /** The OS sandbox that its programs run in, if they do. */
  sandbox?: SandboxSettings;
  /** Where in the workspace its calls may go. */
  scope?: FileScope;
  /** What else must stay the same for a run to resume, such as a script's hash. Portable. */
  pinned?: Json;
  /** The code of a server that it starts: real paths, by the name that the config gives each. */
  serverScripts?: Record<string, string>;
  /** All that the tool's Worker holds. */
  workerGrants?: Grant[];
  /** What the supervisor needs on the tool's behalf. */
  supervisorGrants?: Grant[];
  /** Why a run that has this tool cannot resume. */
  nonResumable?: string;
  /** The sources that it reads, which a run refreshes first. */
  sources?: string[];
  /** Real paths of the scripts and schemas that it consists of, which no file tool may change. */
  files?: string[];
  /** Reach of the binding's own values. */
  reach?: Reach[];
  /** The config tables that it uses, such as `db`, whose reach needs consent too. */
  subjects?: string[];
  /** Imports the tool's code. Only a run calls this, so other commands never load it. */
  load(tool: BoundTool, site: BackendSite): Promise<Backend>;
}

/** A definition with the rest of its binding. */
export interface BoundTool extends Definition {
  implementation: Pick<Implementation, "id" | "version" | "trust">;
  /** The binding's tables as written, with secrets as references. */
  config: JsonObject;
  fixed: JsonObject;
  restrictions: JsonObject;
  maxOutputBytes: number;
}

/** A binding, as its implementation sees it. Faults are reported, not thrown. */
export interface Binding {
  workspace: Workspace;
  /** True when an agent lists the tool by its built-in name, with no binding file. */
  direct: boolean;
  /** The names of the arguments in `[fixed]`. */
  fixed: readonly string[];
  /** The sources that the host program registered, as `TYPE:NAME`. */
  hostSources: readonly string[];
  /** The operator's and the host program's, together. */
  policy: Required<Policy>;
  /**
   * Checks `[config]`. An implementation that never calls this takes none. With `secrets`, a
   * reference may stand for any value, which the backend then checks when it reads the secret.
   */
  config<Schema extends z.core.$ZodType>(
    schema: Schema,
    options?: { secrets: boolean },
  ): z.output<Schema> | undefined;
  /** Checks `[restrictions]`, less `max_output_bytes`, which the lifecycle enforces. */
  restrictions<Schema extends z.core.$ZodType>(schema: Schema): z.output<Schema> | undefined;
  /** Reports a fault at a key of the binding's file. */
  report: Report;
  /** Notes something valid that may well be a mistake; `validate` shows it. */
  warn: Report;
  /** Reports a fault at a key of the workspace's config. */
  reportConfig: Report;
  place(key: KeyPath): Place;
}

/** What an implementation is, with none of its code. Defining reads resource files at most. */
export interface Implementation {
  id: string;
  /** Changes whenever a call could mean something else; a run does not resume across that. */
  version: string;
  trust: TrustClass;
  /** The restrictions that it can enforce. */
  restrictions?: readonly string[];
  /** Gives undefined after reporting why the binding cannot work. */
  define(binding: Binding): Definition | undefined;
}

/** A definition whose code takes the arguments that its schema describes. */
export function typed<Schema extends JsonObject>(
  definition: Omit<Definition, "parameters" | "load"> & {
    parameters: Schema;
    load: (tool: BoundTool, site: BackendSite) => Promise<Backend<NoInfer<ValueOf<Schema>>>>;
  },
): Definition {
  // The core lets only arguments that fit `parameters` reach a backend.
  return definition as Definition;
}

/** The part that all of ctx's own implementations share. */
export function builtin(name: string): Omit<Implementation, "define"> {
  return { id: `builtin.${name}`, version: "1", trust: "builtin" };
}
