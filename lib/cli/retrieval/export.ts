import { indexAsJson, writeIndex } from "../../host/index/export.ts";
import type { Invocation } from "../invocation.ts";
import { note, printJson, printPart } from "../terminal.ts";

/** `ctx export`. */
export async function exportCommand(call: Invocation): Promise<void> {
  const file = call.text("output") ?? "-";
  if (file === "-" || file === "/dev/stdout") {
    for (const piece of await indexAsJson(call.host)) printPart(piece);
    return;
  }
  const output = await writeIndex(call.host, file);
  if (call.json) printJson({ output });
  else note(`Wrote ${file}.`);
}
