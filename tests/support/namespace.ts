import { CTX_BIN } from "./project.ts";

/** Mounts and limits need a namespace of the test's own, which not every machine lets a user make. */
export const noNamespaces = Deno.build.os !== "linux" ||
  !new Deno.Command("unshare", { args: ["-Urm", "true"] }).outputSync().success;

/** Makes the folder `.ctx/data` read-only. */
export const READ_ONLY_INDEX =
  "mount --bind .ctx/data .ctx/data; mount -o remount,bind,ro .ctx/data";

/** The project `p`, with each of its commands in a namespace that the shell script `setUp` prepares. */
export function within(p, setUp) {
  const start = (args, options) =>
    p.start(["-Urm", "sh", "-ec", `${setUp}; exec "$0" "$@"`, CTX_BIN, ...args], {
      ...options,
      bin: "unshare",
    });
  return { start, run: (args, options) => start(args, options).done };
}
