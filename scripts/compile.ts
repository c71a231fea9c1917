// `deno task compile`: makes executables of the built bundle. docs/releasing.md has the options.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { InputError, messageOf } from "../lib/base/errors.ts";
import { suggest } from "../lib/base/suggest.ts";
import { agentFlags } from "../lib/host/permissions.ts";
import { reportError } from "../lib/cli/report_error.ts";
import { findLocations } from "../lib/config/locations.ts";
import { stateDirError } from "../lib/config/state_dir.ts";
import { loadWorkspace } from "../lib/config/workspace.ts";
import { orThrow, Resolver } from "../lib/resolve/resolver.ts";
import { RELEASE_FLAGS } from "../lib/sandbox/release_flags.ts";
import { DIST } from "./deno.ts";
import { pack, TARGETS } from "./pack.ts";

const USAGE =
  "deno task compile [--target TARGET|all] [--output FILE] [--agent NAME [--workspace DIR] [--model ALIAS]]";

const misuse = (message: string, hint = USAGE) => new InputError("usage", message, { hint });

function parse(args: string[]) {
  const text = { type: "string" } as const;
  try {
    return parseArgs({
      args,
      options: { target: text, output: text, agent: text, workspace: text, model: text },
    }).values;
  } catch (error) {
    throw misuse(messageOf(error));
  }
}

/** The flags for one agent. They name this machine's paths, by the same rules as `--flags`. */
function flagsOf(agent: string, cwd: string, model?: string): string[] {
  const workspace = loadWorkspace(findLocations({ cwd }));
  if (!workspace.locations.stateDir) throw stateDirError();
  const plan = orThrow((problems) => new Resolver(workspace).plan(agent, problems, model));
  return agentFlags(workspace, plan);
}

async function compile(args: string[]): Promise<void> {
  const { target: asked, output, agent, workspace, model } = parse(args);
  // A task runs in the checkout's root; paths mean what they meant where it was typed.
  const cwd = Deno.env.get("INIT_CWD") ?? Deno.cwd();
  if (asked !== undefined && asked !== "all" && !TARGETS.includes(asked)) {
    throw misuse(`unknown target "${asked}"`, suggest(asked, ["all", ...TARGETS], "Targets"));
  }
  if (asked === "all" && (output || Deno.env.get("DENORT_BIN"))) {
    throw misuse(`${output ? "--output" : "DENORT_BIN"} names one file, so it fits one target`);
  }
  if (agent === undefined && (workspace ?? model) !== undefined) {
    throw misuse("--workspace and --model belong to --agent");
  }
  if (agent !== undefined && asked !== undefined && !asked.includes(Deno.build.os)) {
    throw misuse("an agent's flags name this machine's paths, so it needs a target of this system");
  }
  const flags = agent === undefined
    ? RELEASE_FLAGS
    : flagsOf(agent, resolve(cwd, workspace ?? "."), model);
  for (const target of asked === "all" ? TARGETS : [asked ?? Deno.build.target]) {
    const name = ["ctx", agent, asked && target].filter(Boolean).join("-");
    const path = output ? resolve(cwd, output) : join(DIST, "bin", name);
    console.log(await pack({ target, output: path, flags }));
  }
}

try {
  await compile(Deno.args);
} catch (error) {
  Deno.exit(reportError(error, { json: false, debug: false }));
}
