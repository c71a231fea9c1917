// Git, told to only read. A repository's config and attributes can name programs for git to run
// (fsmonitor, hooks, filters, diff drivers, transports), and each of those is switched off here.
import { delimiter, join, relative } from "node:path";
import { optionalEnv } from "../../base/env.ts";
import { CtxError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { oneLine } from "../../base/text.ts";
import { programGrants } from "../../sandbox/process.ts";
import { pathOutside } from "../../sandbox/search_path.ts";
import type { Capture } from "../programs/capture.ts";
import { runProgram } from "../programs/run_program.ts";
import { GIT_VARIABLES } from "../../config/locations.ts";

const TIMEOUT_SECONDS = 60;
const MAX_LISTING_BYTES = 8 * MIB;

const SETTINGS = [
  // Empty, since older versions would take "false" for a program's name.
  "core.fsmonitor=",
  "core.hooksPath=/dev/null",
  "core.quotePath=false",
  // Otherwise `git diff` rewrites the index, even under --no-optional-locks.
  "diff.autoRefreshIndex=false",
  "safe.bareRepository=explicit",
];

function environment(root: string): Record<string, string> {
  // These variables say where the user's git config is, which has a say in what is ignored.
  const places = GIT_VARIABLES.map((name) => [name, optionalEnv(name)]).filter(([, path]) => path);
  return {
    // An empty PATH would make the system look for programs in the working directory.
    PATH: pathOutside(root).join(delimiter) || "/usr/bin",
    ...Object.fromEntries(places),
    LC_ALL: "C",
    // A partial clone fetches what it lacks. Versions that ignore the first are left no transport.
    GIT_NO_LAZY_FETCH: "1",
    GIT_ALLOW_PROTOCOL: "none",
    GIT_TERMINAL_PROMPT: "0",
  };
}

/** The repository that holds the workspace. */
export class SafeGit {
  /** The workspace's path in the repository: empty, or ending in a slash. */
  prefix = "";
  readonly #settings = [...SETTINGS];

  private constructor(readonly root: string, readonly signal: AbortSignal) {}

  /** Reads the config afresh, since an approved command may have changed it. */
  static async open(root: string, signal: AbortSignal): Promise<SafeGit> {
    const git = new SafeGit(root, signal);
    const [place, keys] = await Promise.all([
      git.text(["rev-parse", "--show-toplevel", "--show-prefix"]),
      git.text(["config", "--list", "--name-only", "-z"]),
    ]);
    const [top = "", prefix = ""] = place.split("\n");
    // macOS may give the same name in another case or normal form.
    const folded = (path: string) => path.normalize().toLowerCase();
    if (relative(folded(join(top, prefix)), folded(root))) {
      throw new CtxError("git_refused", "the repository's working tree is not this workspace", {
        hint: "check core.worktree in its config",
      });
    }
    git.prefix = prefix;
    const filters = keys.split("\0").map((key) => /^filter\.(.*)\.[^.]+$/s.exec(key)?.[1]);
    for (const name of new Set(filters.filter((name) => name !== undefined))) {
      if (/[=\ufffd]/.test(name)) {
        throw new CtxError("git_refused", `the git filter "${name}" cannot be switched off`, {
          hint: 'give it a plain name, with no "="',
        });
      }
      const off = ["clean=", "smudge=", "process=", "required=false"];
      git.#settings.push(...off.map((setting) => `filter.${name}.${setting}`));
    }
    return git;
  }

  /** What a command prints. Throws with git's own words if it fails. */
  async output(args: readonly string[], maxBytes: number): Promise<Capture> {
    const settings = this.#settings.flatMap((setting) => ["-c", setting]);
    const argv = ["git", "--no-pager", "--no-optional-locks", ...settings, ...args];
    const { status, stdout, stderr } = await runProgram(
      {
        argv,
        grants: programGrants("git", "reads the repository"),
        cwd: this.root,
        env: environment(this.root),
      },
      { timeoutSeconds: TIMEOUT_SECONDS, maxBytes, signal: this.signal },
    );
    if (status?.success) return stdout;
    const why = status ? oneLine(stderr.whole ?? "", 1000) : `no answer in ${TIMEOUT_SECONDS} s`;
    throw new CtxError("git_failed", `git ${args[0]} failed: ${why}`);
  }

  /** All that a command prints. */
  async text(args: readonly string[]): Promise<string> {
    const { whole } = await this.output(args, MAX_LISTING_BYTES);
    if (whole !== undefined) return whole;
    throw new CtxError("too_large", `git ${args[0]} lists too many files`);
  }
}
