// A layout as a profile for macOS's `sandbox-exec`. Of two rules that match, the later one holds.
import type { Layout, Rule } from "./policy.ts";

/** Denies all but what any program needs to start. No service here opens a file or a URL for it. */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-read-metadata pseudo-tty ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd"))`;

export interface SeatbeltOptions {
  /** The program's private folder. */
  temporary: string;
  /** The ports of this machine that it may reach. macOS has no private loopback to give it. */
  ports: readonly number[];
}

function quoted(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&")}"`;
}

function lines(rule: Rule): string[] {
  const place = `(subpath ${quoted(rule.path)})`;
  switch (rule.access) {
    case "write":
    case "scratch":
      return [`(allow file-read* file-map-executable file-write* ${place})`];
    case "read":
    case "overlay":
      return [`(allow file-read* file-map-executable ${place})`, `(deny file-write* ${place})`];
    case "hide":
      return [`(deny file-read* file-write* ${place})`, `(allow file-read-metadata ${place})`];
    case "link":
      return [];
  }
}

export function seatbeltProfile({ rules, pinned }: Layout, options: SeatbeltOptions): string {
  const { temporary, ports } = options;
  const sockets = `(subpath ${quoted(temporary)})`;
  return [
    BASE,
    ...[...rules, { access: "scratch", path: temporary } as const].flatMap(lines),
    ...pinned.map((path) => `(deny file-write-unlink (literal ${quoted(path)}))`),
    `(allow network-bind (local unix-socket ${sockets}))`,
    `(allow network-outbound (remote unix-socket ${sockets}))`,
    ...ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`),
    // It checks certificates for the system's TLS.
    ...ports.length ? ['(allow mach-lookup (global-name "com.apple.trustd.agent"))'] : [],
    "",
  ].join("\n");
}
