// What the core has to know of a run's plan. The runtime makes it from the resolver's `Plan`.
import type { Json, JsonObject } from "../base/json.ts";
import type { Capability } from "../config/capabilities.ts";
import type { AgentFile } from "../config/resource_schemas.ts";
import type { ModelSettings, ToolSpec } from "../models/model.ts";
import type { Authority } from "./authority.ts";
import type { RunState } from "./state.ts";

/** How many levels of children a run may have below it. */
export const MAX_DELEGATION_DEPTH = 4;

/** How many children of one tree work at a time. */
export const MAX_SIDE_BY_SIDE = 8;

/** The tool that starts a child run. */
export const DELEGATE = "agent.invoke";

/** The tool that a run offers once it has shortened results. */
export const REOPEN = "runtime.reopen";

/** The tool that a run offers when its prompt lists skills. */
export const SKILL = "runtime.skill";

/** The limits of a run, which its children's usage counts against too. */
export type Budgets = AgentFile["agent"]["execution"];

/** A step that needs its own approval before any of a tool's code runs. Tools may share one. */
export interface Preparation {
  /** Such as `runtime.mcp.start.docs`. */
  name: string;
  capabilities: Capability[];
  /** What the operator is shown and approves. No machine's paths, and secrets as references. */
  arguments: JsonObject;
  warning?: string;
  /** Whether doing it again, in a resumed run, needs a new approval. */
  approveEachTime: boolean;
}

/** What decides whether, when and how often a tool's calls may run. */
export interface ToolRules {
  capabilities: Capability[];
  /** What a call needs besides, when one of its arguments has a certain value. */
  conditional?: { argument: string; equals: Json; capabilities: Capability[] }[];
  /** Whether a call that may or may not have finished can simply run again. */
  repeatable: boolean;
  /** Whether a call can change nothing but the workspace: it is sandboxed with no network, or edits. */
  contained?: boolean;
  /** Arguments, such as a timeout, that a retry can change and still repeat the same effect. */
  incidental?: string[];
  preparation?: Preparation;
  /** Shown with every approval of a call. */
  warning?: string;
}

/** A tool whose schema is known, so that it can be offered to a model. */
export interface Tool extends ToolRules {
  spec: ToolSpec;
  /** The hash of the binding's snapshot. */
  binding: string;
  /** Arguments that the binding gives, with secrets as references. */
  fixed: JsonObject;
  maxOutputBytes: number;
  /** What is wrong with the model's arguments, alone or with the fixed ones added. */
  faultsOf(given: JsonObject): string[];
}

/** What a run is told and may spend. */
export interface AgentRules {
  name: string;
  file: string;
  prompt: string;
  model: ModelSettings;
  budgets: Budgets;
  outputSchema?: JsonObject;
}

/** The approvals that were given before the run: by `[policy]`, `--approve` and `--staged`. */
export interface Standing {
  policy: readonly Capability[];
  /** Capabilities and tools. */
  flags: readonly string[];
  staged: boolean;
  /** The operator's name. */
  by: string;
}

/** One agent's plan, in its place under its ancestors. */
export interface RunPlan {
  readonly parent?: RunPlan;
  agent: AgentRules;
  /** The text that the run's start pins as `instructions`. */
  instructions?: string;
  /** What this agent and its ancestors agree to. */
  own: Authority;
  /** That, narrowed by the host's defaults and the operator's denials. */
  authority: Authority;
  standing: Standing;
  /** Each with the names of the tools that need it. */
  preparations: readonly (Preparation & { tools: string[] })[];
  /** The agent's tools by name, once every preparation is done. */
  tools(discovered: RunState["discovered"]): ReadonlyMap<string, Tool>;
  /** Whether the run is staged, and the only files that this tool can write are the copy's. */
  writesOnlyCopy(tool: string): boolean;
  /** Whether a child run of this agent, and all below it, can only read and never has to ask. */
  onlyReads(child: string): boolean;
}
