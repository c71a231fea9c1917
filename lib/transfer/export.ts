import { CtxError } from "../base/errors.ts";
import { redactor, secretForms } from "../base/secrets.ts";
import { utf8 } from "../base/text.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { subtree } from "../core/state.ts";
import { seal, unseal } from "../journal/blobs.ts";
import type { Journal } from "../journal/journal.ts";
import { ownedError, rootIdOf, takeOver } from "../runtime/take_over.ts";
import { allRuns, blobsOf, redactedHistory, withEarlier } from "./history.ts";
import { formatRunFile, MAX_RUN_FILE_BYTES } from "./run_file.ts";

function checkSize(bytes: number): void {
  if (bytes <= MAX_RUN_FILE_BYTES) return;
  throw new CtxError("too_large", "the run takes more than the limit of 256 MiB", {
    hint: "resume it on this machine, or copy the state folder",
  });
}

/** The file for the whole tree of the run `id`, less the values of the variables `secrets`. */
export async function exportTree(
  journal: Journal,
  id: string,
  secrets: readonly string[],
): Promise<{ file: Uint8Array; run: RunRecord }> {
  const rootId = await rootIdOf(journal, id);
  await using taken = await takeOver(journal, rootId);
  if (!taken) throw await ownedError(journal, rootId);
  const runs = subtree(taken.root).map(({ id, events }) => ({ id, events }));
  const history = await withEarlier(journal, { plan: taken.identity, runs });
  const forms = secretForms(secrets);
  const blobs = new Map<string, Uint8Array>();
  let size = 0;
  for (const hash of blobsOf(allRuns(history))) {
    const stored = (await journal.blob(hash))!;
    checkSize(size += stored.length * 4 / 3);
    // It may hold a secret that was not set when it was stored.
    blobs.set(
      hash,
      await unseal(hash, stored, forms).then((bytes) => seal(bytes, forms), () => stored),
    );
  }
  const file = utf8(
    formatRunFile(redactedHistory(history, redactor(secrets)), blobs),
  );
  checkSize(file.length);
  return { file, run: recordOf(taken.root) };
}
