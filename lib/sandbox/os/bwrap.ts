// A layout as bubblewrap's arguments. Nothing here touches the system.
import { MIB } from "../../base/files.ts";
import type { Layout, Rule, SandboxLimits } from "./policy.ts";

/** What differs between versions and kernels. */
export interface BwrapFeatures {
  /** From 0.8: no user namespaces inside, and a size for private folders. */
  modern: boolean;
  /** From 0.11, on Linux 5.11 and later. */
  overlay: boolean;
}

export interface BwrapOptions extends BwrapFeatures {
  /** The rule of the workspace is the one for this path. */
  root: string;
  cwd: string;
  limits: SandboxLimits;
  /** An empty file, to stand in for hidden ones. A device would trip git and most readers of `.env`. */
  emptyFile: string;
}

/** The namespaces. The entry script is process 1, so bwrap exits only once everything inside has. */
export function isolation({ modern }: BwrapFeatures): string[] {
  return [
    ...["user", "pid", "net", "ipc", "uts", "cgroup-try"].map((name) => `--unshare-${name}`),
    ...modern ? ["--disable-userns"] : [],
    ...["--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL"],
  ];
}

function mount(rule: Rule, { modern, overlay, limits, emptyFile }: BwrapOptions): string[] {
  const { path } = rule;
  switch (rule.access) {
    case "write":
      return ["--bind", rule.source ?? path, path];
    case "read":
      return ["--ro-bind", rule.source ?? path, path];
    case "hide":
      return rule.isFolder ? ["--tmpfs", path] : ["--ro-bind", emptyFile, path];
    case "scratch":
      return [...modern ? ["--size", String(limits.tmp_mb * MIB)] : [], "--tmpfs", path];
    case "overlay":
      return overlay
        ? [...rule.layers.flatMap((layer) => ["--overlay-src", layer]), "--tmp-overlay", path]
        : ["--ro-bind", rule.layers[0]!, path];
    case "link":
      return ["--symlink", rule.target, path];
  }
}

/** All that goes between `bwrap` and the command. */
export function bwrapArguments({ rules, pinned }: Layout, options: BwrapOptions): string[] {
  // A folder cannot be renamed while anything is mounted on it, even a mount that a later one covers.
  // Covered, it causes no "cross-device" error when a file is moved into or out of that folder.
  const pins = pinned.toSorted((a, b) => b.length - a.length).flatMap((path) => ["--tmpfs", path]);
  const masks = rules.filter((rule) => rule.access === "hide" && rule.isFolder);
  return [
    ...isolation(options),
    ...["--dev", "/dev", "--proc", "/proc"],
    ...rules.flatMap((rule) => {
      const own = mount(rule, options);
      return rule.path === options.root && pins.length ? [...own, ...pins, ...own] : own;
    }),
    // Root owns the kernel's settings in /proc, and needs no privilege to write them.
    ...["/proc", "/dev", "/", ...masks.map(({ path }) => path)]
      .flatMap((path) => ["--remount-ro", path]),
    ...["--chdir", options.cwd, "--"],
  ];
}
