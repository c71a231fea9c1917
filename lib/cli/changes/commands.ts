import type { Command, Flag } from "../command.ts";

/** The environment holds the secrets, which the journal never does. */
const CHANGES = ["write", "env"] as const;

const FLAGS: Record<string, Flag> = {
  "expect": {
    value: "FINGERPRINT",
    help: "Refuse unless the changes are those that diff showed with this fingerprint",
  },
  "skip": { value: "PATH", repeatable: true, help: "Leave this file or folder as it is" },
  "dry-run": { help: "Only say what it would do" },
};

export const CHANGE_COMMANDS: Command[] = [
  {
    name: "agent diff",
    args: "RUN",
    summary: "Show what a run changed, as a patch that git apply takes",
    flags: { stat: { help: "Only list the files" } },
    needs: CHANGES,
    load: async () => (await import("./diff.ts")).diff,
  },
  {
    name: "agent apply",
    args: "RUN",
    summary: "Carry a run's changes into the workspace, all or none",
    flags: FLAGS,
    needs: CHANGES,
    load: async () => (await import("./apply.ts")).apply,
  },
  {
    name: "agent undo",
    args: "RUN",
    summary: "Take a run's changes out of the workspace, all or none",
    flags: FLAGS,
    needs: CHANGES,
    load: async () => (await import("./apply.ts")).undo,
  },
];
