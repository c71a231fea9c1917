// deno task bench [console|loop|batch|history|start|stored|children|chat|sandbox|staging|files|fleet]... Needs GNU time; docs/performance.md has the method.
import { benchBatch, benchHistory } from "./batch.ts";
import { benchChat } from "./chat.ts";
import { benchChildren, benchStartUp, benchStoredRuns } from "./commands.ts";
import { benchFiles } from "./files.ts";
import { benchFleet } from "./fleet.ts";
import { benchLoop } from "./loop.ts";
import { benchSandbox } from "./sandbox.ts";
import { benchStaging } from "./staging.ts";

const BENCHMARKS = {
  loop: benchLoop,
  batch: benchBatch,
  history: benchHistory,
  start: benchStartUp,
  stored: benchStoredRuns,
  children: benchChildren,
  chat: benchChat,
  sandbox: benchSandbox,
  staging: benchStaging,
  files: benchFiles,
  fleet: benchFleet,
  // Its helpers are the tests', which are not type-checked.
  console: async (root: string, rounds: number) =>
    (await import(import.meta.resolve("./console.ts"))).benchConsole(root, rounds),
};
const rounds = Number(Deno.env.get("ROUNDS") ?? 5);

for (const [name, run] of Object.entries(BENCHMARKS)) {
  if (Deno.args.length && !Deno.args.includes(name)) continue;
  const scratch = Deno.makeTempDirSync({ prefix: "ctx-bench-" });
  try {
    await run(scratch, rounds);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
