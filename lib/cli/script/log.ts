import type { LogLevel } from "../../lua/job.ts";
import { dim, note, warn } from "../terminal.ts";

/** Shows a line that a script logged. */
export function noteLog(level: LogLevel, message: string): void {
  note(dim(`[${level}] `), message);
}

/** The options that show a script's warnings and log on stderr. */
export const SCRIPT_OUTPUT = { onWarning: warn, onLog: noteLog };
