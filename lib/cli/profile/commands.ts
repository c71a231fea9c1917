import type { Command } from "../command.ts";
import { RUNS_SCRIPTS } from "../script/commands.ts";
import { warn } from "../terminal.ts";

const test: Command = {
  name: "profile test",
  args: "NAME",
  summary: "Resolve a profile, or the .lua file at a path, and print its prompt",
  flags: { arg: { value: "K=V", repeatable: true, help: "An argument of the profile" } },
  needs: RUNS_SCRIPTS,
  load: async () => (await import("./show.ts")).test,
};

const init: Command = {
  name: "profile init",
  args: "NAME",
  summary: "Write a new Lua profile to edit",
  needs: ["write"],
  load: async () => (await import("../script/init.ts")).init("profile"),
};

function deprecated(name: string, current: Command): Command {
  return {
    ...current,
    name,
    deprecated: true,
    summary: `Deprecated: use \`ctx ${current.name}\``,
    load() {
      warn(`\`ctx ${name}\` is deprecated; use \`ctx ${current.name}\``);
      return current.load();
    },
  };
}

export const PROFILE_COMMANDS: Command[] = [
  {
    name: "profile list",
    summary: "List the profiles: roles for a client that owns the conversation",
    needs: RUNS_SCRIPTS,
    load: async () => (await import("./show.ts")).list,
  },
  {
    name: "profile show",
    args: "NAME",
    summary: "Show a profile's description, tools and arguments",
    needs: RUNS_SCRIPTS,
    load: async () => (await import("./show.ts")).show,
  },
  {
    name: "profile validate",
    summary: "Report every problem in the profiles, without running a script",
    needs: [],
    load: async () => (await import("../validate.ts")).profiles,
  },
  test,
  init,
  deprecated("agent test", test),
  deprecated("agent init", init),
];
