import type { BoundTool } from "./implementation.ts";
import type { Backend, BackendFactory, BackendSite } from "./backend.ts";

/** Each family of backends, loaded only when a plan uses it. */
const FAMILIES: Record<string, () => Promise<BackendFactory>> = {
  files: async () => (await import("./files/read_backend.ts")).fileBackend,
  edit: async () => (await import("./files/edit_backend.ts")).editBackend,
  git: async () => (await import("./git/backend.ts")).gitBackend,
  process: async () => (await import("./programs/backend.ts")).processBackend,
  retrieval: async () => (await import("./index/backend.ts")).retrievalBackend,
  run: async () => (await import("./run/backend.ts")).runBackend,
  harness: async () => (await import("./harness/backend.ts")).harnessBackend,
  compiled: async () => (await import("./compiled/backend.ts")).compiledBackend,
  mcp: async () => (await import("./mcp/backend.ts")).mcpBackend,
  lua: async () => (await import("./lua/backend.ts")).luaBackend,
};

/** The code behind a tool. The catalog names a backend `FAMILY` or `FAMILY.OPERATION`. */
export async function createBackend(tool: BoundTool, site: BackendSite): Promise<Backend> {
  if (tool.sandbox) await (await import("./programs/launcher.ts")).requireSandbox(site);
  const [family] = tool.implementation.backend.split(".");
  return (await FAMILIES[family!]!())(tool, site);
}
