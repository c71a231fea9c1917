// Workspaces whose agents are played by the `fake` provider.
import { stringify } from "smol-toml";
import { project } from "./project.ts";

/** A turn that calls one tool. */
export const call = (name, args = {}, id) => ({ tool_calls: [{ name, arguments: args, id }] });

/** A turn that makes several calls, each from {@link call}. */
export const together = (...turns) => ({ tool_calls: turns.flatMap((turn) => turn.tool_calls) });

/** A binding's file. `tables` holds its `config`, `fixed` and `restrictions`. */
export function binding(name, implementation, tables = {}) {
  return { [`.ctx/tools/${name}.toml`]: stringify({ tool: { name, implementation }, ...tables }) };
}

/**
 * The files of a workspace. Each of `agents` is `{turns, model?, prompt?, ...keys of [agent]}` and
 * gets a fake model of its own name. `config` is added to the config.
 */
export function agentFiles(agents, config = {}) {
  const files = {};
  const models = {};
  for (
    const [name, { turns = ["done"], model, prompt = "Do the task.", ...agent }] of Object.entries(
      agents,
    )
  ) {
    models[name] = model?.provider
      ? model
      : { provider: "fake", script: `.ctx/${name}.json`, ...model };
    files[`.ctx/${name}.json`] = JSON.stringify(turns);
    files[`.ctx/agents/${name}.toml`] = stringify({
      agent: { name, model: name, ...agent },
      prompt: { system: prompt },
    });
  }
  return {
    ...files,
    ".ctx/config.toml": stringify({ ...config, models: { ...models, ...config.models } }),
  };
}

/** A {@link project} with these agents, and shortcuts for running the first of them. */
export function agentProject(agents, { config, files } = {}) {
  const self = project({ ...agentFiles(agents, config), ...files });
  const [first] = Object.keys(agents);
  return Object.assign(self, {
    /** Runs the first agent and gives its record. `options.code` is the expected exit code. */
    go: (flags = [], options) => self.json(["agent", "run", first, "the task", ...flags], options),
    resume: (run, flags = [], options) => self.json(["agent", "resume", run.id, ...flags], options),
    inspect: (run) => self.json(["agent", "inspect", run.id]),
    /** Runs the first agent to completion and gives its tool invocations. */
    calls: async (flags, options) =>
      (await self.inspect(await self.go(flags, options))).tool_invocations,
  });
}

/** What the library needs to open a {@link project} without touching the real home folder. */
export const locationsOf = ({ root, globalDir, stateDir, env }) => ({
  cwd: root,
  globalDir,
  stateDir,
  journalUrl: env?.CTX_JOURNAL_URL ?? "",
});

/** What `workspace.read` gives for a file of one line. */
export const wholeLine = (text) => `1\t${text}\n[lines 1-1 of 1]`;
