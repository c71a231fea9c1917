// A recorded run, played through today's plan by the one loop, in a journal that is thrown away.
import { resolve } from "node:path";
import { statIfPresent } from "../base/files.ts";
import { isObject, type Json, own } from "../base/json.ts";
import { workspaceRedactor } from "../config/configured_secrets.ts";
import type { Workspace } from "../config/workspace.ts";
import { type Identity, planIdentity } from "../resolve/identity.ts";
import type { AgentPlan, Plan, ToolPlan } from "../resolve/plan.ts";
import { orThrow, Resolver } from "../resolve/resolver.ts";
import { Journal } from "./journal.ts";
import { drive } from "./loop.ts";
import type { DriveOptions, Runtime } from "./options.ts";
import { RunTree } from "./run_tree.ts";
import { openSession, type Session } from "./session.ts";
import type { RunState } from "./state.ts";
import { type Difference, differenceOf, planDifference } from "./travel/differences.ts";
import {
  type History,
  readHistory,
  redactedHistory,
  redactedPlan,
  startOf,
} from "./travel/history.ts";
import { Playback } from "./travel/playback.ts";
import { readRunFile } from "./travel/run_file.ts";
import { journalWith } from "./views.ts";

export type ReplayOptions = Pick<DriveOptions, "sync" | "signal" | "onProgress">;

/** How a replay went. The counts stop at the difference, if there is one. */
export interface Replayed {
  run_id: string;
  agent: string;
  matches: boolean;
  difference: Difference | null;
  model_turns: number;
  calls_compared: number;
  calls_from_record: number;
  /** Reads that differ only because of what the run itself changed, which is no difference. */
  calls_affected: number;
}

function historyOf(workspace: Workspace, source: string): History {
  const path = resolve(workspace.locations.cwd, source);
  if (!/^[0-9a-f-]+$/.test(source) || statIfPresent(path)?.isFile) return readRunFile(path, source);
  using journal = journalWith(workspace, source);
  return readHistory(journal, journal.find(source));
}

/** Only our own code and the host's, and only where it needs nothing but to read or to delegate. */
function runsForReal(tool: ToolPlan): boolean {
  return ["builtin", "compiled"].includes(tool.implementation.trust) && tool.repeatable &&
    !tool.preparation && !tool.conditional?.length &&
    tool.capabilities.every((name) => name === "read_only" || name === "agent_delegate");
}

function withAgents(plan: Plan, change: (agent: AgentPlan) => Partial<AgentPlan>): Plan {
  const agents = new Map([...plan.agents].map(([name, old]) => [name, { ...old, ...change(old) }]));
  return { ...plan, agents, root: agents.get(plan.root.name)! };
}

/** Today's plan with no provider, and with the recorded window, which decides what is shortened. */
function offline(plan: Plan, recorded: Identity): Plan {
  const modelled = withAgents(plan, ({ name, model: { alias, price } }) => {
    const then = own(recorded.agents, name)?.model;
    const tokens = (key: string) =>
      isObject(then) && typeof then[key] === "number" ? then[key] : undefined;
    const model = {
      alias,
      price,
      provider: "replay",
      context_tokens: tokens("context_tokens"),
      max_output_tokens: tokens("max_output_tokens"),
    };
    return { model, harnessScopes: [] };
  });
  return {
    ...modelled,
    // Every approval has to reach the playback, which knows the denials.
    policy: { ...plan.policy, allow: [] },
    reach: plan.reach.filter(({ subject }) => !subject.startsWith("models.")),
  };
}

/** A session that was never told of the other tools, so it cannot start one. */
async function replaySession(
  runtime: Runtime,
  plan: Plan,
  playback: Playback,
  options: ReplayOptions,
): Promise<Session> {
  const extensions = { ...runtime.extensions, providers: { replay: () => playback.model } };
  const reading = withAgents(plan, ({ tools }) => ({ tools: tools.filter(runsForReal) }));
  const { sync, signal, onProgress } = options;
  const session = await openSession({ ...runtime, extensions }, reading, {
    sync,
    signal,
    onProgress,
    approvals: playback.approver,
  });
  return {
    ...session,
    plan,
    backendOf: (tool) =>
      runsForReal(tool) ? session.backendOf(tool) : Promise.resolve(playback.backendOf(tool)),
  };
}

async function play(session: Session, playback: Playback): Promise<RunState> {
  const folder = Deno.makeTempDirSync({ prefix: "ctx-replay-" });
  try {
    using journal = new Journal(folder);
    journal.query("PRAGMA synchronous = OFF");
    const tree = RunTree.empty(journal);
    tree.listener = playback.onEvent;
    const { agent, input, harness, plan } = playback.root.start;
    tree.start(crypto.randomUUID(), () => ({ type: "run_started", agent, input, harness, plan }));
    const interrupted = session.options.signal;
    const signal = AbortSignal.any([playback.signal, ...interrupted ? [interrupted] : []]);
    tree.clock.start();
    await drive({ session, tree, signal, pollCancel() {} }, tree.root);
    interrupted?.throwIfAborted();
    return tree.root.state;
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

function endOf({ status, output, error }: RunState): Json {
  return { status, output: output?.text ?? null, error: error?.code ?? null };
}

/** A record that stops short, paused or cancelled, has only to be played to its last answer. */
function outcomeDifference(playback: Playback, today: RunState): Difference | undefined {
  const { root } = playback;
  const ended = root.final && root.status !== "cancelled";
  if (!ended && !playback.hasAnswersLeft) return;
  const description = `agent ${root.start.agent}: the run ends otherwise`;
  const early = playback.hasAnswersLeft ? ", before the record does" : "";
  const why = today.error ? ` (${today.error.message})` : "";
  return differenceOf("outcome", description + early + why, endOf(root), endOf(today)) ??
    differenceOf("outcome", description + early, "", early);
}

/**
 * Plays a run, or an exported file, through today's plan. It calls no model, starts no side
 * effect, script or server, and stores no run.
 */
export async function replayRun(
  runtime: Runtime,
  source: string,
  options: ReplayOptions = {},
): Promise<Replayed> {
  const { workspace, extensions } = runtime;
  const redact = workspaceRedactor(workspace);
  const history = redactedHistory(historyOf(workspace, source), redact);
  const root = history.runs[0]!;
  const { agent, model } = startOf(root);
  const alias = Object.hasOwn(workspace.config.models, model ?? "") ? model : undefined;
  const plan = orThrow((problems) =>
    new Resolver(workspace, extensions).plan(agent, problems, alias)
  );
  const playback = new Playback(history, plan, workspace);

  let difference = planDifference(history.plan, redactedPlan(planIdentity(plan), redact));
  if (!difference) {
    const replayed = offline(plan, history.plan);
    await using session = await replaySession(runtime, replayed, playback, options);
    const state = await play(session, playback);
    difference = playback.difference ?? outcomeDifference(playback, state);
  }
  const verdict = { matches: !difference, difference: difference ?? null };
  return { run_id: root.id, agent, ...verdict, ...playback.played };
}
