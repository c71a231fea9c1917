import type { Permission } from "../sandbox/release_flags.ts";
import type { Invocation } from "./invocation.ts";

/** A `--flag`. Without `value` it is a switch. */
export interface Flag {
  help: string;
  /** The placeholder for its value in help, such as `N`. */
  value?: string;
  short?: string;
  choices?: readonly string[];
  /** Makes the value a whole number of at least this. */
  min?: number;
  repeatable?: boolean;
  required?: boolean;
}

/** Runs a command and gives its exit code; nothing means 0. */
export type Handler = (call: Invocation) => number | void | Promise<number | void>;

/** One command. Help, completions and the CLI reference are all made from these. */
export interface Command {
  /** The words that name it, such as `agent run`. */
  name: string;
  summary: string;
  /** Its positional arguments: `NAME`, `[OPTIONAL]` and a last `REST...`. */
  args?: string;
  flags?: Record<string, Flag>;
  /** An older spelling, which works but is left out of help and completions. */
  deprecated?: boolean;
  /** What it keeps besides read. The rest is revoked before it starts; none makes it static. */
  needs:
    | readonly Permission[]
    | ((flags: Readonly<Record<string, unknown>>) => readonly Permission[]);
  /** Imports the handler, so that a command pays only for its own code. */
  load(): Promise<Handler>;
}

/** Every permission, for commands that run agents, scripts or connectors. */
export const EVERYTHING: readonly Permission[] = ["write", "net", "run", "env"];

/** The flags that every command takes. */
export const GLOBAL_FLAGS: Record<string, Flag> = {
  config: {
    short: "c",
    value: "FILE",
    help: "Use this config file, and the agents/ and tools/ beside it, alone",
  },
  json: { help: "Print JSON" },
  trust: { help: "Consent to the workspace's reach for this command" },
  debug: { help: "Show a stack with an error" },
  help: { short: "h", help: "Show help" },
};

/** Many commands, arranged to fit one screen. */
export interface Overview {
  /** The names of those that come first, with their summaries. */
  daily: readonly string[];
  groups: Record<string, readonly Command[]>;
}

/** A command line: `ctx`, or `continual`, which is one group of its commands under another name. */
export interface Program {
  name: string;
  about: string;
  /** One with an empty name runs when no command is given. */
  commands: readonly Command[];
  overview?: Overview;
  /** The global flags that help lists. */
  flags: Record<string, Flag>;
}
