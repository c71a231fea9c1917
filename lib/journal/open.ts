import { join } from "node:path";
import type { Awaitable } from "../base/async.ts";
import { statIfPresent } from "../base/files.ts";
import { runsDir, stateDirError } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import { type Journal, unknownRun } from "./journal.ts";
import { SqlJournal } from "./sql/journal.ts";
import { JOURNAL_FILE, SqliteStore } from "./sqlite/store.ts";

/** Opens the workspace's journal, creating it if need be. */
export function openJournal(workspace: Workspace): Journal {
  const folder = runsDir(workspace);
  if (!folder) throw stateDirError();
  const url = workspace.locations.journalUrl;
  if (!url) return new SqlJournal(new SqliteStore(folder));
  return new SqlJournal(
    import("./postgres/store.ts")
      .then(({ PostgresStore }) => PostgresStore.open(url, workspace.id, folder)),
  );
}

/**
 * Gives what `use` makes of the workspace's journal, or `otherwise` if no run has made one yet. The
 * answer is a promise only if `use` gives one, so that a local journal can be read synchronously.
 */
export function withJournal<T>(
  workspace: Workspace,
  otherwise: () => T,
  use: (journal: Journal) => Awaitable<T>,
): Awaitable<T> {
  const folder = runsDir(workspace);
  const exists = workspace.locations.journalUrl ||
    folder && statIfPresent(join(folder, JOURNAL_FILE));
  if (!exists) return otherwise();
  const journal = openJournal(workspace);
  const close = () => journal[Symbol.asyncDispose]();
  let answer: Awaitable<T> | undefined;
  try {
    answer = use(journal);
    return answer instanceof Promise ? answer.finally(close) : answer;
  } finally {
    if (!(answer instanceof Promise)) close();
  }
}

/** The same, for the journal that should hold the run `id`. */
export function withJournalOf<T>(
  workspace: Workspace,
  id: string,
  use: (journal: Journal) => Awaitable<T>,
): Awaitable<T> {
  return withJournal(workspace, () => {
    throw unknownRun(id);
  }, use);
}
