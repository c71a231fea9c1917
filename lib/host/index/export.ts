// The whole index as JSON.
import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { draftOf, statIfPresent } from "../../base/files.ts";
import { realPath } from "../../base/paths.ts";
import { gathered } from "../../base/text.ts";
import { exportIndex } from "../../retrieval/export.ts";
import type { Host } from "../host.ts";
import { indexedWorkspace } from "./status.ts";

/** The JSON in pieces, so that it is never held whole. */
export async function indexAsJson(host: Host): Promise<Iterable<string>> {
  return gathered(exportIndex((await indexedWorkspace(host)).indexPath));
}

/** Writes the JSON to `file`, and gives that file's real path. */
export async function writeIndex(host: Host, file: string): Promise<string> {
  const pieces = await indexAsJson(host);
  const { indexPath, locations: { cwd } } = host.workspace;
  const path = realPath(resolve(cwd, file));
  if (path.replace(/-(wal|shm)$/, "") === indexPath || statIfPresent(path)?.isFile === false) {
    throw new InputError("usage", `cannot export to ${file}: it is the index, or not a file`, {
      hint: "name a file such as data.json, or leave --output out to print",
    });
  }
  using draft = draftOf(path);
  for (const piece of pieces) draft.write(piece);
  draft.finish();
  return path;
}
