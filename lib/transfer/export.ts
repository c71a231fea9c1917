import { CtxError } from "../base/errors.ts";
import { draftOf } from "../base/files.ts";
import { redactor, type SecretForm, secretForms } from "../base/secrets.ts";
import { utf8 } from "../base/text.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { subtree } from "../core/state.ts";
import { seal, unseal } from "../journal/blobs.ts";
import type { Journal, KeepOutput } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import { ownedError, rootIdOf, takeOver } from "../runtime/take_over.ts";
import { allRuns, blobsOf, redactedHistory, withEarlier } from "./history.ts";
import { MAX_RUN_FILE_BYTES, runFilePieces } from "./run_file.ts";
import { release, type Spool } from "./spool.ts";

/** How much is turned into base64 at a time: a multiple of three, so that the pieces join. */
const ENCODED_BYTES = 3 * 16_384;

function checkSize(bytes: number): void {
  if (bytes <= MAX_RUN_FILE_BYTES) return;
  throw new CtxError("too_large", "the run takes more than the limit of 256 MiB", {
    hint: "resume it on this machine, or copy the state folder",
  });
}

async function sealedBlob(journal: Journal, hash: string, forms: readonly SecretForm[]) {
  const stored = await journal.blob(hash);
  if (!stored) throw new CtxError("not_found", "the run was pruned while it was being exported");
  // It may hold a secret that was not set when it was stored.
  const bytes = await unseal(hash, stored, forms).catch(() => undefined);
  if (!bytes) return stored;
  if (stored.buffer !== bytes.buffer) release(stored);
  const sealed = seal(bytes, forms);
  if (bytes.buffer !== sealed.buffer) release(bytes);
  return sealed;
}

function writeBase64(bytes: Uint8Array, write: (text: string) => void): void {
  for (let at = 0; at < bytes.length; at += ENCODED_BYTES) {
    write(bytes.subarray(at, at + ENCODED_BYTES).toBase64());
  }
  release(bytes);
}

/** A tree that has ended no longer changes, so it can be read while another command holds it. */
async function endedTree(journal: Journal, rootId: string, keep: KeepOutput) {
  const stored = await journal.read(rootId, keep);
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
  spool: Spool,
): Promise<{ bytes: number; run: RunRecord }> {
  const rootId = await rootIdOf(journal, id);
  const stored = await journal.size(rootId);
  // Blobs are written in base64.
  checkSize(stored.events + stored.blobs * 4 / 3);
  const redact = redactor(secrets);
  const keep = (output: string) => spool.stow(redact(output));
  await using taken = await takeOver(journal, rootId, undefined, keep);
  const { root, identity } = taken ?? await endedTree(journal, rootId, keep);
  const runs = subtree(root).map(({ id, events }) => ({ id, events }));
  const history = await withEarlier(journal, { plan: identity, runs }, keep);
  const blobs = [...blobsOf(allRuns(history))];
  const forms = secretForms(secrets);
  using draft = draftOf(path, 0o600);
  let bytes = 0;
  const write = (text: string) => {
    const part = utf8(text);
    checkSize(bytes += part.length);
    draft.write(part);
    release(part);
  };
  for (const piece of runFilePieces(redactedHistory(history, redact), blobs, spool.fetch)) {
    if (typeof piece === "string") write(piece);
    else writeBase64(await sealedBlob(journal, piece.blob, forms), write);
  }
  draft.finish();
  return { bytes, run: recordOf(root) };
}
