import { VERSION } from "../base/version.ts";
import type { Extensions } from "../host/extensions.ts";
import { keepOnly } from "../sandbox/release_flags.ts";
import type { Program } from "./command.ts";
import { HOOK_COMMAND } from "./harness/commands.ts";
import { helpText } from "./help.ts";
import { parse, select } from "./parse.ts";
import { reportError } from "./report_error.ts";
import { note, print } from "./terminal.ts";

/** The commands that work with a workspace's files or runs, and so must not meet a half-applied run. */
const USES_FILES = /^(agent|sync|search|serve|console)\b/;

/** The commands that open the journal, which takes the network when it is shared. */
const USES_JOURNAL = /^agent (?!lock|new|init)/;

/** Whether one of `flags` stands before any `--`. It is asked before, and without, parsing. */
function mentions(argv: readonly string[], ...flags: string[]): boolean {
  const options = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  return flags.some((flag) => options.includes(flag));
}

async function dispatch(program: Program, argv: readonly string[], extensions: Extensions) {
  const asksHelp = argv[0] === "help";
  const { words, command, rest } = select(program.commands, asksHelp ? argv.slice(1) : argv);
  if (words.length === 0 && mentions(argv, "--version", "-V")) {
    return print(`${program.name} ${VERSION}`);
  }
  if (asksHelp || mentions(argv, "--help", "-h")) return print(helpText(program, words));
  if (!command) {
    note(helpText(program, words));
    return 2;
  }
  // A usage error from a hook would block the user's prompt, so it reads its own arguments.
  if (command.load === HOOK_COMMAND.load) {
    return await (await import("./harness/hook.ts")).hook(rest);
  }
  const { args, flags } = parse(program.name, command, rest);
  const { Invocation } = await import("./invocation.ts");
  const call = new Invocation(args, flags, extensions);
  const handler = await command.load();
  const needs = typeof command.needs === "function" ? command.needs(flags) : command.needs;
  const mayConnect = call.locations.journalUrl && needs.includes("write") &&
    USES_JOURNAL.test(command.name);
  keepOnly(mayConnect ? [...needs, "net", "env"] : needs);
  if (needs.includes("write") && USES_FILES.test(command.name)) await call.recoverChanges();
  return await handler(call);
}

/** Carries out one command line, reports whatever ends it, and gives the exit code. */
export async function runProgram(
  program: Program,
  argv: readonly string[],
  extensions: Extensions = {},
): Promise<number> {
  try {
    return await dispatch(program, argv, extensions) ?? 0;
  } catch (error) {
    return reportError(error, { json: mentions(argv, "--json"), debug: mentions(argv, "--debug") });
  }
}
