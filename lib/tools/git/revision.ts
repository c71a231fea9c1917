import { CtxError } from "../../base/errors.ts";
import type { SafeGit } from "./safe_git.ts";

/** Only commits: a blob or a tree, such as `HEAD:.env`, would be shown under another name. */
async function commitId(git: SafeGit, name: string, argument: string): Promise<string> {
  const refusal = new CtxError(
    "invalid_value",
    `${argument} ${JSON.stringify(name)} is not a commit`,
    {
      hint: "give a branch, tag or commit that this clone has",
    },
  );
  if (/^[-^]|[:\0]/.test(name)) throw refusal;
  const id = await git.text(["rev-parse", "--verify", "--quiet", `${name}^{commit}`]).catch(() => {
    git.signal.throwIfAborted();
    return "";
  });
  if (!/^[0-9a-f]{40,64}\n$/.test(id)) throw refusal;
  return id.trim();
}

/** A commit or a range that a call gave as `argument`, spelled with ids. */
export async function revision(git: SafeGit, base: string, argument: string): Promise<string> {
  const [, from, dots, to] = /^(.*?)(\.{2,3})(.*)$/s.exec(base) ?? [];
  if (!dots) return await commitId(git, base, argument);
  return await commitId(git, from || "HEAD", argument) + dots +
    await commitId(git, to || "HEAD", argument);
}
