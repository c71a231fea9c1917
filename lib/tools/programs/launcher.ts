// How a tool's programs start: in the OS sandbox if its definition has one, and otherwise as they are.
import { basename, dirname, join } from "node:path";
import { realPathIfVisible } from "../../base/paths.ts";
import { runsDir, stateFolders } from "../../config/state_dir.ts";
import type { SandboxPolicy } from "../../sandbox/os/policy.ts";
import type { Engine } from "../../sandbox/os/probe.ts";
import type { Report } from "../../sandbox/os/report.ts";
import { entriesOf, foldersBetween, within } from "../../sandbox/os/tree.ts";
import { type Program, type Started, startProgram } from "../../sandbox/process.ts";
import type { BackendSite } from "../backend.ts";
import { protectedPaths } from "../files/protected_paths.ts";
import { harnessConfig } from "../harness/spec.ts";
import type { SandboxSettings } from "./sandboxed.ts";

type Site = Pick<BackendSite, "workspace" | "planFiles" | "shared" | "stage" | "original">;

export type Launcher = (program: Program) => Started & { report?: Report };

function stateFolderOf({ workspace }: Site): string {
  return join(runsDir(workspace)!, "sandbox");
}

function engineOf(site: Site, signal?: AbortSignal): Promise<Engine> {
  const { shared, workspace } = site.original ?? site;
  return shared.get("sandbox:engine", () => ({
    engine: import("../../sandbox/os/probe.ts")
      .then(({ probeSandbox }) => probeSandbox(workspace.root, signal)),
    close() {},
  })).engine;
}

/**
 * Before a run that has a sandboxed tool: throws `no_sandbox`, with the fix, where none can start, and
 * cleans up after programs whose ctx was killed.
 */
export async function requireSandbox(site: Site, signal?: AbortSignal): Promise<void> {
  await engineOf(site, signal);
  const { finishAbandoned } = await import("../../sandbox/os/watch.ts");
  finishAbandoned(stateFolderOf(site));
}

function policyOf({ read, hosts, limits }: SandboxSettings, site: Site): SandboxPolicy {
  const { workspace } = site.original ?? site;
  const { root, resourceRoot, indexPath, locations } = workspace;
  const [folder, name] = [dirname(indexPath), basename(indexPath)];
  const index = entriesOf(folder).filter((entry) => entry.name.startsWith(name))
    .map((entry) => join(folder, entry.name));
  const own = [...stateFolders(workspace), ...locations.globalDir ? [locations.globalDir] : []];
  return {
    root,
    stage: site.stage,
    // Under --config, a command's script is the other checkout's.
    read: [...read, ...resourceRoot === root ? [] : [resourceRoot]],
    hidden: [...own, ...index, join(root, ".ctx", "data")].map(realPathIfVisible),
    readOnly: protectedPaths(site.original ?? site),
    hosts,
    limits,
    stateFolder: stateFolderOf(site),
  };
}

export async function launcherOf(
  { sandbox: settings }: { sandbox?: SandboxSettings },
  site: Site,
): Promise<Launcher> {
  if (!settings) return startProgram;
  const [engine, { Sandbox }] = await Promise.all([
    engineOf(site),
    import("../../sandbox/os/sandbox.ts"),
  ]);
  const { sandbox } = site.shared.get(
    `sandbox:${JSON.stringify([settings, site.stage?.copy])}`,
    () => ({ sandbox: new Sandbox(engine, policyOf(settings, site)), close() {} }),
  );
  return (program) => sandbox.start(program);
}

/**
 * For a server, which lives as long as its run. A harness that ctx began in that time would be taken
 * for the server's work and moved away, so its folder is there first, and goes again if it stays empty.
 */
export async function serverLauncher(
  tool: { sandbox?: SandboxSettings },
  site: Site,
): Promise<Launcher> {
  const launch = await launcherOf(tool, site);
  const { root } = site.workspace;
  const folder = realPathIfVisible(harnessConfig(site.workspace).localDir);
  if (!tool.sandbox || site.stage || folder === root || !within(root, folder)) return launch;
  return (program) => {
    const removeIfEmpty = () => {
      for (const path of [folder, ...foldersBetween(root, folder)]) Deno.removeSync(path);
    };
    Deno.mkdirSync(folder, { recursive: true });
    const started = launch(program);
    return {
      ...started,
      stop: () => started.stop().then(() => Promise.try(removeIfEmpty).catch(() => {})),
    };
  };
}
