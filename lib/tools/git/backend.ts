import { join } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { portablePath } from "../../base/paths.ts";
import type { Redact } from "../../base/secrets.ts";
import { count, headBytes } from "../../base/text.ts";
import type { Passage } from "../../core/events.ts";
import type { Backend, BackendSite, ToolResult } from "../backend.ts";
import type { BoundTool } from "../implementation.ts";
import { NOTE_BYTES, page } from "../output.ts";
import { type Fence, locate, whyHidden } from "../files/fence.ts";
import { fenceOf } from "../files/fence_of.ts";
import { fittingLines, shownPath } from "../files/read_tree.ts";
import { newFileDiffs } from "./new_file_diff.ts";
import { SafeGit } from "./safe_git.ts";
import type { DiffArguments } from "./spec.ts";

/** Looking inside a submodule would start a git that obeys the submodule's own config. */
const NO_SUBMODULES = "--ignore-submodules=dirty";

const DIFF = [
  "diff",
  NO_SUBMODULES,
  "--submodule=short",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--relative",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

/** How much of one diff can be paged through. */
const MAX_DIFF_BYTES = 16_000_000;

function isHidden(fence: Fence, path: string): boolean {
  return whyHidden(fence, join(fence.root, path)) !== undefined;
}

function leftOut(hidden: number): string[] {
  return hidden ? [`[left out: ${count(hidden, "file")} that no tool may read]`] : [];
}

async function status(git: SafeGit, fence: Fence, maxBytes: number): Promise<ToolResult> {
  const shown: Passage[] = [];
  const options = ["--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=normal"];
  const listing = await git.text(["status", ...options, NO_SUBMODULES, "--", "."]);
  const [branch, ...entries] = listing.split("\0").filter(Boolean);
  const lines = entries.flatMap((entry) => {
    const path = entry.slice(3 + git.prefix.length) || "./";
    if (isHidden(fence, path)) return [];
    shown.push({ path, digest: entry.slice(0, 2) });
    return entry.slice(0, 3) + shownPath(path);
  });
  if (entries.length === 0) return { content: `${branch}\n[no changes]` };
  const { text } = fittingLines([branch!, ...lines], maxBytes, (shown) => {
    const rest = lines.length + 1 - shown;
    const cut = `[cut: truncated; ${count(rest, "more line")}; git.diff with base=HEAD names all]`;
    return [...rest ? [cut] : [], ...leftOut(entries.length - lines.length)];
  });
  return { content: text, shown };
}

/** Only commits: a blob or a tree, such as `HEAD:.env`, would be shown under another name. */
async function commitId(git: SafeGit, name: string): Promise<string> {
  const refusal = new CtxError("invalid_value", `base ${JSON.stringify(name)} is not a commit`, {
    hint: "give a branch, tag or commit that this clone has",
  });
  if (/^[-^]|[:\0]/.test(name)) throw refusal;
  const id = await git.text(["rev-parse", "--verify", "--quiet", `${name}^{commit}`]).catch(() => {
    git.signal.throwIfAborted();
    return "";
  });
  if (!/^[0-9a-f]{40,64}\n$/.test(id)) throw refusal;
  return id.trim();
}

async function revision(git: SafeGit, base: string): Promise<string> {
  const [, from, dots, to] = /^(.*?)(\.{2,3})(.*)$/s.exec(base) ?? [];
  if (!dots) return await commitId(git, base);
  return await commitId(git, from || "HEAD") + dots + await commitId(git, to || "HEAD");
}

/** A name that is not UTF-8 cannot be passed back to git, so a pattern stands in for it. */
function excluding(path: string): string {
  return path.includes("\ufffd")
    ? `:(exclude)${path.replace(/[^\w./-]+/g, "*")}`
    : `:(exclude,literal)${path}`;
}

/** The changed files, then their diffs. Untracked ones count where the working files are compared. */
async function diff(git: SafeGit, fence: Fence, given: DiffArguments, redact: Redact) {
  const { base, staged, path } = given;
  if (staged && base?.includes("..")) {
    throw new CtxError("invalid_value", "staged changes cannot be compared with a range", {
      hint: "give one commit as base, or leave staged out",
    });
  }
  const place = locate(fence, path || ".", "read");
  const under = ["--", `:(literal)${portablePath(fence.root, place)}`];
  const what = [
    ...staged ? ["--cached"] : [],
    ...base ? [await revision(git, base)] : [],
    ...under,
  ];
  const names = [...DIFF, "--name-status", "-z", "--no-renames"];
  const pairsIn = (listing: string) => [...listing.matchAll(/([^\0]+)\0([^\0]+)\0/g)];
  const [tracked, others, inIndex] = await Promise.all([
    git.text([...names, ...what]),
    staged || base?.includes("..")
      ? ""
      : git.text(["ls-files", "--others", "--exclude-standard", "-z", ...under]),
    staged || base ? "" : git.text([...names, "--cached", ...under]),
  ]);
  const changes = [
    ...pairsIn(tracked).map(([, mark, name]) => ({ mark: mark!, name: name! })),
    ...others.split("\0").filter(Boolean).map((name) => ({ mark: "??", name })),
  ];
  // "No changes" would be believed. A deleted file is among the changed ones.
  if (changes.length === 0 && !inIndex && !statIfPresent(place)) {
    throw new CtxError("not_found", `${path} does not exist`, {
      hint: "name one file or folder; a glob is not expanded",
    });
  }
  const { shown = [], hidden = [] } = Object.groupBy(
    changes,
    ({ name }) => isHidden(fence, name) ? "hidden" : "shown",
  );
  const excluded = hidden.filter(({ mark }) => mark !== "??").map(({ name }) => excluding(name));
  const output = await git.output([...DIFF, ...what, ...excluded], MAX_DIFF_BYTES);
  const untracked = shown.filter(({ mark }) => mark === "??").map(({ name }) => name);
  const stagedFiles = count(pairsIn(inIndex).length, "file");
  const head = [
    ...leftOut(hidden.length),
    ...inIndex
      ? [`[not shown: the staged changes of ${stagedFiles}; pass staged, or base=HEAD]`]
      : [],
    ...shown.length ? [`[${count(shown.length, "changed file")}]`] : [],
    ...shown.map(({ mark, name }) => `${mark} ${shownPath(name)}`),
  ].join("\n");
  const { whole } = output;
  const body = whole === undefined
    ? `${output.ends(redact)[0]}\n[cut: the rest is too large; ask for one path]`
    : redact(whole + newFileDiffs(fence, untracked));
  const text = [redact(head), body].filter(Boolean).join("\n\n") || "[no changes]";
  return { text, shown: shown.map(({ name }) => ({ path: name })) };
}

/** The supervisor starts git, so no Worker needs the right to spawn. */
export function statusBackend(tool: BoundTool, site: BackendSite): Backend<object> {
  const fence = fenceOf(tool.scope!, site);
  return {
    call: async (_, { signal }) =>
      status(await SafeGit.open(fence.root, signal), fence, tool.maxOutputBytes),
  };
}

export function diffBackend(tool: BoundTool, site: BackendSite): Backend<DiffArguments> {
  const fence = fenceOf(tool.scope!, site);
  return {
    async call({ offset = 0, ...given }, { signal }) {
      const git = await SafeGit.open(fence.root, signal);
      const maxBytes = tool.maxOutputBytes;
      const { text, shown } = await diff(git, fence, given, site.redact);
      const fits = offset === 0 && headBytes(text, maxBytes).length === text.length;
      const size = Math.max(maxBytes - NOTE_BYTES, maxBytes >> 1);
      return { content: fits ? text : page(text, offset, size), shown };
    },
  };
}
