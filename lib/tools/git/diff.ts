// `git.diff`.
import { join } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { portablePath } from "../../base/paths.ts";
import type { Redact } from "../../base/secrets.ts";
import { byteCount, count } from "../../base/text.ts";
import type { ToolResult } from "../backend.ts";
import { type Fence, locate } from "../files/fence.ts";
import type { IgnoredFiles } from "../files/ignored.ts";
import { shownPath, someOf } from "../output.ts";
import { diffPage } from "./diff_page.ts";
import { newFileDiffs } from "./new_file_diff.ts";
import { revision } from "./revision.ts";
import type { SafeGit } from "./safe_git.ts";
import type { DiffArguments } from "./spec.ts";
import { isHidden, leftOut, NO_SUBMODULES } from "./status.ts";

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

/** The diff of a file that a program writes, which would bury what people wrote. */
const GENERATED =
  /^diff --git .*(\.lock|[-.]lock\.(json|ya?ml)|\/go\.sum|\.min\.(js|css)|\.(js|css)\.map)"?\n/;

/** The diffs of single files without their blobs' ids, which no tool takes, and generated ones last. */
function arranged(diffs: string): string {
  const { written = [], generated = [] } = Object.groupBy(
    diffs.replace(/\nindex \w+\.\.\w+( \d+)?(?=\n)/g, "").split(/(?<=\n)(?=diff --git )/),
    (one) => GENERATED.test(one) ? "generated" : "written",
  );
  return [...written, ...generated].join("");
}

/** A name that is not UTF-8 cannot be passed back to git, so a pattern stands in for it. */
function excluding(path: string): string {
  return path.includes("\ufffd")
    ? `:(exclude)${path.replace(/[^\w./-]+/g, "*")}`
    : `:(exclude,literal)${path}`;
}

/** The changed files, then their diffs. Untracked ones count where the working files are compared. */
export async function diff(
  git: SafeGit,
  fence: Fence,
  { base, staged, path, offset = 0 }: DiffArguments,
  maxBytes: number,
  redact: Redact,
  ignored: IgnoredFiles,
): Promise<ToolResult> {
  if (staged && base?.includes("..")) {
    throw new CtxError("invalid_value", "staged changes cannot be compared with a range", {
      hint: "give one commit as base, or leave staged out",
    });
  }
  const place = locate(fence, path || ".", "read");
  const under = ["--", `:(literal)${portablePath(fence.root, place)}`];
  const what = [
    ...staged ? ["--cached"] : [],
    ...base ? [await revision(git, base, "base")] : [],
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
    // Git goes by the ignore files as a staged run has left them.
    ...others.split("\0").filter((name) => name && !ignored.has(name))
      .map((name) => ({ mark: "??", name })),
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
  // A file that was committed by mistake, and is ignored by now, would show whole as a deletion.
  const withheld = shown.filter(({ mark, name }) =>
    (mark === "D" || (base?.includes("..") && statIfPresent(join(fence.root, name)))) &&
    ignored.has(name)
  ).map(({ name }) => name);
  const output = await git.output(
    [...DIFF, ...what, ...excluded, ...withheld.map(excluding)],
    MAX_DIFF_BYTES,
  );
  const untracked = shown.filter(({ mark }) => mark === "??").map(({ name }) => name);
  const stagedFiles = count(pairsIn(inIndex).length, "file");
  const head = [
    ...leftOut(hidden.length),
    ...withheld.length ? [`[not shown, since git ignores it now: ${someOf(withheld)}]`] : [],
    ...inIndex
      ? [`[not shown: the staged changes of ${stagedFiles}; pass staged, or base=HEAD]`]
      : [],
    ...shown.length ? [`[${count(shown.length, "changed file")}]`] : [],
    ...shown.map(({ mark, name }) => `${mark} ${shownPath(name)}`),
  ].join("\n");
  const { whole } = output;
  const body = whole === undefined
    ? `${output.ends(redact)[0]}\n[cut: the rest is too large; ask for one path]`
    : arranged(redact(whole + newFileDiffs(fence, untracked)));
  const text = [redact(head), body].filter(Boolean).join("\n\n") || "[no changes]";
  const page = diffPage(text, { offset, maxBytes, listBytes: byteCount(head) });
  const named = offset ? [] : shown.map(({ mark, name }) => ({ path: name, digest: mark }));
  return {
    content: page.content,
    details: { files: shown.length },
    shown: [...named, ...page.shown],
  };
}
