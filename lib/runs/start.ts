import { InputError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { markedNames } from "../base/secrets.ts";
import { headBytes } from "../base/text.ts";
import { workspaceRedactor } from "../config/configured_secrets.ts";
import { planIdentity } from "../resolve/identity.ts";
import { orThrow, Resolver } from "../resolve/resolver.ts";
import { driveTree } from "./drive_tree.ts";
import type { RunStarted } from "./events.ts";
import { Journal, type RunRow } from "./journal.ts";
import type { RunOptions, Runtime } from "./options.ts";
import type { RunRecord } from "./record.ts";
import { resumeRow } from "./resume.ts";
import { tryOwn } from "./run_lock.ts";
import { RunTree } from "./run_tree.ts";
import { openSession } from "./session.ts";
import { readRecord } from "./views.ts";

/** The most that a run's input may hold. */
export const MAX_INPUT_BYTES = MIB;

/** A NUL, or control characters that no terminal log has: a tenth of compressed data is those. */
function isBinary(input: string): boolean {
  // deno-lint-ignore no-control-regex
  const controls = input.match(/[\x01-\x06\x10-\x19\x1c\x1d]/g)?.length ?? 0;
  return input.includes("\0") || controls > 8 + input.length / 25;
}

function checkInput(input: string, runKey: string | undefined): void {
  if (input.trim() === "") {
    throw new InputError("usage", "the input is empty", {
      hint: "give the agent a question or a task",
    });
  }
  if (headBytes(input, MAX_INPUT_BYTES).length < input.length) {
    throw new InputError("too_large", "the input is over the limit of 1 MiB", {
      hint: "put the material in a file that the agent can read",
    });
  }
  if (isBinary(input)) {
    throw new InputError("usage", "the input is binary data, not text", {
      hint: "give the task in words, and name any file that the agent should read",
    });
  }
  if (runKey === "") {
    throw new InputError("usage", "the run key is empty", {
      hint: "check the variable that it comes from",
    });
  }
}

/** A retry: gives back the run that has this key, resumed if it has not ended. */
function rejoin(
  runtime: Runtime,
  journal: Journal,
  row: RunRow,
  wanted: Partial<RunStarted>,
  options: RunOptions,
) {
  const [start] = journal.storedEvents(row.key, 0, 1) as RunStarted[];
  const record = readRecord(journal, row);
  const differing = (["agent", "input", "model"] as const).filter((part) =>
    start![part] !== wanted[part]
  );
  if (differing.length) {
    const message =
      `the run key "${options.runKey}" belongs to the run ${row.id}, which has another ${
        differing.join(" and ")
      }`;
    throw new InputError("run_key_conflict", message, { hint: "use a new key for a new task" });
  }
  return row.record ? record : resumeRow(runtime, journal, row, options);
}

/** Runs an agent until it ends or has to wait. A failed run is a record, not an exception. */
export async function runAgent(
  runtime: Runtime,
  agent: string,
  input: string,
  options: RunOptions = {},
): Promise<RunRecord> {
  const { workspace, extensions } = runtime;
  const { model, runKey } = options;
  checkInput(input, runKey);
  const plan = orThrow((problems) =>
    new Resolver(workspace, extensions).plan(agent, problems, model)
  );
  const wanted = {
    agent,
    input: workspaceRedactor(workspace)(input).toWellFormed(),
    model,
    run_key: runKey,
  };
  const hidden = markedNames(wanted.input).filter((name) => !input.includes(`[redacted:${name}]`));
  for (const name of hidden) {
    const message =
      `the input holds the value of the secret ${name}; the model reads [redacted:${name}] there`;
    options.onProgress?.({ type: "warning", message });
  }
  using journal = Journal.open(workspace);
  const keyed = () => runKey === undefined ? undefined : journal.findByRunKey(runKey);

  if (!keyed()) {
    await using session = await openSession(runtime, plan, options);
    const harness = await session.harnessOf(agent, wanted.input);
    const id = crypto.randomUUID();
    using lock = tryOwn(journal, id)!;
    const tree = RunTree.empty(journal);
    tree.listener = options.onEvent;
    try {
      tree.start(
        id,
        () => ({
          type: "run_started",
          ...wanted,
          harness,
          plan: journal.addPlan(planIdentity(plan)),
        }),
      );
    } catch (error) {
      lock.discard();
      // Another process took the key meanwhile, and its unique index refused ours.
      if (!keyed()) throw error;
    }
    if (tree.runs.length) return await driveTree(session, tree, lock);
  }
  return await rejoin(runtime, journal, keyed()!, wanted, options);
}
