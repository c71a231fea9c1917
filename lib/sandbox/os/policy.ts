// What a sandboxed program may touch, as plain data. This file imports no code, so a plan can hold it.

/** Bounds on what a sandboxed program uses up. */
export interface SandboxLimits {
  /** Of each process. */
  memory_mb: number;
  /** Processes and threads at one time. */
  processes: number;
  /** Of each file that it writes. */
  file_mb: number;
  /** Of each of its private folders. */
  tmp_mb: number;
}

export const DEFAULT_LIMITS: Readonly<SandboxLimits> = {
  memory_mb: 8192,
  processes: 4096,
  file_mb: 8192,
  tmp_mb: 4096,
};

/** A staged run's private copy, which programs see in place of the workspace. */
export interface Stage {
  /** The copy's real path. */
  copy: string;
  /** The files and folders of the real tree that the copy leaves out, relative to its root. */
  ignored: readonly string[];
  /** Those of them that are too large to copy, once the others have been. */
  large?: string[];
  /** The folders that are a repository of their own, such as a submodule. */
  repositories?: readonly string[];
}

/** All paths are real. Credentials, `.git` and `.ctx` are found by name, and need no listing. */
export interface SandboxPolicy {
  /** The workspace: the only place where a write lasts. */
  root: string;
  stage?: Stage;
  /** More files and folders to show, read-only. */
  read: readonly string[];
  /** What must not be read, wherever it lies. */
  hidden: readonly string[];
  /** What must not be changed, or made if it is absent. */
  readOnly: readonly string[];
  /** Each is `host`, for ports 80 and 443, or `host:port`. A host may start with `*.`. */
  hosts: readonly string[];
  limits: SandboxLimits;
  /** A private folder of ctx's, for the sandbox's own files. */
  stateFolder: string;
}

/** How one path, and all below it that no other rule names, appears in the sandbox. */
export type Rule =
  /** `source` is what stands there, if not the path itself. */
  | { access: "read" | "write"; path: string; source?: string }
  /** Empty and read-only. */
  | { access: "hide"; path: string; isFolder: boolean }
  /** Empty and writable, and gone when the program ends. */
  | { access: "scratch"; path: string }
  /** The `layers`, the last on top. Writes are thrown away, or fail where the system cannot do that. */
  | { access: "overlay"; path: string; layers: string[] }
  | { access: "link"; path: string; target: string };

/** The file system as a program sees it. */
export interface Layout {
  /** A folder's rule comes before those below it. */
  rules: Rule[];
  /** Folders of the workspace that cannot be moved, since a guarded path would move with them. */
  pinned: string[];
}

/** An entry of `hosts`, taken apart. */
export function parseHost(entry: string): { name: string; ports: number[] } {
  const [, name, port] = /^(.*?)(?::(\d+))?$/.exec(entry.toLowerCase())!;
  return { name: name!, ports: port ? [Number(port)] : [80, 443] };
}

/** Whether a name or an address is this machine's loopback. */
export function isLoopbackName(name: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(name);
}

/** The ports of this machine that `hosts` lists. */
export function loopbackPorts(hosts: readonly string[]): { name: string; port: number }[] {
  return hosts.flatMap((entry) => {
    const { name, ports } = parseHost(entry);
    return isLoopbackName(name) ? ports.map((port) => ({ name, port })) : [];
  });
}
