import type { Command } from "../command.ts";

export const SETUP_COMMANDS: Command[] = [
  {
    name: "init",
    summary: "Create .ctx/ here, with a source, two bindings and an agent",
    needs: ["write"],
    load: async () => (await import("./init.ts")).init,
  },
  {
    name: "trust",
    summary: "List what the workspace's files reach beyond it, and consent to that",
    flags: {
      list: { help: "Only list it, with what has consent" },
      revoke: { help: "Forget every consent given to this workspace" },
    },
    needs: ["write"],
    load: async () => (await import("./trust.ts")).trust,
  },
  {
    name: "doctor",
    summary: "Check the config, the sandbox, git, the state folder, keys and the index",
    needs: ["write", "run", "env"],
    load: async () => (await import("./doctor.ts")).doctor,
  },
  {
    name: "skill install",
    args: "[DIR]",
    summary: "Give Claude Code and Codex the skill that sets up agents; DIR is a skills folder",
    flags: {
      for: { value: "ASSISTANT", choices: ["claude", "codex"], help: "Only for this assistant" },
      global: { help: "Under the home folder, for every project" },
      force: { help: "Replace files that were edited, or came from another version" },
    },
    needs: ["write", "env"],
    load: async () => (await import("./skill.ts")).install,
  },
  {
    name: "schema",
    args: "config|agent|tool",
    summary: "Print the JSON Schema of a TOML format, for an editor",
    needs: [],
    load: async () => (await import("./schema.ts")).schema,
  },
];

/** `ctx completions`, for the commands that `tree` gives. */
export function completionsCommand(tree: () => readonly Command[]): Command {
  return {
    name: "completions",
    args: "bash|zsh|fish [WORDS...]",
    summary: "Print a shell's completion script, which calls this again with the WORDS so far",
    needs: [],
    load: async () => (await import("../completions/mod.ts")).completions(tree()),
  };
}
