// The three `validate` commands.
import type { Problem } from "../base/errors.ts";
import { count } from "../base/text.ts";
import { validateAgents, validateProfiles } from "../host/validate.ts";
import type { Handler } from "./command.ts";
import type { Invocation } from "./invocation.ts";
import { noteProblems } from "./report_error.ts";
import { green, note, print, printJson, warn, yellow } from "./terminal.ts";

/** Prints what was found in the things that `checked` names, and gives the exit code. */
function report(
  call: Invocation,
  found: { valid: boolean; problems: Problem[]; warnings?: Problem[] },
  checked: string,
): number {
  noteProblems(found.problems);
  noteProblems(found.warnings ?? [], yellow("warning: "));
  if (call.json) printJson(found);
  else if (found.valid) print(green("valid: "), checked);
  else note(count(found.problems.length, "problem"));
  return found.valid ? 0 : 2;
}

export const agents: Handler = (call) => {
  const [agent] = call.args;
  const found = validateAgents(call, agent === undefined ? "all" : { agent }, warn);
  const all = `${count(found.agents.length, "agent")}, ${count(found.bindings.length, "binding")}`;
  return report(call, found, agent ?? all);
};

export const bindings: Handler = (call) => {
  const found = validateAgents(call, "bindings", warn);
  return report(call, found, count(found.bindings.length, "binding"));
};

export const profiles: Handler = async (call) => {
  const found = await validateProfiles(call, warn);
  return report(call, found, count(found.profiles.length, "profile"));
};
