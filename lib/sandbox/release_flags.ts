/** The permissions that a command can keep or give up. Read is always kept. */
export type Permission = "write" | "net" | "run" | "env";

/** Flags that every way of running ctx has, whatever it is allowed. */
export const BASE_FLAGS: readonly string[] = [
  "--deny-ffi",
  "--deny-import",
  "--no-prompt",
  "--unstable-worker-options",
];

/** Whether the process was started with {@link BASE_FLAGS}, going by the two that Deno reports. */
export function hasBaseFlags(): boolean {
  const isDenied = (name: "ffi" | "import") =>
    Deno.permissions.querySync({ name }).state === "denied";
  return isDenied("ffi") && isDenied("import");
}

/** The general binary serves any workspace, so it starts wide and narrows itself. */
export const RELEASE_FLAGS: readonly string[] = [
  "--allow-read",
  "--allow-write",
  "--allow-net",
  "--allow-run",
  "--allow-env",
  // Without this, Deno warns as soon as the MCP server listens for a client that hangs up.
  "--unstable-no-legacy-abort",
  ...BASE_FLAGS,
];

/**
 * Flags for `deno run` on the bundle: ignore any Deno project in the working directory, and load a
 * chunk only when it is imported (else a first start parses all of them, for 300 ms and more).
 */
export const BUNDLE_FLAGS: readonly string[] = [
  "--no-config",
  "--no-remote",
  "--no-npm",
  "--unstable-lazy-dynamic-imports",
];

/** Gives up, for good, every permission but read and `keep`. Workers cannot regain them. */
export function keepOnly(keep: readonly Permission[]): void {
  for (const name of ["write", "net", "run", "env"] as const) {
    if (!keep.includes(name)) Deno.permissions.revokeSync({ name });
  }
}
