import { abortable, MAX_TIMER_MS } from "../../base/async.ts";
import type { Redact } from "../../base/secrets.ts";
import { utf8 } from "../../base/text.ts";
import type { Report } from "../../sandbox/os/report.ts";
import { type Program, settlesWithin, startProgram } from "../../sandbox/process.ts";
import { Capture } from "./capture.ts";
import type { Launcher } from "./launcher.ts";
import { Screen } from "./screen.ts";

/** How long output may still arrive after an exit, while something else holds the pipes open. */
const DRAIN_MS = 250;

export interface Limits {
  timeoutSeconds: number;
  /** How much to keep of each end of each stream. */
  maxBytes: number;
  signal: AbortSignal;
  /** Keeps what a terminal would show, in place of the bytes. It hides secrets in lines that are redrawn. */
  asTerminal?: Redact;
  launch?: Launcher;
}

export interface Ran {
  /** Undefined when the program timed out. */
  status: Deno.CommandStatus | undefined;
  stdout: Capture;
  stderr: Capture;
  /** Of a program in the sandbox. */
  report?: Report;
}

/** Runs a program to its end. Whatever is left of its process group is ended with it. */
export async function runProgram(program: Program, limits: Limits): Promise<Ran> {
  const { timeoutSeconds, maxBytes, signal, asTerminal, launch = startProgram as Launcher } =
    limits;
  signal.throwIfAborted();
  const { child, stop, report } = launch(program);
  const [stdout, stderr] = [new Capture(maxBytes), new Capture(maxBytes)];
  const readers = [child.stdout.getReader(), child.stderr.getReader()];
  const drained = Promise.allSettled([stdout, stderr].map(async (capture, at) => {
    const screen = asTerminal && new Screen((text) => capture.add(utf8(text)), asTerminal);
    for (let next; !(next = await readers[at]!.read()).done;) (screen ?? capture).add(next.value);
    screen?.end();
  }));
  const timeout = Promise.withResolvers<void>();
  const timer = setTimeout(timeout.resolve, Math.min(timeoutSeconds * 1000, MAX_TIMER_MS));
  try {
    const status = await abortable(Promise.race([child.status, timeout.promise]), signal);
    if (status) await settlesWithin(drained, DRAIN_MS);
    return { status: status ?? undefined, stdout, stderr, report };
  } finally {
    clearTimeout(timer);
    await stop();
    await settlesWithin(drained, DRAIN_MS);
    for (const reader of readers) reader.cancel().catch(() => {});
    await drained;
  }
}
