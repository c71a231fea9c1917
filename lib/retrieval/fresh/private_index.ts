import { dirname } from "node:path";
import * as sqlite from "node:sqlite";
import { explain } from "../../base/explain.ts";
import { isMissing } from "../../base/paths.ts";
import { readIndex } from "../open_index.ts";
import { sidecarPath } from "../vectors/sidecar.ts";

/**
 * Copies the index, as it is at one moment, to a new folder that only the user can read. A
 * `Refresher` on that copy can follow a private copy of the tree, and the real index never hears of it.
 */
export async function copyIndex(indexPath: string, copyPath: string): Promise<void> {
  using db = readIndex(indexPath);
  try {
    Deno.mkdirSync(dirname(copyPath), { recursive: true, mode: 0o700 });
    Deno.writeFileSync(copyPath, new Uint8Array(), { mode: 0o600 });
    // In one step, since a sync between two would start it over.
    await sqlite.backup(db, copyPath, { rate: -1 });
    await Deno.copyFile(sidecarPath(indexPath), sidecarPath(copyPath)).catch((error) => {
      if (!isMissing(error)) throw error;
    });
  } catch (error) {
    throw explain(error, copyPath);
  }
}
