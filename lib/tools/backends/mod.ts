import type { ToolPlan } from "../../resolve/plan.ts";
import type { Backend, BackendFactory, BackendSite } from "../backend.ts";

/** Each family of backends, loaded only when a plan uses it. */
const FAMILIES: Record<string, () => Promise<BackendFactory>> = {
  files: async () => (await import("./builtin/file_backend.ts")).fileBackend,
  edit: async () => (await import("./builtin/edit_backend.ts")).editBackend,
  git: async () => (await import("./process/git_backend.ts")).gitBackend,
  process: async () => (await import("./process/process_backend.ts")).processBackend,
  retrieval: async () => (await import("./builtin/retrieval_backend.ts")).retrievalBackend,
  run: async () => (await import("./run_backend.ts")).runBackend,
  harness: async () => (await import("./harness_backend.ts")).harnessBackend,
  compiled: async () => (await import("./compiled_backend.ts")).compiledBackend,
  mcp: async () => (await import("./mcp/mod.ts")).mcpBackend,
  lua: async () => (await import("./lua_backend.ts")).luaBackend,
};

/** The code behind a tool. The catalog names a backend `FAMILY` or `FAMILY.OPERATION`. */
export async function createBackend(tool: ToolPlan, site: BackendSite): Promise<Backend> {
  if (tool.sandbox) await (await import("./process/launcher.ts")).requireSandbox(site);
  const [family] = tool.implementation.backend.split(".");
  return (await FAMILIES[family!]!())(tool, site);
}
