import { CtxError } from "../base/errors.ts";
import { draftOf } from "../base/files.ts";
import { redactor, type SecretForm, secretForms } from "../base/secrets.ts";
import { utf8 } from "../base/text.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { subtree } from "../core/state.ts";
import { seal, unseal } from "../journal/blobs.ts";
import type { Journal } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import { ownedError, rootIdOf, takeOver } from "../runtime/take_over.ts";
import { allRuns, blobsOf, redactedHistory, withEarlier } from "./history.ts";
import { MAX_RUN_FILE_BYTES, runFilePieces } from "./run_file.ts";

function checkSize(bytes: number): void {
  if (bytes <= MAX_RUN_FILE_BYTES) return;
  throw new CtxError("too_large", "the run takes more than the limit of 256 MiB", {
    hint: "resume it on this machine, or copy the state folder",
  });
}

async function blobText(journal: Journal, hash: string, forms: readonly SecretForm[]) {
  const stored = await journal.blob(hash);
  if (!stored) throw new CtxError("not_found", "the run was pruned while it was being exported");
  // It may hold a secret that was not set when it was stored.
  const sealed = await unseal(hash, stored, forms).then(
    (bytes) => seal(bytes, forms),
    () => stored,
  );
  return sealed.toBase64();
}

/** A tree that has ended no longer changes, so it can be read while another command holds it. */
async function endedTree(journal: Journal, rootId: string) {
  const stored = await journal.read(rootId);
  const root = stateOf(stored);
  if (!root.final) throw await ownedError(journal, rootId);
  return { root, identity: stored.plan };
}

/** Writes the whole tree of the run `id` to `path`, less the values of the variables `secrets`. */
export async function exportTree(
  journal: Journal,
  id: string,
  secrets: readonly string[],
  path: string,
): Promise<{ bytes: number; run: RunRecord }> {
  const rootId = await rootIdOf(journal, id);
  const stored = await journal.size(rootId);
  // Blobs are written in base64.
  checkSize(stored.events + stored.blobs * 4 / 3);
  await using taken = await takeOver(journal, rootId);
  const { root, identity } = taken ?? await endedTree(journal, rootId);
  const runs = subtree(root).map(({ id, events }) => ({ id, events }));
  const history = await withEarlier(journal, { plan: identity, runs });
  const blobs = [...blobsOf(allRuns(history))];
  const forms = secretForms(secrets);
  using draft = draftOf(path, 0o600);
  let bytes = 0;
  for (const piece of runFilePieces(redactedHistory(history, redactor(secrets)), blobs)) {
    const part = utf8(
      typeof piece === "string" ? piece : await blobText(journal, piece.blob, forms),
    );
    checkSize(bytes += part.length);
    draft.write(part);
  }
  draft.finish();
  return { bytes, run: recordOf(root) };
}
