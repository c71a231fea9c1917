// A case's `check`: a program that runs in the OS sandbox, on the staged run's own files.
import { shellLine } from "../base/shell.ts";
import { allTools } from "../resolve/plan.ts";
import type { Session } from "../runtime/session.ts";
import { ownedError, takeOver } from "../runtime/take_over.ts";
import { workplaceOf } from "../runtime/workplace.ts";
import { requireGrants } from "../sandbox/grants.ts";
import { checkStarted } from "../tools/programs/backend.ts";
import { launcherOf, requireSandbox } from "../tools/programs/launcher.ts";
import { runProgram } from "../tools/programs/run_program.ts";
import { sandboxGrants, sandboxSettings } from "../tools/programs/sandboxed.ts";
import type { Copies } from "./copies.ts";
import { usageError } from "./options.ts";

const TIMEOUT_SECONDS = 600;
const KEPT_BYTES = 65_536;
/** Test runners say what failed last. */
const SHOWN_CHARACTERS = 1500;

/** Throws if no check could run here, so that no case is paid for in vain. */
export async function requireChecks({ site }: Session): Promise<void> {
  if (site.workspace.config.policy.deny.includes("process_execute")) {
    throw usageError(
      'a "check" starts a program, and your [policy] denies process_execute',
      "remove the checks from the cases, or change the global config",
    );
  }
  requireGrants(sandboxGrants(site.workspace.root, []));
  await requireSandbox(site);
}

/**
 * How the check of the completed run `id` failed, if it did. It has the folders, limits and plain
 * variables of the agent's `workspace.exec`. Nobody approves it, so it has no network and no secret.
 */
export async function runCheck(
  copies: Copies,
  session: Session,
  id: string,
  argv: string[],
  signal: AbortSignal,
): Promise<string[]> {
  const { site: { workspace }, plan, redact } = session;
  signal.throwIfAborted();
  await using taken = await takeOver(copies.journal, id);
  if (!taken) throw await ownedError(copies.journal, id);
  copies.restore(id);
  await using place = await workplaceOf(session, taken.tree, taken.root);
  place.copy!.ignored.seed();
  const { site } = place.session;
  const exec = allTools(plan).find((it) => it.implementation.id === "builtin.workspace.exec");
  const sandbox = { ...exec?.sandbox ?? sandboxSettings(workspace, {}), hosts: [] };
  const env = Object.entries(exec?.config.env ?? {}).filter(([, it]) => typeof it === "string");
  const ran = await runProgram({
    argv,
    cwd: site.workspace.root,
    env: Object.fromEntries(env),
    grants: sandboxGrants(workspace.root, []),
  }, {
    timeoutSeconds: TIMEOUT_SECONDS,
    maxBytes: KEPT_BYTES,
    signal,
    asTerminal: redact,
    launch: await launcherOf({ sandbox }, site),
  });
  checkStarted(ran);
  const { status, stdout, stderr } = ran;
  if (status?.success) return [];
  const outcome = status ? `exited with ${status.code}` : `took over ${TIMEOUT_SECONDS} s`;
  const said = [stdout, stderr]
    .map((it) => it.ends(redact)[1].trim().slice(-SHOWN_CHARACTERS).toWellFormed());
  return [[`the check ${shellLine(argv)} ${outcome}`, ...said].filter(Boolean).join("\n")];
}
