// `git.log`.
import { portablePath } from "../../base/paths.ts";
import type { Redact } from "../../base/secrets.ts";
import { oneLine } from "../../base/text.ts";
import type { ToolResult } from "../backend.ts";
import { type Fence, locate } from "../files/fence.ts";
import { fittingLines } from "../output.ts";
import { revision } from "./revision.ts";
import type { SafeGit } from "./safe_git.ts";
import type { LogArguments } from "./spec.ts";

const DEFAULT_LIMIT = 20;

/** Checking a signature would start the program that the repository's config names. */
const LOG = [
  "log",
  "--no-show-signature",
  "--no-patch",
  "--no-color",
  "--encoding=UTF-8",
  "--date=short",
  "-z",
];

/** A line for each commit, newest first. A single one comes with its whole message. */
export async function log(
  git: SafeGit,
  fence: Fence,
  { range, path, limit = DEFAULT_LIMIT, offset = 0 }: LogArguments,
  maxBytes: number,
  redact: Redact,
): Promise<ToolResult | string> {
  const under = portablePath(fence.root, locate(fence, path || ".", "read"));
  const listing = await git.text([
    ...LOG,
    `--format=%H %ad %an: %s${limit === 1 ? "%n%n%b" : ""}`,
    `--max-count=${limit + 1}`,
    `--skip=${offset}`,
    // A repository with no commit yet has no HEAD.
    ...range ? [await revision(git, range, "range")] : ["--ignore-missing", "HEAD"],
    "--",
    // With a path git leaves out merges, so the whole of a repository is given none.
    ...under === "." && !git.prefix ? [] : [`:(literal)${under}`],
  ]);
  // How far git shortens an id depends on the clone.
  const commits = redact(listing).split("\0").filter(Boolean)
    .map((commit) => commit.replace(/^(\w{10})\w+/, "$1").trim())
    .map((commit) => limit === 1 ? commit : oneLine(commit, 200));
  if (commits.length === 0) return "[no commits]";
  const { text, shown } = fittingLines(
    commits.slice(0, limit),
    maxBytes,
    (shown) =>
      shown < commits.length
        ? [`[there are older commits; go on with offset=${offset + shown}]`]
        : [],
  );
  return { content: text, details: { commits: shown } };
}
