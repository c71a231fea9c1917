// What is done with whole runs: export, import and replay.
import { resolve } from "node:path";
import { InputError } from "../base/errors.ts";
import { statIfPresent } from "../base/files.ts";
import { isInside, realPath } from "../base/paths.ts";
import { configuredSecrets, workspaceRedactor } from "../config/configured_secrets.ts";
import { runsDir, stateDirError } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import type { RunRecord } from "../core/record.ts";
import { openJournal, withJournalOf } from "../journal/open.ts";
import { replay, type Replayed, type ReplayOptions } from "../replay/replay.ts";
import { exportTree } from "../transfer/export.ts";
import { type History, historyOf, startOf, withEarlier } from "../transfer/history.ts";
import { type Imported, importTree } from "../transfer/import.ts";
import { readRunFile } from "../transfer/run_file.ts";
import { Spool } from "../transfer/spool.ts";
import type { Host } from "./host.ts";
import { planOf, resolverOf } from "./plans.ts";

/** What was written, and the root of the tree that it holds. */
export interface Exported {
  output: string;
  bytes: number;
  run: RunRecord;
}

function spoolOf(workspace: Workspace): Spool {
  const folder = runsDir(workspace);
  if (!folder) throw stateDirError();
  return new Spool(folder);
}

/** Writes the whole tree that a run belongs to. Throws `RunRefused` while a process drives it. */
export async function exportRun(workspace: Workspace, id: string, file: string): Promise<Exported> {
  return await withJournalOf(workspace, id, async (journal) => {
    const output = realPath(resolve(workspace.locations.cwd, file));
    const isOurs = output === workspace.indexPath ||
      isInside(realPath(runsDir(workspace)!), output);
    if (isOurs || file === "-" || /[\\/]$/.test(file) || statIfPresent(output)?.isFile === false) {
      throw new InputError("usage", `cannot export to ${file}: it is ctx's data, or not a file`, {
        hint: "name a file such as run.json",
      });
    }
    using spool = spoolOf(workspace);
    const secrets = configuredSecrets(workspace);
    return { output, ...await exportTree(journal, id, secrets, output, spool) };
  });
}

/** The alias that a record ran on, if this workspace has it. */
function aliasHere({ config }: Workspace, history: History): string | undefined {
  const { model } = startOf(history);
  return Object.hasOwn(config.models, model ?? "") ? model : undefined;
}

/** Loads an exported tree, all of it or none. It runs nothing. */
export async function importRun(host: Host, path: string): Promise<Imported> {
  const { workspace } = host;
  using spool = spoolOf(workspace);
  const file = readRunFile(resolve(workspace.locations.cwd, path), path, spool);
  if (file.plan.workspace !== workspace.id) {
    const [theirs, ours] = [file.plan.workspace, workspace.id].map((id) => JSON.stringify(id));
    throw new InputError(
      "other_workspace",
      `${path} is from the workspace ${theirs}, not ${ours}`,
      {
        hint: "give both checkouts the same [workspace] id before the run starts",
      },
    );
  }
  const resolver = resolverOf(host);
  const { agent } = startOf(file);
  const today = resolver.agents.has(agent)
    ? resolver.plan(agent, [], aliasHere(workspace, file))
    : undefined;
  await using journal = openJournal(workspace);
  return await importTree(journal, file, {
    redact: workspaceRedactor(workspace),
    preparationsOf: (name) =>
      today?.agents.get(name)?.tools.flatMap(({ preparation }) => preparation ?? []) ?? [],
  });
}

/** Plays a run, or an exported file, through today's plan. It stores no run. */
export async function replayRun(
  host: Host,
  source: string,
  options: ReplayOptions = {},
): Promise<Replayed> {
  const { workspace } = host;
  const path = resolve(workspace.locations.cwd, source);
  const history = !/^[0-9a-f-]+$/.test(source) || statIfPresent(path)?.isFile
    ? readRunFile(path, source)
    : await withJournalOf(
      workspace,
      source,
      async (journal) => withEarlier(journal, historyOf(await journal.read(source))),
    );
  const plan = planOf(host, startOf(history).agent, aliasHere(workspace, history));
  return await replay(host, history, plan, workspaceRedactor(workspace), options);
}
