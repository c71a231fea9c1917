import { GLOBAL_FLAGS } from "../command.ts";
import { runProgram } from "../run_program.ts";
import { HARNESS_COMMANDS } from "./commands.ts";

/** Runs `continual`, which is `ctx harness` as a program of its own, and gives the exit code. */
export function runContinual(argv: readonly string[]): Promise<number> {
  // `continual` has no workspace, so it leaves out the flags that concern one.
  const { config: _config, trust: _trust, ...flags } = GLOBAL_FLAGS;
  const commands = HARNESS_COMMANDS.map((command) => ({
    ...command,
    name: command.name.replace(/^harness ?/, ""),
  }));
  const about = "Keep what agents learn. With no command, serve it over MCP on stdio.";
  return runProgram({ name: "continual", about, commands, flags }, argv);
}
