// The page's scripts, each bundled into one text, since a report has no server to import from.
// The build puts the results in this module's place (scripts/bundle.ts), so this code runs only in
// the build and in a ctx that runs from its source.
import { fileURLToPath } from "node:url";
import { CtxError } from "../../base/errors.ts";
import { decodeText } from "../../base/text.ts";

/** `deno check resources/console` checks both entries against shapes.ts. */
export function pageScript(entry: "console" | "report"): string {
  const { success, stdout, stderr } = new Deno.Command(Deno.execPath(), {
    args: [
      ...["bundle", "--quiet", "--platform=browser", "--format=iife", "--minify"],
      `resources/console/${entry}.js`,
    ],
    cwd: fileURLToPath(new URL("../../..", import.meta.url)),
  }).outputSync();
  if (success) return `"use strict";${decodeText(stdout).text}`;
  throw new CtxError("internal", `cannot bundle the page: ${decodeText(stderr).text}`, {
    hint: "correct resources/console, or use a built ctx",
  });
}
