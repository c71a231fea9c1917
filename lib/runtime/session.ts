import type { Awaitable } from "../base/async.ts";
import { InputError } from "../base/errors.ts";
import { type Redact, redactor, type SecretForm, secretForms } from "../base/secrets.ts";
import { suggest } from "../base/suggest.ts";
import { CAPABILITIES } from "../config/capabilities.ts";
import { configuredSecrets } from "../config/configured_secrets.ts";
import type { Admitted } from "../core/admit.ts";
import type { EventBody } from "../core/events.ts";
import type { RunState } from "../core/state.ts";
import { createModel } from "../models/mod.ts";
import type { Model } from "../models/model.ts";
import { promptGrants } from "../resolve/bind_prompt.ts";
import { allTools, type Plan, type ToolPlan } from "../resolve/plan.ts";
import { harnessGrants, modelGrants, sourcesToRefresh } from "../resolve/plan_grants.ts";
import type { RunIndex } from "../retrieval/fresh/run_index.ts";
import { requireGrants } from "../sandbox/grants.ts";
import type { Backend, BackendSite, FileEdit } from "../tools/backend.ts";
import type { Instructions } from "../tools/prompt/instructions.ts";
import { allPlaces } from "../tools/prompt/sources.ts";
import { Shared } from "../tools/shared.ts";
import type { ActiveRun } from "./active_run.ts";
import type { RunOptions, Runtime } from "./options.ts";

/** Finds out from the files what one call changed. */
export interface Watch {
  /** The call's result, with its changes. */
  finish(result: EventBody<"tool_finished">): Promise<EventBody>;
  /** The run stopped inside the call, which gets no result. */
  cutShort(): Promise<void>;
}

/**
 * A plan with its models, Workers and servers. It can serve any number of runs, also at once.
 * Replay swaps the models and the tools, and a staged run the tools.
 */
export interface Session extends AsyncDisposable {
  plan: Plan;
  runtime: Runtime;
  site: BackendSite;
  /** The real tree's, unless it is to be left as it is. */
  index?: RunIndex;
  redact: Redact;
  secrets: readonly SecretForm[];
  modelOf(run: RunState): Model;
  backendOf(tool: ToolPlan): Promise<Backend>;
  /** Asked just before a call starts. `edits` are the changes that it proposed. */
  watch?(run: ActiveRun, call: Admitted, edits?: FileEdit[]): Awaitable<Watch | undefined>;
  /** The harness entries to pin in the prompt of a run of `agent` that starts now. */
  harnessOf(agent: string, input: string): Promise<string | undefined>;
  /** What the project adds to the prompt of a run of `agent` that starts now. */
  instructionsOf(agent: string): Promise<Instructions | undefined>;
}

export type SessionOptions = Pick<RunOptions, "sync" | "staged" | "signal" | "onProgress">;

/** Refuses a name given with `--approve` that could approve nothing. */
export function checkApproveNames(plan: Plan, names: readonly string[] = []): void {
  const tools = allTools(plan).flatMap((
    { name, preparation },
  ) => [name, preparation?.name ?? name]);
  const known = new Set([...CAPABILITIES, ...tools]);
  const unknown = names.find((name) => !known.has(name));
  if (unknown === undefined) return;
  throw new InputError(
    "usage",
    `cannot approve "${unknown}": it is neither a capability nor a tool of this agent`,
    { hint: suggest(unknown, known) },
  );
}

async function refreshIndex(
  { workspace, consent, shared }: BackendSite,
  plan: Plan,
  options: SessionOptions,
): Promise<RunIndex | undefined> {
  const sources = sourcesToRefresh(plan);
  if (options.sync === false || sources.length === 0) return;
  await consent.requireFor(...sources.map((source) => `connectors.${source.replace(":", ".")}`));
  options.onProgress?.({ type: "refreshing", sources });
  const { RunIndex } = await import("../retrieval/fresh/run_index.ts");
  const { signal, onProgress } = options;
  // A tool that may embed its query is the one that could search by meaning.
  const embed = allTools(plan).some((tool) => tool.sources && tool.supervisorGrants?.length);
  const index = shared.get("index", () => new RunIndex(workspace, { sources, consent, embed }));
  for (const message of await index.start(signal)) onProgress?.({ type: "warning", message });
  return index;
}

/** Does all that can fail before a run is touched: consent, permissions, keys and the index. */
export async function openSession(
  runtime: Runtime,
  plan: Plan,
  options: SessionOptions,
): Promise<Session> {
  const { workspace, consent, extensions } = runtime;
  await consent.require(plan.reach);
  const tools = allTools(plan);
  requireGrants([
    ...modelGrants(plan),
    ...harnessGrants(workspace, plan),
    ...promptGrants(plan),
    ...tools.flatMap((tool) => [...tool.workerGrants ?? [], ...tool.supervisorGrants ?? []]),
  ]);

  const names = configuredSecrets(workspace);
  const redact = redactor(names);
  const planFiles = [...plan.agents.values(), ...tools].flatMap(({ files }) => files ?? []);
  const steering = new Map(plan.steering.map((it) => [JSON.stringify(it), it]));
  planFiles.push(...steering.values().flatMap(allPlaces));
  const warned = new Set<string>();
  const site: BackendSite = { workspace, planFiles, consent, redact, shared: new Shared() };
  const backends = new Map<ToolPlan, Promise<Backend>>();
  const backendOf = (tool: ToolPlan) =>
    backends.getOrInsertComputed(tool, () => tool.load(tool, site));
  try {
    // Workers start on their own threads while the model's SDK loads and the index is refreshed.
    for (const tool of options.staged ? [] : plan.root.tools) (await backendOf(tool)).warm?.();
    // Making a tool's backend checks that its sandbox can start, before any model is paid.
    for (const tool of tools) if (tool.sandbox) await backendOf(tool);
    const models = new Map<string, Model>();
    for (const agent of plan.agents.values()) {
      models.set(agent.name, await createModel(agent.model, extensions.providers));
    }
    const index = site.index = await refreshIndex(site, plan, options);
    return {
      plan,
      runtime,
      site,
      index,
      redact,
      secrets: secretForms(names),
      modelOf: ({ start }) => models.get(start.agent)!,
      backendOf,
      async harnessOf(name, input) {
        const agent = plan.agents.get(name)!;
        if (agent.harnessScopes.length === 0) return;
        const { harnessPrompt } = await import("../tools/harness/backend.ts");
        return await harnessPrompt(site, agent, input);
      },
      async instructionsOf(name) {
        const sources = plan.agents.get(name)!.promptSources;
        if (!sources) return;
        const { readInstructions } = await import("../tools/prompt/instructions.ts");
        const found = await readInstructions(workspace, sources, redact);
        for (const message of new Set(found.warnings).difference(warned)) {
          warned.add(message);
          options.onProgress?.({ type: "warning", message });
        }
        return found;
      },
      [Symbol.asyncDispose]: () => site.shared.close(),
    };
  } catch (error) {
    await site.shared.close();
    throw error;
  }
}
