import { count } from "../../base/text.ts";
import { applyRun, ChangesRefused, RunRefused, undoRun } from "../../host/changes.ts";

import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { noteFault } from "../report_error.ts";
import { columns, dim, note, print, printJson, warn } from "../terminal.ts";
import { noteEffects, noteRunsLater, pathText } from "./text.ts";

async function carry(call: Invocation, verb: "apply" | "undo"): Promise<number | void> {
  const dryRun = call.has("dry-run");
  const options = { expect: call.text("expect"), skip: call.list("skip"), dryRun };
  try {
    // `stopSignal` takes over Ctrl-C, which then stops this only before its first write or after
    // its last.
    const done = await (verb === "apply" ? applyRun : undoRun)(call.host, call.args[0]!, {
      ...options,
      signal: call.stopSignal(),
    });
    if (call.json) return printJson(done);
    const { files, status } = done;
    const rows = files.map((
      it,
    ) => [it.change, pathText(it.path), it.merged ? dim("merged with later edits") : ""]);
    if (files.length) print(columns(rows));
    if (verb === "apply") noteRunsLater(files);
    noteEffects("cannot undo", done.cannot_undo);
    if (done.ignored_stay) warn("whatever its programs wrote to paths that git ignores stays");
    if (verb === "apply" && files.length && status !== "completed") {
      warn(`the run is ${status.replace("_", " ")}, so its work may be half done`);
    }
    const did = dryRun ? `would ${verb}` : verb === "apply" ? "applied" : "undid";
    note(files.length ? `${did} changes to ${count(files.length, "file")}` : `nothing to ${verb}`);
  } catch (error) {
    if (!(error instanceof ChangesRefused || error instanceof RunRefused)) throw error;
    const { code, message, hint } = error;
    noteFault(message, hint);
    const paths = error instanceof ChangesRefused ? error.paths : [];
    if (call.json) printJson({ error: { code, message, hint, paths } });
    return 4;
  }
}

export const apply: Handler = (call) => carry(call, "apply");

export const undo: Handler = (call) => carry(call, "undo");
