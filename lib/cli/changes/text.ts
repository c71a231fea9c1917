// A run's changes as a person reads them.
import { count, oneLine } from "../../base/text.ts";
import type { RunRecord } from "../../core/record.ts";
import type { LastingEffect } from "../../host/changes.ts";
import { join, note, type Text, yellow } from "../terminal.ts";

/** A path on one line, whatever its name holds. */
export function pathText(path: string): string {
  return /[\p{Cc}\p{Cf}]/u.test(path) ? JSON.stringify(path) : path;
}

export function noteRunsLater(files: readonly { path: string; runs_later: string | null }[]): void {
  for (const { path, runs_later } of files) {
    if (runs_later) note(yellow("runs later: "), `${pathText(path)} (${runs_later})`);
  }
}

export function noteEffects(label: string, effects: readonly LastingEffect[]): void {
  for (const { tool, arguments: args, why } of effects) {
    note(yellow(`${label}: `), `${tool} ${oneLine(JSON.stringify(args), 120)} (${why})`);
  }
}

/** What to do next with the changes of a staged run. */
export function stagedText(ctx: string, { id, changes }: RunRecord): Text {
  if (changes.length === 0) return "It changed no file.";
  const short = id.slice(0, 8);
  return join([
    `It changed ${count(changes.length, "file")} in its private copy. Review and apply:`,
    `${ctx} agent diff ${short}`,
    `${ctx} agent apply ${short}`,
  ], "\n  ");
}
