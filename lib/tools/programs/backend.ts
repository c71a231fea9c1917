import { basename, resolve } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import type { JsonObject } from "../../base/json.ts";
import { revealSecrets } from "../../base/secrets.ts";
import type { FileScope } from "../files/scope.ts";
import { fillArgv } from "./argv_template.ts";
import { KEPT_BYTES, programResult } from "./program_result.ts";
import { type CommandSettings, DEFAULT_TIMEOUT_SECONDS, type ExecArguments } from "./spec.ts";
import { scriptHash } from "./scripts.ts";
import { runsDir } from "../../config/state_dir.ts";
import { resourcePath } from "../../config/workspace.ts";
import type { BoundTool } from "../implementation.ts";
import { startFault } from "../../sandbox/os/report.ts";
import type { Program } from "../../sandbox/process.ts";
import { type Backend, type BackendSite, OutcomeUnknown } from "../backend.ts";
import { type Fence, locate } from "../files/fence.ts";
import { fenceOf } from "../files/fence_of.ts";
import { launcherOf, requireSandbox } from "./launcher.ts";
import { type Ran, runProgram } from "./run_program.ts";

/** Room for the words that the lifecycle puts before a timeout's output. */
const TIMEOUT_NOTE_BYTES = 200;

type Job = Pick<Program, "argv" | "cwd"> & { timeoutSeconds: number };

/** Throws if it was the sandbox that ended, before the program began. */
export function checkStarted({ status, stdout, stderr, report }: Ran): void {
  const why = report && status && !stdout.size && startFault(status.code, stderr.whole ?? "");
  if (!why) return;
  throw new CtxError("spawn_failed", `cannot start the program in the sandbox: ${why}`, {
    hint: "it sees the workspace, the system, the toolchains on PATH and the binding's `read`, " +
      "so a link such as .venv/bin/python has to lead into those; the program is one item, without its arguments",
  });
}

function execJob(fence: Fence, args: ExecArguments): Job {
  const [program, ...rest] = args.argv;
  const folder = args.cwd || ".";
  const cwd = locate(fence, folder, "enter");
  if (!statIfPresent(cwd)?.isDirectory) {
    throw new CtxError("not_found", `cwd ${JSON.stringify(folder)} is not a folder`);
  }
  // A fixed item may still be a secret's reference here, before the approval.
  if (!program || [program, ...rest].some((item) => String(item).includes("\0"))) {
    throw new CtxError("invalid_value", "argv must start with a program, and cannot hold a NUL");
  }
  // Systems differ on whether a relative program is found from the old folder or the new one.
  const isPath = typeof program === "string" && program !== basename(program);
  return {
    argv: [isPath ? resolve(cwd, program) : program, ...rest],
    cwd,
    timeoutSeconds: args.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS,
  };
}

function commandJob(
  settings: CommandSettings,
  tool: BoundTool,
  { workspace }: BackendSite,
  args: JsonObject,
): Job {
  // The plan was made before any prompt, wait or earlier call, each of which leaves time for an edit.
  for (const { name, hash } of settings.scripts) {
    if (hash === null || hash === scriptHash(resourcePath(workspace, name))) continue;
    throw new CtxError(
      "script_changed",
      `${name} changed since the run started, so it was not run`,
      {
        hint: "a person has to change it back, or start a new run",
      },
    );
  }
  const argv = fillArgv(settings, args, Object.keys(tool.fixed));
  return { argv, cwd: workspace.root, timeoutSeconds: settings.timeoutSeconds };
}

/** An exit with any code is a result, not an error. */
async function programBackend<Args>(
  jobOf: (args: Args) => Job,
  written: CommandSettings["env"],
  tool: BoundTool,
  site: BackendSite,
): Promise<Backend<Args>> {
  if (tool.sandbox) await requireSandbox(site);
  return {
    propose(args, { signal, runId, callId, resultNumber: number }) {
      const { timeoutSeconds, ...program } = jobOf(args);
      const carryOut = async () => {
        const env = revealSecrets(written) as Record<string, string>;
        const call = { folder: runsDir(site.workspace)!, runId, callId };
        const grants = tool.supervisorGrants!;
        const launch = await launcherOf(tool, site);
        const ran = await runProgram(
          { ...program, grants, env, call },
          { timeoutSeconds, maxBytes: KEPT_BYTES, signal, launch, asTerminal: site.redact },
        );
        checkStarted(ran);
        const maxBytes = tool.maxOutputBytes - (ran.status ? 0 : TIMEOUT_NOTE_BYTES);
        const result = programResult(ran, { maxBytes, number, redact: site.redact });
        if (ran.status) return { ...result, details: { exit_code: ran.status.code } };
        const said = `It timed out after ${timeoutSeconds} s and was killed: ${result.content}`;
        throw new OutcomeUnknown(said, result.whole);
      };
      return { carryOut };
    },
  };
}

/** `process.exec` and `workspace.exec`. */
export function execBackend(
  scope: FileScope,
  env: CommandSettings["env"],
  tool: BoundTool,
  site: BackendSite,
): Promise<Backend<ExecArguments>> {
  return programBackend((args) => execJob(fenceOf(scope, site), args), env, tool, site);
}

/** `builtin.command`. */
export function commandBackend(
  settings: CommandSettings,
  tool: BoundTool,
  site: BackendSite,
): Promise<Backend> {
  return programBackend((args) => commandJob(settings, tool, site, args), settings.env, tool, site);
}
