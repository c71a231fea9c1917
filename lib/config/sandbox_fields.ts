// The keys that shape an OS sandbox. A binding's [config] and an [mcp_servers.NAME] share them.
import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { integer, table, texts } from "./fields.ts";
import type { Workspace } from "./workspace.ts";

const HOST = /^(?:(?:\*\.)?[a-z\d_](?:[\w.-]*[a-z\d])?|\[[\da-f:]+\])(?::(\d{1,5}))?$/i;

export const host = z.string().check(
  z.refine((entry) => {
    const port = Number(HOST.exec(entry)?.[1] ?? 443);
    return HOST.test(entry) && port > 0 && port < 65_536;
  }, 'write a host like "packages.example.com:443" or "*.example.com", with no scheme or path'),
);

const limit = z.optional(integer(1, 2 ** 30));

export const sandboxFields = {
  read: z.optional(texts),
  hosts: z.optional(z.array(host)),
  limits: z.optional(table({ memory_mb: limit, processes: limit, file_mb: limit, tmp_mb: limit })),
};

export type SandboxFields = z.output<ReturnType<typeof table<typeof sandboxFields>>>;

/** The paths that `read` names. `~` is the home folder, and the rest start at the workspace's root. */
export function readPaths({ root, locations }: Workspace, { read = [] }: SandboxFields): string[] {
  const home = locations.harnessEnv?.HOME ?? "/nonexistent";
  return read.map((path) =>
    /^~(\/|$)/.test(path) ? join(home, path.slice(1)) : resolve(root, path)
  );
}
