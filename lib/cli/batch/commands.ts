import { type Command, EVERYTHING } from "../command.ts";
import { DRIVE_FLAGS, RESTART_MCP } from "../runs/commands.ts";

export const BATCH_COMMANDS: Command[] = [
  {
    name: "agent batch",
    args: "NAME CASES",
    summary: "Run an agent over a file of cases, and check its answers; CASES of - is stdin",
    flags: {
      "concurrency": { value: "N", min: 1, help: "How many cases work at a time; 4 by default" },
      "model": { value: "ALIAS", repeatable: true, help: "Run every case on this model" },
      "repeat": { value: "N", min: 1, help: "Run every case this many times on each model" },
      "shard": { value: "I/N", help: "Run only every Nth case, from the Ith" },
      "key": { value: "KEY", help: "Given again, go on, and run no finished case twice" },
      "staged": { help: "Give each case a private copy, with no prompt for changes to it" },
      "max-cost-usd": { value: "USD", help: "The most that all the cases may cost" },
      "junit": { value: "FILE", help: "Write the results there as JUnit XML" },
      "approve": DRIVE_FLAGS.approve!,
      "approvals": {
        value: "MODE",
        choices: ["pause", "wait", "deny"],
        help: "What a case does at an approval, while the others go on; pause by default",
      },
      "non-interactive": DRIVE_FLAGS["non-interactive"]!,
      "no-sync": DRIVE_FLAGS["no-sync"]!,
      "restart-mcp": RESTART_MCP,
    },
    needs: EVERYTHING,
    load: async () => (await import("./batch.ts")).batch,
  },
];
