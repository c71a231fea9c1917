import { AGENT_COMMANDS } from "./agent/commands.ts";
import { CHANGE_COMMANDS } from "./changes/commands.ts";
import { BATCH_COMMANDS } from "./batch/commands.ts";
import type { Command, Overview } from "./command.ts";
import { CONSOLE_COMMANDS } from "./console/commands.ts";
import { HARNESS_COMMANDS } from "./harness/commands.ts";
import { PROFILE_COMMANDS } from "./profile/commands.ts";
import { RETRIEVAL_COMMANDS } from "./retrieval/commands.ts";
import { RUN_COMMANDS } from "./runs/commands.ts";
import { SCRIPT_COMMANDS } from "./script/commands.ts";
import { SERVE_COMMANDS } from "./serve/commands.ts";
import { completionsCommand, SETUP_COMMANDS } from "./setup/commands.ts";
import { TOOL_COMMANDS } from "./tool/commands.ts";
import { TRAVEL_COMMANDS } from "./travel/commands.ts";

/** How help arranges the commands. */
export const OVERVIEW: Overview = {
  daily: [
    "init",
    "search",
    "agent run",
    "agent chat",
    "agent diff",
    "agent apply",
    "agent history",
    "console",
  ],
  groups: {
    "Agents": AGENT_COMMANDS,
    "Runs": [...RUN_COMMANDS, ...CONSOLE_COMMANDS],
    "Results": [...CHANGE_COMMANDS, ...BATCH_COMMANDS, ...TRAVEL_COMMANDS],
    "Index": RETRIEVAL_COMMANDS,
    "Connect": [
      ...TOOL_COMMANDS,
      ...SCRIPT_COMMANDS,
      ...SERVE_COMMANDS,
      ...PROFILE_COMMANDS,
      ...HARNESS_COMMANDS,
    ],
    "Setup": [...SETUP_COMMANDS, completionsCommand(() => COMMANDS)],
  },
};

/** Every command. */
export const COMMANDS: readonly Command[] = Object.values(OVERVIEW.groups).flat();
