import type { Extensions } from "../host/extensions.ts";
import { CHILD_ARGUMENT } from "../lua/child_argument.ts";
import { relay, RELAY_ARGUMENT } from "../sandbox/os/relay.ts";
import { GLOBAL_FLAGS } from "./command.ts";
import { runProgram } from "./run_program.ts";
import { COMMANDS, OVERVIEW } from "./tree.ts";

/**
 * Runs the whole `ctx` command line with a host's registrations, and gives the exit code. It takes
 * over the process: it revokes the permissions that the command does not need and handles signals,
 * so pass the result to `Deno.exit`.
 */
export async function runCli(
  argv: readonly string[],
  extensions: Extensions = {},
): Promise<number> {
  if (argv[0] === CHILD_ARGUMENT) {
    return await (await import("../lua/serve_scripts.ts")).serveScripts() ?? 0;
  }
  if (argv[0] === RELAY_ARGUMENT) return await relay(argv.slice(1));
  const about = "Run agents that you can understand and trust.";
  return await runProgram(
    { name: "ctx", about, commands: COMMANDS, overview: OVERVIEW, flags: GLOBAL_FLAGS },
    argv,
    extensions,
  );
}
