// What a run did to files: showing it, carrying it into the workspace, and taking it out again.
import { InputError } from "../base/errors.ts";
import { realPathIfVisible } from "../base/paths.ts";
import { secretForms } from "../base/secrets.ts";
import { appliedIn, noteApplied } from "../changes/catch_up.ts";
import { isSameBytes } from "../changes/content.ts";
import { blobReader, copyFolder, sealedBlob } from "../changes/copies.ts";
import { type LastingEffect, lastingEffects, mayHaveWrittenIgnored } from "../changes/effects.ts";
import { type FileDiff, fileDiffs, fingerprintOf } from "../changes/review.ts";
import { wholeFence } from "../changes/rules.ts";
import { whyRunsLater } from "../changes/runs_later.ts";
import {
  type Obstacle,
  type Planned,
  planSteps,
  reversed,
  sinceApplied,
} from "../changes/steps.ts";
import { Overtaken, Transactions } from "../changes/transaction.ts";
import { configuredSecrets } from "../config/configured_secrets.ts";
import type { Workspace } from "../config/workspace.ts";
import {
  type ChangedPath,
  joined,
  netChanges,
  touchedBy,
  unsettledChanges,
} from "../core/changes.ts";
import type { FileChange } from "../core/events.ts";
import { isStaged, rootOf, type RunState, type RunStatus } from "../core/state.ts";
import { recordOf } from "../core/record.ts";
import { redactedBytes, seal, unseal } from "../journal/blobs.ts";
import { withJournalOf } from "../journal/open.ts";
import { stateOf } from "../journal/rows.ts";
import { allTools } from "../resolve/plan.ts";
import { ownedError, rootIdOf } from "../runtime/take_over.ts";
import { protectedPaths } from "../tools/files/protected_paths.ts";
import { allPlaces } from "../tools/prompt/sources.ts";
import { recordKilledPrograms, transactionFolder } from "./changes_recovery.ts";
import { ChangesRefused } from "./changes_refused.ts";
import type { Host } from "./host.ts";
import { resolverOf } from "./plans.ts";

export type { FileDiff, LastingEffect, Obstacle };
export { ChangesRefused };
export { RunRefused } from "../runtime/take_over.ts";

/** What a run and its children changed. */
export interface RunDiff {
  run_id: string;
  staged: boolean;
  /** Names exactly these changes. `apply` and `undo` take it as `expect`. */
  fingerprint: string;
  files: FileDiff[];
  /** Files with a mark where they hold a configured secret, so that only `apply` gets them right. */
  redacted: string[];
  /** What the file tools of a staged run wrote where git ignores it. It is never applied. */
  ignored: string[];
  /** The calls whose effects are not among `files`, or not all of them. */
  cannot_undo: LastingEffect[];
}

/** How to apply or undo. */
export interface ApplyOptions {
  /** The fingerprint of the diff that was reviewed. Any other change is refused. */
  expect?: string;
  /** Files and folders to leave as they are, relative to the workspace. */
  skip?: readonly string[];
  /** Only finds out whether it would work. */
  dryRun?: boolean;
  signal?: AbortSignal;
}

/** What an apply or an undo did to the workspace. A file that needed nothing is not listed. */
export interface Applied {
  run_id: string;
  /** The run's. One that has not completed may have left its work half done. */
  status: RunStatus;
  fingerprint: string;
  /** `merged`: the file was edited since, and keeps those edits. */
  files: (ChangedPath & { merged: boolean; runs_later: string | null })[];
  /** Empty after an apply. */
  cannot_undo: LastingEffect[];
  /** After an undo: programs may have written where git ignores, and that stays. */
  ignored_stay: boolean;
}

/** The changes of a run, which may be live. It needs only the journal. */
export async function diffRun(workspace: Workspace, id: string): Promise<RunDiff> {
  await recordKilledPrograms(workspace);
  return await withJournalOf(workspace, id, async (journal) => {
    const tree = await journal.read(id);
    const state = stateOf(tree);
    const changes = netChanges(state);
    const secrets = secretForms(configuredSecrets(workspace));
    const marked = new Set<string | null>();
    const read = async (hash: string) => {
      const stored = await sealedBlob(journal, hash);
      // It may hold a secret that was not set when it was stored.
      const exact = await unseal(hash, stored, secrets).catch(() => undefined);
      const shown = redactedBytes(exact ? seal(exact, secrets) : stored);
      if (!exact || !isSameBytes(exact, shown)) marked.add(hash);
      return shown;
    };
    const files = await fileDiffs(changes, read);
    const isMarked = ({ path, patch, added }: FileDiff) =>
      (added === null || patch.includes("[redacted:")) &&
      changes.some((it) => it.path === path && (marked.has(it.before) || marked.has(it.after)));
    return {
      run_id: state.id,
      staged: isStaged(state),
      fingerprint: fingerprintOf(changes),
      files,
      redacted: marked.size ? files.filter(isMarked).map(({ path }) => path) : [],
      ignored: joined(touchedBy(state)).filter(({ ignored }) => ignored).map(({ path }) => path),
      cannot_undo: lastingEffects(state, tree.plan),
    };
  });
}

/** The files of every agent and tool here, since a run file could claim to be any agent's. */
function planFilesOf(host: Host): string[] {
  const resolver = resolverOf(host);
  const agents = new Map(
    resolver.agents.keys().flatMap((name) => {
      const agent = resolver.agent(name, []);
      return agent ? [[name, agent] as const] : [];
    }),
  );
  const steering = agents.values().flatMap(({ promptSources: it }) => it ? allPlaces(it) : []);
  return [...agents.values(), ...allTools({ agents })].flatMap(({ files }) => files ?? [])
    .map(realPathIfVisible).concat(...steering);
}

/** The run's changes, and those of the runs that it goes on from, less what is to be skipped. */
function selected(state: RunState, { expect, skip = [] }: ApplyOptions, undoes: boolean) {
  const recorded = netChanges(state);
  const changes = undoes ? [...recorded, ...unsettledChanges(state)] : recorded;
  const carried = state.start.staged?.carried?.filter(({ ignored }) => !ignored) ?? [];
  if (expect !== undefined && expect !== fingerprintOf(recorded)) {
    const hint = `review them again with \`ctx agent diff ${state.id}\``;
    throw new ChangesRefused(
      "not_as_reviewed",
      "the run's changes are not the expected ones",
      hint,
    );
  }
  const names = skip.map((name) => name.replace(/^\.\/|\/+$/g, ""));
  const covers = (name: string, { path }: FileChange) => `${path}/`.startsWith(`${name}/`);
  const idle = names.find((name) => ![...changes, ...carried].some((it) => covers(name, it)));
  if (idle !== undefined) {
    throw new InputError("usage", `cannot skip ${idle}: the run did not change it`, {
      hint: `give a path as \`ctx agent diff ${state.id} --stat\` lists it`,
    });
  }
  const isWanted = (change: FileChange) => !names.some((name) => covers(name, change));
  return { changes: changes.filter(isWanted), carried: carried.filter(isWanted) };
}

function requireClear(verb: string, id: string, { refused, conflicts }: Omit<Planned, "steps">) {
  const [said, skip] = [
    `cannot ${verb} ${id}, so nothing was changed`,
    "leave them out with --skip PATH",
  ];
  if (refused.length) {
    throw new ChangesRefused("path_refused", `${said}; no tool may write these:`, skip, refused);
  }
  if (conflicts.length === 0) return;
  const hint = `put your edits aside and try again, or ${skip}`;
  throw new ChangesRefused("conflict", `${said}; these conflict:`, hint, conflicts);
}

async function carry(host: Host, id: string, verb: "apply" | "undo", options: ApplyOptions) {
  const { workspace } = host;
  await recordKilledPrograms(workspace);
  return await withJournalOf(workspace, id, async (journal): Promise<Applied> => {
    const rootId = await rootIdOf(journal, id);
    const { root } = workspace;
    using transactions = await Transactions.open(
      transactionFolder(workspace)!,
      root,
      options.signal,
    );
    await transactions.recover();
    // A dry run takes no lease, which would get in the way of a resume.
    await using lease = options.dryRun ? undefined : await journal.own(rootId);
    const tree = await journal.read(id);
    if (options.dryRun ? tree.owned : !lease) throw await ownedError(journal, rootId);
    const state = stateOf(tree);
    const fence = wholeFence(
      workspace,
      protectedPaths({ workspace, planFiles: planFilesOf(host) }),
    );
    const read = blobReader(journal, secretForms(configuredSecrets(workspace)));
    const held = verb === "undo";
    const changes = await sinceApplied(fence, { ...selected(state, options, held), held }, read);
    const planned = await planSteps(fence, held ? reversed(changes) : changes, read);
    requireClear(verb, state.id, planned);
    options.signal?.throwIfAborted();
    const steps = planned.steps.sort((a, b) => a.path < b.path ? -1 : 1);
    try {
      if (steps.length && !options.dryRun) await transactions.run(`${verb} of ${state.id}`, steps);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
      const conflicts = [{ path: error.path, why: "it changed meanwhile" }];
      requireClear(verb, state.id, { refused: [], conflicts });
    }
    if (isStaged(state) && !options.dryRun) {
      const folder = copyFolder(workspace, rootId);
      const applied = appliedIn(folder);
      for (const { path, after } of changes) applied.set(path, held ? undefined : after);
      noteApplied(folder, applied);
    }
    return {
      run_id: state.id,
      status: recordOf(rootOf(state)).status,
      fingerprint: fingerprintOf(netChanges(state)),
      files: steps.map(({ path, from, to, merged }) => ({
        path,
        change: !from ? "added" : to ? "modified" : "deleted",
        merged,
        runs_later: whyRunsLater(path, from, to) ?? null,
      })),
      cannot_undo: verb === "undo" ? lastingEffects(state, tree.plan) : [],
      ignored_stay: verb === "undo" && mayHaveWrittenIgnored(state),
    };
  });
}

/** Carries a run's changes into the workspace, all or none. Throws {@link ChangesRefused}. */
export function applyRun(host: Host, id: string, options: ApplyOptions = {}): Promise<Applied> {
  return carry(host, id, "apply", options);
}

/** Takes a run's changes out of the workspace, all or none. Throws {@link ChangesRefused}. */
export function undoRun(host: Host, id: string, options: ApplyOptions = {}): Promise<Applied> {
  return carry(host, id, "undo", options);
}
