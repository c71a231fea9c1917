import { AGENT_COMMANDS } from "./agent/commands.ts";
import { CHANGE_COMMANDS } from "./changes/commands.ts";
import { BATCH_COMMANDS } from "./batch/commands.ts";
import type { Command } from "./command.ts";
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

/** Every command, in the order that help lists them. */
export const COMMANDS: readonly Command[] = [
  ...SETUP_COMMANDS,
  ...RETRIEVAL_COMMANDS,
  ...AGENT_COMMANDS,
  ...RUN_COMMANDS,
  ...CHANGE_COMMANDS,
  ...BATCH_COMMANDS,
  ...TRAVEL_COMMANDS,
  ...CONSOLE_COMMANDS,
  ...TOOL_COMMANDS,
  ...SCRIPT_COMMANDS,
  ...PROFILE_COMMANDS,
  ...SERVE_COMMANDS,
  ...HARNESS_COMMANDS,
  completionsCommand(() => COMMANDS),
];
