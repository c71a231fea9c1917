// Whether a sandbox can start here, found by starting one; and if not, what to do about it.
import { join } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { realPathIfVisible } from "../../base/paths.ts";
import { oneLine } from "../../base/text.ts";
import { programGrants, startProgram } from "../process.ts";
import { pathOutside } from "../search_path.ts";
import { type BwrapFeatures, isolation } from "./bwrap.ts";
import { seatbeltProfile } from "./seatbelt.ts";
import { lstat, within } from "./tree.ts";

/** The program that makes sandboxes on this machine. */
export type Engine =
  | { kind: "bubblewrap"; program: string; version: string } & BwrapFeatures
  | { kind: "seatbelt"; program: string };

const PROBE_MS = 20_000;

function unavailable(why: string, hint: string): CtxError {
  return new CtxError("no_sandbox", `no sandbox can start here: ${why}`, { hint });
}

async function tryOut(argv: string[], signal?: AbortSignal) {
  signal?.throwIfAborted();
  const grants = programGrants(argv[0]!, "tries the sandbox", []);
  const { child, stop } = startProgram({ argv, grants, cwd: "/" });
  const timer = setTimeout(stop, PROBE_MS);
  signal?.addEventListener("abort", stop);
  const { success, stdout, stderr } = await child.output();
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  await stop();
  signal?.throwIfAborted();
  const text = (bytes: Uint8Array) => oneLine(new TextDecoder().decode(bytes), 300);
  return { success, said: text(stderr) || text(stdout) || "it gave no answer" };
}

/** What to do about what bubblewrap said. */
export function bwrapFix(said: string, inContainer: boolean): string {
  if (inContainer) {
    return "a container blocks the namespaces by default: start it with --security-opt " +
      "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined; " +
      "or let the container be the fence, and use process.exec";
  }
  if (/uid map|RTM_NEW(ADDR|LINK)/.test(said)) {
    return "AppArmor restricts user namespaces, as on Ubuntu 24.04: give bwrap a profile that allows " +
      "userns, or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`";
  }
  if (/Unknown option/.test(said)) return "install bubblewrap 0.8 or later";
  return "allow user namespaces: `sudo sysctl user.max_user_namespaces=15000`, and on older Debian " +
    "`sudo sysctl kernel.unprivileged_userns_clone=1`. On Windows, use WSL 2";
}

async function probeBwrap(root: string | undefined, signal?: AbortSignal): Promise<Engine> {
  const program = pathOutside(root)
    .map((folder) => realPathIfVisible(join(folder, "bwrap")))
    .find((path) => lstat(path)?.isFile && !(root && within(root, path)));
  if (!program) {
    throw unavailable(
      "bubblewrap (bwrap) is not on PATH",
      "install it: `apt install bubblewrap`, `dnf install bubblewrap` or `apk add bubblewrap`",
    );
  }
  const [version = "0.0", major, minor] = /(\d+)\.(\d+)[\d.]*/
    .exec((await tryOut([program, "--version"], signal)).said) ?? [];
  const atLeast = (wanted: number) => Number(major) > 0 || Number(minor) >= wanted;
  const start = (overlay: boolean) =>
    tryOut([
      ...[program, ...isolation({ modern: atLeast(8), overlay })],
      ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
      ...overlay ? ["--overlay-src", "/usr/bin", "--tmp-overlay", "/usr/bin"] : [],
      ...["/bin/sh", "-c", ":"],
    ], signal);
  const overlay = atLeast(11) && (await start(true)).success;
  const { success, said } = overlay ? { success: true, said: "" } : await start(false);
  if (success) return { kind: "bubblewrap", program, version, modern: atLeast(8), overlay };
  throw unavailable(said, bwrapFix(said, ["/.dockerenv", "/run/.containerenv"].some(lstat)));
}

async function probeSeatbelt(signal?: AbortSignal): Promise<Engine> {
  const program = "/usr/bin/sandbox-exec";
  if (!lstat(program)) {
    throw unavailable(`${program} is missing`, "use process.exec in a container");
  }
  const layout = { rules: [{ access: "read", path: "/" } as const], pinned: [] };
  const profile = seatbeltProfile(layout, { temporary: "/var/empty", ports: [] });
  const { success, said } = await tryOut([program, "-p", profile, "/bin/sh", "-c", ":"], signal);
  if (success) return { kind: "seatbelt", program };
  throw unavailable(said, "macOS allows no sandbox inside another: run ctx outside of that one");
}

/** Throws `no_sandbox`, with the fix for this system, unless a sandbox starts. `root` is the workspace. */
export function probeSandbox(root: string | undefined, signal?: AbortSignal): Promise<Engine> {
  if (Deno.build.os === "linux") return probeBwrap(root, signal);
  if (Deno.build.os === "darwin") return probeSeatbelt(signal);
  return Promise.reject(
    unavailable(`ctx has none for ${Deno.build.os}`, "run ctx in WSL 2 or in a Linux container"),
  );
}
