import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { draftOf, statIfPresent } from "../../base/files.ts";
import { realPath } from "../../base/paths.ts";
import { gathered } from "../../base/text.ts";
import { exportIndex } from "../../retrieval/export.ts";
import type { Invocation } from "../invocation.ts";
import { note, printJson, printPart } from "../terminal.ts";
import { indexedWorkspace } from "./inspect.ts";

/** `ctx export`. */
export async function exportCommand(call: Invocation): Promise<void> {
  const { indexPath } = await indexedWorkspace(call);
  const output = call.text("output");
  if (output === undefined || output === "-" || output === "/dev/stdout") {
    for (const piece of gathered(exportIndex(indexPath))) printPart(piece);
    return;
  }
  const path = realPath(resolve(output));
  if (path.replace(/-(wal|shm)$/, "") === indexPath || statIfPresent(path)?.isFile === false) {
    throw new InputError("usage", `cannot export to ${output}: it is the index, or not a file`, {
      hint: "name a file such as data.json, or leave --output out to print",
    });
  }
  using draft = draftOf(path);
  for (const piece of gathered(exportIndex(indexPath))) draft.write(piece);
  draft.finish();
  if (call.json) printJson({ output: path });
  else note(`Wrote ${output}.`);
}
