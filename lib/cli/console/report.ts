import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { statIfPresent, writeAtomic } from "../../base/files.ts";
import { renderReport } from "../../server/console/report.ts";
import type { Handler } from "../command.ts";
import { note, printJson } from "../terminal.ts";

export const report: Handler = async (call) => {
  const output = call.text("output")!;
  const path = resolve(output);
  // A browser goes by the extension; it also keeps a slip from replacing a source file or a journal.
  if (!/\.html?$/i.test(path) || statIfPresent(path)?.isFile === false) {
    throw new InputError("usage", `cannot write a report to "${output}": it is not an HTML file`, {
      hint: "name a file such as run.html",
    });
  }
  const { id, html } = await renderReport(call.workspace, call.args[0]!);
  writeAtomic(path, html);
  if (call.json) printJson({ id, output: path });
  else note(`Wrote ${output}. It holds the run's input, arguments, results and changes in full.`);
};
