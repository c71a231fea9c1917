// What `ctx doctor` checks. Each check says what it found and, if that is not enough, what to do.
import { delimiter, dirname, join } from "node:path";
import { optionalEnv } from "../base/env.ts";
import type { Problem } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { statIfPresent, tryWriting } from "../base/files.ts";
import { isInside } from "../base/paths.ts";
import { count } from "../base/text.ts";
import { secretVariables } from "../config/configured_secrets.ts";
import { Consent } from "../config/consent.ts";
import type { Locations } from "../config/locations.ts";
import { journalServer } from "../config/journal_url.ts";
import { makePrivateDir, stateDirError } from "../config/state_dir.ts";
import { loadWorkspace, type Workspace } from "../config/workspace.ts";
import { Resolver } from "../resolve/resolver.ts";
import { indexStats } from "../retrieval/status.ts";
import { probeSandbox } from "../sandbox/os/probe.ts";
import { programGrants, startProgram } from "../sandbox/process.ts";
import { pathOutside } from "../sandbox/search_path.ts";
import type { Extensions } from "./extensions.ts";

/** One finding. `failed` stops something that this workspace is set up to do; `warning` may not. */
export interface Check {
  name: "config" | "sandbox" | "git" | "state" | "journal" | "keys" | "index";
  status: "ok" | "warning" | "failed";
  detail: string;
  /** The next step, unless all is well. */
  hint: string | null;
}

type Finding = Omit<Check, "name">;

const ok = (detail: string): Finding => ({ status: "ok", detail, hint: null });
const warning = (detail: string, hint: string): Finding => ({ status: "warning", detail, hint });

function fault(thrown: unknown, isNeeded = true): Finding {
  const { message, hint = null } = explain(thrown);
  return { status: isNeeded ? "failed" : "warning", detail: message, hint };
}

async function sandbox(root: string | undefined, signal?: AbortSignal): Promise<Finding> {
  const engine = await probeSandbox(root, signal);
  if (engine.kind === "seatbelt") return ok("Seatbelt starts");
  const found = `bubblewrap ${engine.version} starts`;
  if (engine.overlay) return ok(found);
  return warning(
    `${found}, but with no overlays: in a staged run, large ignored folders are read-only`,
    "bubblewrap 0.11 on Linux 5.11 has them",
  );
}

async function git(root: string | undefined): Promise<Finding> {
  const grants = programGrants("git", "asks for its version");
  const env = { PATH: pathOutside(root).join(delimiter) };
  const { child, stop } = startProgram({ argv: ["git", "--version"], grants, env, cwd: "/" });
  const { success, stdout, stderr } = await child.output().finally(stop);
  const said = new TextDecoder().decode(success ? stdout : stderr).trim();
  return success ? ok(said) : warning(`git does not run: ${said}`, "install it again");
}

function state({ stateDir }: Locations, root: string | undefined): Finding {
  if (!stateDir) throw stateDirError();
  makePrivateDir(stateDir);
  try {
    const own = join(stateDir, "workspaces");
    tryWriting(join(statIfPresent(own) ? own : stateDir, "test"));
  } catch (cause) {
    throw stateDirError(cause);
  }
  return root && isInside(root, stateDir)
    ? warning(`${stateDir} is inside the workspace`, "set CTX_STATE_DIR to a folder outside it")
    : ok(`${stateDir} can be written`);
}

function sharedJournal(url: string, workspace: Workspace | undefined): Finding {
  const { host, port } = journalServer(url);
  return workspace && workspace.config.workspace.id === undefined
    ? warning("only checkouts at this same path share its runs", "set [workspace] id")
    : ok(`in PostgreSQL at ${host}:${port}; \`ctx agent history\` tries it`);
}

/** Only whether each is set: no key is sent anywhere. */
function keys(workspace: Workspace): Finding {
  const names = secretVariables(workspace).filter((name) => name !== "AWS_SESSION_TOKEN");
  const unset = names.filter((name) => !optionalEnv(name));
  if (unset.length) {
    return warning(`not set: ${unset.join(", ")}`, "export each one that your agents use");
  }
  return ok(names.length ? `set: ${names.join(", ")}` : "none is needed");
}

function index(workspace: Workspace, { connectors }: Extensions): Finding {
  const consent = new Consent(workspace);
  if (!consent.covers("db")) {
    return warning(`${dirname(workspace.indexPath)} is outside the workspace`, "run `ctx trust`");
  }
  const { documents, sources } = indexStats(workspace, connectors);
  if (sources.length === 0) return ok("no sources are configured");
  const behind = sources.filter(({ notes }) => notes);
  if (behind.length === 0) {
    return ok(`${count(documents, "document")} from ${count(sources.length, "source")}`);
  }
  return warning(behind.map(({ name, notes }) => `${name}: ${notes}`).join("; "), "run `ctx sync`");
}

/** Checks this machine, and the workspace if there is one. It contacts no server. */
export async function diagnose(
  locations: Locations,
  extensions: Extensions = {},
  signal?: AbortSignal,
): Promise<Check[]> {
  const checks: Check[] = [];
  async function check(
    name: Check["name"],
    look: () => Finding | Promise<Finding>,
    isNeeded = true,
  ) {
    checks.push({ name, ...await Promise.try(look).catch((thrown) => fault(thrown, isNeeded)) });
    signal?.throwIfAborted();
  }
  let workspace: Workspace | undefined;
  let needs = { sandbox: false, git: false };
  await check("config", () => {
    try {
      workspace = loadWorkspace(locations);
    } catch (thrown) {
      return fault(thrown, explain(thrown).code !== "no_workspace");
    }
    const resolver = new Resolver(workspace, extensions);
    const problems: Problem[] = [];
    const tools = [...resolver.agents.keys()]
      .flatMap((name) => resolver.agent(name, problems)?.tools ?? []);
    needs = {
      sandbox: tools.some((tool) => tool.sandbox),
      git: Object.keys(workspace.config.connectors.git).length > 0 ||
        tools.some(({ implementation }) => implementation.id.startsWith("builtin.git.")),
    };
    if (problems.length === 0) {
      return ok(`${workspace.root}, with ${count(resolver.agents.size, "agent")}`);
    }
    const detail = `${count(problems.length, "fault")} in the agents' files`;
    return { status: "failed", detail, hint: "`ctx agent validate` lists them" };
  });
  await check("sandbox", () => sandbox(workspace?.root, signal), needs.sandbox);
  await check("git", () => git(workspace?.root), needs.git);
  await check("state", () => state(locations, workspace?.root));
  const { journalUrl } = locations;
  if (journalUrl) await check("journal", () => sharedJournal(journalUrl, workspace));
  if (workspace) await check("keys", () => keys(workspace!));
  if (workspace) await check("index", () => index(workspace!, extensions));
  return checks;
}
