import type { Removed } from "./watch.ts";

/** What the sandbox did about a program, known once `stop()` has settled. */
export interface Report {
  /** Hosts that it asked the proxy for in vain. */
  refusedHosts: string[];
  /** Guarded paths that it made. */
  removed?: Removed;
}

/** Why a program did not start, if its exit and its stderr say that. */
export function startFault(code: number, stderr: string): string | undefined {
  const [, who, why] = /^(bwrap|sandbox-exec|ctx-sandbox): (.*)\n$/.exec(stderr) ?? [];
  return code === (who === "bwrap" ? 1 : who === "ctx-sandbox" ? 125 : 71) ? why : undefined;
}
