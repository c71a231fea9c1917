import type { Command } from "../command.ts";

const model = { value: "ALIAS", help: "Resolve with this model in place of the agent's own" };

export const AGENT_COMMANDS: Command[] = [
  {
    name: "agent list",
    summary: "List the agents",
    needs: [],
    load: async () => (await import("./show.ts")).list,
  },
  {
    name: "agent show",
    args: "NAME",
    summary: "Show an agent's resolved plan",
    flags: { model },
    needs: [],
    load: async () => (await import("./show.ts")).show,
  },
  {
    name: "agent validate",
    args: "[NAME]",
    summary: "Report every problem in the config, agents and bindings",
    needs: [],
    load: async () => (await import("../validate.ts")).agents,
  },
  {
    name: "agent permissions",
    args: "NAME",
    summary: "Show what an agent may do, and each Deno grant with its reason",
    flags: { model, flags: { help: "Print only the Deno flags that a run needs, for a shell" } },
    needs: [],
    load: async () => (await import("./permissions.ts")).permissions,
  },
  {
    name: "agent lock",
    summary: "Write what each agent may do to .ctx/authority.lock",
    flags: { check: { help: "Write nothing, and fail if the lock is out of date" } },
    needs: ({ check }) => check ? [] : ["write"],
    load: async () => (await import("./lock.ts")).lock,
  },
  {
    name: "agent new",
    args: "NAME",
    summary: "Write a new read-only agent to edit",
    needs: ["write"],
    load: async () => (await import("./new.ts")).newAgent,
  },
];
