// A staged run's tools. Each is resolved again with the copy as the workspace's root, so its scope and
// its Worker's grants name the copy, and Deno itself keeps a file tool from writing the real tree.
import { relative, resolve } from "node:path";
import { CtxError } from "../base/errors.ts";
import { canonicalJson, isObject, type JsonObject } from "../base/json.ts";
import type { PrivateCopy } from "../changes/copy.ts";
import { dataPath, stagedWorkspace } from "../config/workspace.ts";
import { toolIdentity } from "../resolve/identity.ts";
import { allTools, type ToolPlan } from "../resolve/plan.ts";
import { Resolver } from "../resolve/resolver.ts";
import type { Backend, BackendSite } from "../tools/backend.ts";
import { Shared } from "../tools/shared.ts";
import type { Session } from "./session.ts";
import { isApart, isFileEdit, isFileRead, isUnfenced } from "./staging_rules.ts";

/** The paths that a call of a file tool names. */
function pathsIn(args: JsonObject): string[] {
  const nested = Array.isArray(args.edits) ? args.edits.filter(isObject).flatMap(pathsIn) : [];
  return [args.path, args.from, args.to, ...nested].filter((path) => typeof path === "string");
}

/** `inner`, after the ignored paths that a call names were brought in. Some only `real` can read. */
function lending(
  tool: ToolPlan,
  inner: Backend,
  real: () => Promise<Backend>,
  { ignored }: PrivateCopy,
  toolRoot: string,
): Backend {
  const access = isFileEdit(tool) ? "write" : "read";
  const backendFor = async (args: JsonObject) => {
    const removed = tool.implementation.id.endsWith(".delete") ? args.path : args.from;
    if (typeof removed === "string") ignored.requireRemovable(resolve(toolRoot, removed));
    const trees = pathsIn(args).map((path) => ignored.lend(resolve(toolRoot, path), access));
    return trees.includes("real") ? await real() : inner;
  };
  return {
    warm: () => inner.warm?.(),
    async propose(args, context) {
      const backend = await backendFor(args);
      if ("propose" in backend) return await backend.propose(args, context);
      return { carryOut: () => backend.call(args, context) };
    },
  };
}

export async function stagedTools(
  session: Session,
  copy: PrivateCopy,
): Promise<AsyncDisposable & Pick<Session, "backendOf" | "site">> {
  const { plan, runtime, index, site: original } = session;
  const { root } = original.workspace;
  const workspace = stagedWorkspace(original.workspace, copy.stage.copy, [...copy.stage.ignored]);
  const shared = new Shared();
  const site: BackendSite = { ...original, workspace, shared, stage: copy.stage, original };
  if (index) {
    const { stagedIndex } = await import("./staged_index.ts");
    site.index = shared.get("index", () => stagedIndex(index, workspace, copy));
  }
  const tools = allTools(plan).filter((tool) => !isApart(tool));

  // A tool's own scripts may be among the ignored files.
  for (const { files = [], serverScripts = {} } of tools) {
    for (const path of [...files, ...Object.values(serverScripts)]) {
      copy.ignored.lend(relative(root, path), "write");
    }
  }
  if (tools.some((it) => isUnfenced(it) || it.implementation.id.startsWith("builtin.git."))) {
    copy.addRepository();
  }
  const resolver = new Resolver(workspace, runtime.extensions);
  const inCopy = new Map<ToolPlan, ToolPlan>();
  for (const agent of plan.agents.values()) {
    const again = resolver.agent(agent.name, [])?.tools;
    for (const tool of agent.tools.filter((it) => !isApart(it))) {
      const moved = again?.find(({ name }) => name === tool.name);
      // The sandbox shows the copy at the workspace's own path, so its settings stay as they are.
      const staged = moved && { ...moved, sandbox: tool.sandbox };
      if (!staged || canonicalJson(toolIdentity(staged)) !== canonicalJson(toolIdentity(tool))) {
        throw new CtxError("plan_changed", `the tool ${tool.name} is not the same in the copy`, {
          hint: "its binding or its script changed meanwhile; start a new run",
        });
      }
      inCopy.set(tool, staged);
    }
  }

  async function create(tool: ToolPlan, staged: ToolPlan): Promise<Backend> {
    // These start before any call, or read without being watched.
    if (isUnfenced(tool) && (tool.preparation || tool.repeatable)) copy.ignored.fill();
    if (tool.implementation.trust === "lua_privileged") copy.ignored.seed();
    const backend = await staged.load(staged, site);
    if (!isFileEdit(tool) && !isFileRead(tool)) return backend;
    const toolRoot = dataPath(original.workspace, String(tool.config.root ?? "."));
    return lending(tool, backend, () => session.backendOf(tool), copy, toolRoot);
  }

  const backends = new Map<ToolPlan, Promise<Backend>>();
  const backendOf = (tool: ToolPlan) => {
    const staged = inCopy.get(tool);
    if (!staged) return session.backendOf(tool);
    return backends.getOrInsertComputed(tool, () => create(tool, staged));
  };
  try {
    for (const tool of plan.root.tools.filter(isFileRead)) (await backendOf(tool)).warm?.();
  } catch (error) {
    await shared.close();
    throw error;
  }
  return { site, backendOf, [Symbol.asyncDispose]: () => shared.close() };
}
