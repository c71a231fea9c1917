import { MIB } from "../../base/files.ts";
import type { Redact } from "../../base/secrets.ts";
import { byteCount, headBytes, oneLine } from "../../base/text.ts";
import { REOPEN } from "../../core/plan.ts";
import type { Report } from "../../sandbox/os/report.ts";
import { tailBytes } from "./capture.ts";
import type { Ran } from "./run_program.ts";

/** How much of each end of each stream is kept. */
export const KEPT_BYTES = 4 * MIB;

const [STDOUT, STDERR] = ["[stdout]\n", "\n[stderr]\n"];

/** What the sandbox did that the program's own output does not explain. */
function sandboxNote({ refusedHosts, removed }: Report): string {
  return [
    ...refusedHosts.length ? [`These hosts are not allowed: ${refusedHosts.join(", ")}.`] : [],
    ...removed
      ? [`No tool may make ${oneLine(removed.paths.join(", "), 500)}: moved to ${removed.keptIn}.`]
      : [],
  ].join(" ");
}

/**
 * What the model is given: valid JSON within `maxBytes`. A stream that is too long keeps its start and
 * its end, since failures are told last; `whole` then has the rest, and `number` is what reopens it.
 */
export function programResult(
  { status, stdout, stderr, report }: Ran,
  { maxBytes, number, redact }: { maxBytes: number; number: number; redact: Redact },
): { content: string; whole?: string } {
  const sandbox = report && sandboxNote(report);
  const [out, err] = [stdout.kept(redact), stderr.kept(redact)];
  const errAt = byteCount(STDOUT + out + STDERR);
  for (let room = maxBytes;;) {
    let isCut = false;
    const excerpt = (text: string, size: number, at: number) => {
      if (headBytes(text, room).length === text.length) return text;
      isCut = true;
      const [start, end] = [headBytes(text, room >> 1), tailBytes(text, room >> 1)];
      const how = `${REOPEN} result=${number} offset=${at + byteCount(start)}`;
      return `${start}\n[cut: there were ${size} bytes; read on with ${how}]\n${end}`;
    };
    const content = JSON.stringify({
      ...status && { exit_code: status.code },
      ...status?.signal ? { signal: status.signal } : {},
      ...sandbox ? { sandbox } : {},
      stdout: excerpt(out, stdout.size, STDOUT.length),
      stderr: excerpt(err, stderr.size, errAt),
    });
    const size = byteCount(content);
    if (size <= maxBytes || room <= 0) {
      return isCut ? { content, whole: STDOUT + out + STDERR + err } : { content };
    }
    room = Math.floor(room * Math.min(0.95, maxBytes / size));
  }
}
