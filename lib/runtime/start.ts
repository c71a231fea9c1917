import { CtxError, InputError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { fingerprint } from "../base/hash.ts";
import { headBytes } from "../base/text.ts";
import type { EventBody } from "../core/events.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { seal } from "../journal/blobs.ts";
import { inheritedBy } from "../journal/earlier.ts";
import type { Batch, Journal } from "../journal/journal.ts";
import { planIdentity } from "../resolve/identity.ts";
import type { Plan } from "../resolve/plan.ts";
import type { Attachments } from "./attachments.ts";
import { pinContext } from "./context.ts";
import { driveTree } from "./drive_tree.ts";
import type { DriveOptions } from "./options.ts";
import { KEY_TAKEN, OwnedTree } from "./owned_tree.ts";
import type { Session } from "./session.ts";
import { traced } from "./tracing.ts";
import { workplaceForNew } from "./workplace.ts";

/** The most that a run's input may hold. */
export const MAX_INPUT_BYTES = MIB;

/** What a new run is asked to do. */
export type Task =
  & Pick<
    EventBody<"run_started">,
    "agent" | "input" | "model" | "run_key" | "batch" | "continues"
  >
  & Partial<Attachments>
  & { staged?: boolean };

/** A NUL, or control characters that no terminal log has: a tenth of compressed data is those. */
function isBinary(input: string): boolean {
  // deno-lint-ignore no-control-regex
  const controls = input.match(/[\x01-\x06\x10-\x19\x1c\x1d]/g)?.length ?? 0;
  return input.includes("\0") || controls > 8 + input.length / 25;
}

export function checkInput(input: string, runKey: string | undefined): void {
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

const storedPlans = new WeakMap<Plan, NonNullable<Batch["plan"]>>();

/** Runs a task until it ends or has to wait. Undefined if another run has just taken its run key. */
export async function startTree(
  journal: Journal,
  session: Session,
  { staged, ...task }: Task,
  options: DriveOptions,
): Promise<RunRecord | undefined> {
  const plan = storedPlans.getOrInsertComputed(session.plan, () => {
    const identity = planIdentity(session.plan);
    return { identity, hash: fingerprint(identity) };
  });
  const inherited = await inheritedBy(journal, task.continues);
  const id = crypto.randomUUID();
  await using lease = (await journal.own(id))!;
  const tree = new OwnedTree(lease, undefined, options.onEvent);
  const { continues } = task;
  await using place = await workplaceForNew(
    { journal, session, tree, id },
    { staged, continues },
    options,
  );
  const { alias } = session.plan.root.model;
  const { blobs = [], ...asked } = task;
  for (const [hash, bytes] of blobs) tree.keep(hash, () => seal(bytes, session.secrets));
  const context = await pinContext(session, tree, task.agent, task.input);
  const start = { type: "run_started", ...asked, ...context, alias, plan: plan.hash } as const;
  const root = tree.start(id, { ...start, staged: place.staged }, { plan, inherited });
  try {
    await tree.commit();
  } catch (error) {
    if (error instanceof CtxError && error.code === KEY_TAKEN) return;
    throw error;
  }
  using _trace = await traced(session, root, plan.identity, options);
  await driveTree(place.session, tree, root, options);
  (options.stoppedAs ?? place.stoppedAs)?.(root);
  return recordOf(root);
}
