import { count } from "../../base/text.ts";
import { diffRun, type FileDiff } from "../../host/changes.ts";
import type { Handler } from "../command.ts";
import { diffLine } from "../runs/run_text.ts";
import {
  columns,
  dim,
  green,
  join,
  note,
  print,
  printExact,
  printJson,
  red,
  warn,
} from "../terminal.ts";
import { noteEffects, noteRunsLater, pathText } from "./text.ts";

function printStat(files: readonly FileDiff[]): void {
  print(columns(files.map(({ change, path, added, removed }) => [
    change,
    pathText(path),
    added === null ? dim("binary") : join([green(`+${added}`), red(`-${removed}`)], " "),
  ])));
}

export const diff: Handler = async (call) => {
  const found = await diffRun(call.workspace, call.args[0]!);
  const { files, fingerprint, redacted, ignored } = found;
  if (call.json) {
    const stat = files.map(({ patch: _patch, ...rest }) => rest);
    return printJson(call.has("stat") ? { ...found, files: stat } : found);
  }
  if (!call.has("stat")) {
    for (const { patch } of files) {
      printExact(patch, () => join(patch.split("\n").map(diffLine), "\n"));
    }
  } else if (files.length) printStat(files);
  noteRunsLater(files);
  noteEffects("not shown", found.cannot_undo);
  if (ignored.length) {
    warn(`git ignores ${ignored.map(pathText).join(", ")}, which will not be applied`);
  }
  if (redacted.length) {
    warn(
      `a secret is hidden in ${
        redacted.map(pathText).join(", ")
      }; use \`${call.ctx} agent apply\`, not this patch`,
    );
  }
  note(
    dim(files.length ? `${count(files.length, "file")}, fingerprint ${fingerprint}` : "no changes"),
  );
};
