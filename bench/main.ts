// deno task bench [NAME]... Needs Linux and GNU time; docs/performance.md has the method.
import { benchBatch, benchHistory } from "./batch.ts";
import { benchChat } from "./chat.ts";
import { benchChildren, benchStartUp, benchStoredRuns } from "./commands.ts";
import { benchConsole } from "./console.ts";
import { benchFeatures } from "./features.ts";
import { benchFiles } from "./files.ts";
import { benchFleet } from "./fleet.ts";
import { benchLoop } from "./loop.ts";
import { benchSandbox } from "./sandbox.ts";
import { benchStaging } from "./staging.ts";
import { benchTransfer } from "./transfer.ts";

const BENCHMARKS = {
  features: benchFeatures,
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
  transfer: benchTransfer,
  fleet: benchFleet,
  console: benchConsole,
};
/** These take arguments, which the top of each file explains, and so run only when named first. */
const SCRIPTS = [
  "harness",
  "retrieval_quality",
  "retrieval_server",
  "retrieval_speed",
  "retrieval_vectors",
  "server_load",
];
const rounds = Number(Deno.env.get("ROUNDS") ?? 5);

if (SCRIPTS.includes(Deno.args[0] ?? "")) {
  const args = ["run", "-A", import.meta.resolve(`./${Deno.args[0]}.ts`), ...Deno.args.slice(1)];
  Deno.exit((await new Deno.Command(Deno.execPath(), { args }).spawn().status).code);
}
if (!Deno.args.every((name) => Object.hasOwn(BENCHMARKS, name))) {
  console.error(`Name any of ${Object.keys(BENCHMARKS).join(", ")};`);
  console.error(`or one of ${SCRIPTS.join(", ")}, and then its arguments.`);
  Deno.exit(2);
}

for (const [name, run] of Object.entries(BENCHMARKS)) {
  if (Deno.args.length && !Deno.args.includes(name)) continue;
  const scratch = Deno.makeTempDirSync({ prefix: "ctx-bench-" });
  try {
    await run(scratch, rounds);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
