// Starting and resuming runs.
import { InputError } from "../base/errors.ts";
import { sha256Hex } from "../base/hash.ts";
import { markedNames } from "../base/secrets.ts";
import { workspaceRedactor } from "../config/configured_secrets.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import type { Journal } from "../journal/journal.ts";
import { openJournal, withJournalOf } from "../journal/open.ts";
import { stateOf } from "../journal/rows.ts";
import type { Plan } from "../resolve/plan.ts";
import type { ResumeOptions, RunOptions } from "../runtime/options.ts";
import { resumeTree, type SessionSource } from "../runtime/resume.ts";
import {
  checkApproveNames,
  openSession,
  type Session,
  type SessionOptions,
} from "../runtime/session.ts";
import { checkInput, startTree, type Task } from "../runtime/start.ts";
import { rootIdOf } from "../runtime/take_over.ts";
import { recoverChanges } from "./changes_recovery.ts";
import type { Host } from "./host.ts";
import { type ContinueFrom, keptModel, pointerFor } from "./follow_up.ts";
import { loadRun } from "./history.ts";
import { planOf } from "./plans.ts";

export type { CommittedEvent } from "../runtime/owned_tree.ts";
export type { ApprovalHandler, DriveOptions, Progress } from "../runtime/options.ts";
export { MAX_INPUT_BYTES } from "../runtime/start.ts";
export { RunRefused } from "../runtime/take_over.ts";

/** A session that is opened when a run first needs it. */
function lazySession(
  host: Host,
  options: SessionOptions,
): AsyncDisposable & Pick<SessionSource, "session"> & { opened(): Promise<Session> | undefined } {
  let opening: Promise<Session> | undefined;
  return {
    async session(plan) {
      // Anything may have been edited since the run before.
      if (opening) (await opening).index?.touched();
      return await (opening ??= recoverChanges(host.workspace).then((message) => {
        if (message) options.onProgress?.({ type: "warning", message });
        return openSession(host, plan, options);
      }));
    },
    opened: () => opening,
    async [Symbol.asyncDispose]() {
      await (await opening?.catch(() => undefined))?.[Symbol.asyncDispose]();
    },
  };
}

/** How to open an {@link AgentSession}. */
export type AgentSessionOptions = SessionOptions & Pick<RunOptions, "model">;

/** One agent, resolved once, whose runs share its models, Workers and servers. Dispose of it. */
export class AgentSession implements AsyncDisposable {
  readonly #host: Host;
  readonly #plan: Plan;
  readonly #model: string | undefined;
  readonly #staged: boolean | undefined;
  readonly #redact: (text: string) => string;
  readonly #journal: Journal;
  readonly #lazy: ReturnType<typeof lazySession>;

  constructor(host: Host, agent: string, options: AgentSessionOptions = {}) {
    this.#plan = planOf(host, agent, options.model);
    this.#host = host;
    this.#model = options.model;
    this.#staged = options.staged;
    this.#redact = workspaceRedactor(host.workspace);
    this.#lazy = lazySession(host, options);
    this.#journal = openJournal(host.workspace);
  }

  /** Runs the agent until it ends or has to wait. A failed run is a record, not an exception. */
  async run(
    input: string,
    options: Omit<RunOptions, "model" | "sync"> & { continues?: ContinueFrom } = {},
  ): Promise<RunRecord> {
    const { runKey } = options;
    checkInput(input, runKey);
    const hidden = this.#redact(input).toWellFormed();
    for (
      const name of markedNames(hidden).filter((name) => !input.includes(`[redacted:${name}]`))
    ) {
      const message =
        `the input holds the value of the secret ${name}; the model reads [redacted:${name}] there`;
      options.onProgress?.({ type: "warning", message });
    }
    // A key that holds a secret is stored as its hash. The secret may not have been set before.
    const keys = runKey === undefined ? [] : [runKey, `sha256:${sha256Hex(runKey)}`];
    const task = {
      agent: this.#plan.root.name,
      input: hidden,
      model: this.#model,
      run_key: runKey && this.#redact(runKey) !== runKey ? keys[1] : runKey,
      ...await this.#attachments(options),
      staged: options.staged ?? this.#staged,
    };
    while (true) {
      for (const runKey of keys) {
        const keyed = await this.#journal.find({ runKey });
        if (keyed) return await this.#rejoin(keyed.id, task, options);
      }
      checkApproveNames(this.#plan, options.approve);
      const continues = options.continues &&
        await pointerFor(this.#journal, task.agent, options.continues);
      const record = await startTree(this.#journal, await this.#lazy.session(this.#plan), {
        ...task,
        continues,
      }, options);
      if (record) return record;
    }
  }

  /** Goes on with a run of this agent. Throws `RunRefused` when that is not safe. */
  async resume(id: string, options: Omit<ResumeOptions, "sync"> = {}): Promise<RunRecord> {
    const source = { plan: () => this.#plan, session: this.#lazy.session };
    return await resumeTree(this.#journal, await rootIdOf(this.#journal, id), source, options);
  }

  /** Says that someone else may have changed files, so that the next search looks at them again. */
  async filesChanged(): Promise<void> {
    (await this.#lazy.opened())?.index?.touched();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using _journal = this.#journal;
    await this.#lazy[Symbol.asyncDispose]();
  }

  async #attachments(options: RunOptions) {
    if (!options.attach?.length) return;
    const { readAttachments } = await import("../runtime/attachments.ts");
    return await readAttachments(this.#host.workspace, this.#redact, options);
  }

  /** A retry: gives back the run that has the task's key, resumed if it has not ended. */
  async #rejoin(
    id: string,
    task: Task,
    options: ResumeOptions & { continues?: ContinueFrom },
  ): Promise<RunRecord> {
    const state = stateOf(await this.#journal.read(id));
    const parts: string[] = (["agent", "input", "model"] as const).filter((part) =>
      state.start[part] !== task[part]
    );
    const { run, sequence } = state.start.continues ?? {};
    const { runId, from = sequence } = options.continues ?? {};
    if (run?.slice(0, runId?.length) !== runId || from !== sequence) parts.push("earlier run");
    const files = ({ attached, images }: Omit<Task, "staged">) =>
      [attached, ...images ?? []].map((it) => it?.blob).join();
    if (files(state.start) !== files(task)) parts.push("set of attachments");
    // A follow-up of a staged run is staged without being told.
    if (state.start.staged ? !task.staged && !run : task.staged) parts.push("setting of --staged");
    if (parts.length === 0) return state.final ? recordOf(state) : await this.resume(id, options);
    throw new InputError(
      "run_key_conflict",
      `the run key "${task.run_key}" belongs to the run ${id}, which has another ${
        parts.join(" and ")
      }`,
      { hint: "use a new key for a new task" },
    );
  }
}

/** One run, in a session of its own. */
export async function runAgent(
  host: Host,
  agent: string,
  input: string,
  options: RunOptions = {},
): Promise<RunRecord> {
  checkInput(input, options.runKey);
  await using session = new AgentSession(host, agent, options);
  return await session.run(input, options);
}

/** How to follow a run up. With `from`, it is forked after that event. */
export type ContinueOptions = RunOptions & Pick<ContinueFrom, "from">;

/** A new run that goes on from another's conversation, on the same model unless one is given. */
export async function continueRun(
  host: Host,
  id: string,
  input: string,
  options: ContinueOptions = {},
): Promise<RunRecord> {
  checkInput(input, options.runKey);
  const { state } = await loadRun(host.workspace, id);
  const { id: runId, start } = state;
  const model = options.model ?? keptModel(host.workspace, state);
  await using session = new AgentSession(host, start.agent, { ...options, model });
  return await session.run(input, { ...options, continues: { runId, from: options.from } });
}

/** Goes on with a run of any agent; a child's id resumes its whole tree. */
export async function resumeRun(
  host: Host,
  id: string,
  options: ResumeOptions = {},
): Promise<RunRecord> {
  await using lazy = lazySession(host, options);
  const source: SessionSource = {
    plan: ({ agent, model }) => planOf(host, agent, model),
    session: lazy.session,
  };
  return await withJournalOf(
    host.workspace,
    id,
    async (journal) => resumeTree(journal, await rootIdOf(journal, id), source, options),
  );
}
