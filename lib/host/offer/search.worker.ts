// Searches run here, so that a slow one holds up no other request. It may only read.
import { statIfPresent } from "../../base/files.ts";
import type { Workspace } from "../../config/workspace.ts";
import { indexIdentity } from "../../retrieval/open_index.ts";
import { IndexReader } from "../../retrieval/reader.ts";
import { markStale } from "../../retrieval/stale.ts";
import type { PreparedQuery } from "../../retrieval/types.ts";
import { serve } from "../../sandbox/serve.ts";
import { heapKeeper } from "./heap.ts";

/** The part of a workspace that reading needs, as data that can be posted. */
export type IndexPlace = Pick<Workspace, "root" | "indexPath" | "config">;

let held: { reader: IndexReader; file: string } | undefined;
const keepHeapSmall = heapKeeper();

/** The open index. If its file was deleted and built anew, that is the new one. */
function readerOf({ indexPath }: IndexPlace): IndexReader {
  keepHeapSmall();
  // The file's time counts too: an index in a read-only folder is read into memory, and would not
  // show a later change.
  const file = `${indexIdentity(indexPath)} ${statIfPresent(indexPath)?.mtime?.getTime()}`;
  if (held?.file !== file) {
    held?.reader.close();
    held = undefined;
    held = { reader: IndexReader.open(indexPath), file };
  }
  return held.reader;
}

const methods = {
  search({ place, query }: { place: IndexPlace; query: PreparedQuery }) {
    const reader = readerOf(place);
    return markStale(place as Workspace, reader.search(query), reader);
  },
  get({ place, id }: { place: IndexPlace; id: string }) {
    const reader = readerOf(place);
    const document = reader.get(id);
    return document && markStale(place as Workspace, [document], reader)[0];
  },
};

export type SearchMethods = typeof methods;

serve(methods);
