// What must stay the same for a run to resume. It holds no path of this machine and no secret's
// value, and key order is ignored, so it survives reformatting, rotation and another checkout.
import { MIB } from "../base/files.ts";
import { fingerprint } from "../base/hash.ts";
import { canonicalJson, isObject, type Json, type JsonObject, own } from "../base/json.ts";
import { scriptHash } from "../tools/programs/scripts.ts";
import { asWritten } from "../tools/prompt/sources.ts";
import type { AgentPlan, Plan, ToolPlan } from "./plan.ts";

/** A plan's identity, as the journal stores it. Each value's keys are the parts that can change. */
export interface Identity {
  workspace: string;
  agents: Record<string, JsonObject>;
  /** Keyed `AGENT/TOOL`. */
  tools: Record<string, JsonObject>;
}

function plain(value: unknown): JsonObject {
  return JSON.parse(canonicalJson(value));
}

/** A tool's binding snapshot. */
export function toolIdentity(tool: ToolPlan): JsonObject {
  const { id, version, trust } = tool.implementation;
  return plain({
    implementation: { id, version, trust, pinned: tool.pinned },
    description: tool.description,
    schema: tool.publicParameters ?? null,
    config: tool.config,
    fixed: tool.fixed,
    restrictions: { ...tool.restrictions, max_output_bytes: tool.maxOutputBytes },
    capabilities: {
      needs: tool.capabilities,
      conditional: tool.conditional,
      repeatable: tool.repeatable,
    },
  });
}

function agentIdentity(agent: AgentPlan): JsonObject {
  // Retries, timeouts, prices and the key's variable do not change what the model is asked.
  const {
    provider,
    model,
    base_url,
    max_output_tokens,
    temperature,
    reasoning_effort,
    context_tokens,
  } = agent.model;
  return plain({
    prompt: agent.prompt,
    prompt_sources: agent.promptSources && asWritten(agent.promptSources),
    model: {
      provider,
      model,
      base_url,
      max_output_tokens,
      temperature,
      reasoning_effort,
      context_tokens,
    },
    authority: agent.authority,
    budgets: agent.budgets,
    delegation: agent.children.toSorted(),
    output_schema: agent.outputSchema ?? null,
    harness: agent.harnessScopes.toSorted(),
  });
}

/** Starts the name of the part that holds the hash of one script of a tool's server. */
const SERVER_SCRIPT = "its server's script ";

export function planIdentity(plan: Plan): Identity {
  // A bundled server is large, and all its tools share it.
  const hashes = new Map<string, string | null>();
  const scriptParts = ({ serverScripts = {} }: ToolPlan) =>
    Object.fromEntries(
      Object.entries(serverScripts).map(([name, path]) => {
        if (!hashes.has(path)) hashes.set(path, scriptHash(path, 64 * MIB));
        return [SERVER_SCRIPT + name, hashes.get(path)!];
      }),
    );
  const agents = [...plan.agents.values()];
  return {
    workspace: plan.workspaceId,
    agents: Object.fromEntries(agents.map((agent) => [agent.name, agentIdentity(agent)])),
    tools: Object.fromEntries(
      agents.flatMap(({ name, tools }) =>
        tools.map((
          tool,
        ) => [`${name}/${tool.name}`, { ...toolIdentity(tool), ...scriptParts(tool) }])
      ),
    ),
  };
}

/** A hash per part. */
export function partHashes(parts: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(parts).map(([part, value]) => [part, fingerprint(value)]),
  );
}

/** One thing that differs between two identities. */
export interface Change {
  /** Such as `agent reviewer: prompt changed`. */
  description: string;
  before: Json | undefined;
  after: Json | undefined;
}

function keysOf(a: object, b: object): string[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])];
}

/** A schema without its prose. Only a string is prose: an argument may be named `description`. */
export function constraints(schema: unknown): unknown {
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(([key, value]) =>
    key !== "description" || typeof value !== "string"
  );
  return Object.fromEntries(kept.map(([key, value]) => [key, constraints(value)]));
}

/**
 * Whether one of ctx's own tools still takes every call that it took: it has at most gained optional
 * arguments, or words them anew. A command's schema is part of its config, which is compared too.
 */
function onlyGrew(before: JsonObject, after: JsonObject): boolean {
  const [old, now] = [before.schema, after.schema].map(constraints);
  if (!isObject(after.implementation) || after.implementation.trust !== "builtin") return false;
  if (!isObject(old) || !isObject(now) || !isObject(old.properties)) return false;
  const kept = Object.entries(now.properties ?? {}).filter(([name]) =>
    Object.hasOwn(Object(old.properties), name)
  );
  const needsNoMore = [now.required].flat().every((name) => [old.required].flat().includes(name));
  const asBefore = { ...now, properties: Object.fromEntries(kept), required: old.required };
  return needsNoMore && canonicalJson(asBefore) === canonicalJson(old);
}

/** Every difference, by name. */
export function identityChanges(stored: Identity, current: Identity): Change[] {
  const changes: Change[] = [];
  const compare = (description: string, before: Json | undefined, after: Json | undefined) => {
    if (canonicalJson(before) !== canonicalJson(after)) {
      changes.push({ description, before, after });
    }
  };
  compare("the workspace's identity changed", stored.workspace, current.workspace);
  for (const group of ["agents", "tools"] as const) {
    for (const key of keysOf(stored[group], current[group])) {
      const [agent, ...tool] = key.split("/");
      const subject = tool.length ? `tool ${tool.join("/")} of ${agent}` : `agent ${agent}`;
      const [before, after] = [own(stored[group], key), own(current[group], key)];
      if (!before || !after) {
        compare(`${subject} was ${before ? "removed" : "added"}`, before, after);
        continue;
      }
      // A run of format 1 has no hash of any server's script, so there is nothing to compare.
      const hasScripts = Object.keys(before).some((part) => part.startsWith(SERVER_SCRIPT));
      for (const part of keysOf(before, after)) {
        if (part.startsWith(SERVER_SCRIPT) && !hasScripts) continue;
        // A release that changes a tool's arguments describes the tool anew.
        const isOfSchema = part === "schema" ||
          (part === "description" && canonicalJson(before.schema) !== canonicalJson(after.schema));
        if (isOfSchema && onlyGrew(before, after)) continue;
        compare(`${subject}: ${part} changed`, before[part], after[part]);
      }
    }
  }
  return changes;
}
