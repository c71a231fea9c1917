// A recorded run, played through today's plan by the one driver, with nothing stored.
import { isObject, type Json, own } from "../base/json.ts";
import type { Redact } from "../base/secrets.ts";
import type { Inheritance, RunState } from "../core/state.ts";
import type { Lease } from "../journal/journal.ts";
import { type Identity, planIdentity } from "../resolve/identity.ts";
import type { AgentPlan, Plan, ToolPlan } from "../resolve/plan.ts";
import { pinInstructions } from "../runtime/context.ts";
import { driveTree } from "../runtime/drive_tree.ts";
import type { Runtime } from "../runtime/options.ts";
import { OwnedTree } from "../runtime/owned_tree.ts";
import { openSession, type Session, type SessionOptions } from "../runtime/session.ts";
import { type History, inheritedIn, redactedHistory, redactedPlan } from "../transfer/history.ts";
import { type Difference, differenceOf, planDifference } from "./differences.ts";
import { Playback } from "./playback.ts";

export type ReplayOptions = SessionOptions;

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

/** Ownership of a tree that nobody else knows of, and that is kept nowhere. */
const UNSTORED: Lease = {
  append: () => true,
  rowsAfter: () => [],
  cancelledBy: () => undefined,
  blob: () => undefined,
  [Symbol.asyncDispose]: () => Promise.resolve(),
};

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
  const extensions = { ...runtime.extensions, providers: { replay: () => playback.modelOf("") } };
  const reading = withAgents(plan, ({ tools }) => ({ tools: tools.filter(runsForReal) }));
  const session = await openSession({ ...runtime, extensions }, reading, options);
  return {
    ...session,
    plan,
    modelOf: ({ id }) => playback.modelOf(id),
    backendOf: (tool) =>
      runsForReal(tool) ? session.backendOf(tool) : Promise.resolve(playback.backendOf(tool)),
  };
}

async function play(
  session: Session,
  playback: Playback,
  inherited: Inheritance | undefined,
  interrupted?: AbortSignal,
): Promise<RunState> {
  const tree = new OwnedTree(UNSTORED, undefined, playback.onEvent);
  const { sequence: _sequence, at: _at, active_ms: _active, ...start } = playback.root.start;
  // A record has only the hashes of the project's files, so today's are read, and then compared.
  const instructions = await pinInstructions(session, tree, start.agent);
  const root = tree.start(crypto.randomUUID(), { ...start, instructions }, { inherited });
  const signal = AbortSignal.any([playback.signal, ...interrupted ? [interrupted] : []]);
  await driveTree(session, tree, root, { signal, approvals: playback.approver });
  interrupted?.throwIfAborted();
  return root;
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

/** Plays a record through `plan`. It calls no model, and starts no side effect, script or server. */
export async function replay(
  runtime: Runtime,
  recorded: History,
  plan: Plan,
  redact: Redact,
  options: ReplayOptions,
): Promise<Replayed> {
  const history = redactedHistory(recorded, redact);
  const playback = new Playback(history, plan, runtime.workspace.root);
  let difference = planDifference(history.plan, redactedPlan(planIdentity(plan), redact));
  if (!difference) {
    await using session = await replaySession(
      runtime,
      offline(plan, history.plan),
      playback,
      options,
    );
    const state = await play(session, playback, inheritedIn(history), options.signal);
    difference = playback.difference ?? outcomeDifference(playback, state);
  }
  const { id: run_id, start: { agent } } = playback.root;
  return {
    run_id,
    agent,
    matches: !difference,
    difference: difference ?? null,
    ...playback.played,
  };
}
