// The tools that walk the workspace, each in a Worker that may read its scope and do nothing else.
import { CtxError } from "../../base/errors.ts";
import type { Backend, BackendSite } from "../backend.ts";
import { regexSandboxFor, sandboxFor } from "../builtin_worker.ts";
import type { BoundTool } from "../implementation.ts";
import type { Fence } from "./fence.ts";
import { fenceOf } from "./fence_of.ts";
import { grepResult } from "./grep_result.ts";
import { IgnoredFiles } from "./ignored.ts";
import type { GrepArguments, ListArguments } from "./read_spec.ts";

/** No pattern backtracks, but a huge one over a huge tree still takes its time. */
const MAX_REGEX_SECONDS = 60;

function walkerOf(tool: BoundTool, site: BackendSite) {
  const ignored = new IgnoredFiles(site.workspace, fenceOf(tool.scope!, site));
  return <T>({ path }: { path?: string }, call: (fence: Fence) => Promise<T>) => {
    ignored.refuse(path || ".");
    return ignored.walking(path || ".", call);
  };
}

export function listBackend(tool: BoundTool, site: BackendSite): Backend<ListArguments> {
  const [sandbox, walk] = [sandboxFor(site, tool.workerGrants), walkerOf(tool, site)];
  const maxBytes = tool.maxOutputBytes;
  return {
    warm: () => sandbox.start(),
    call: (args, { signal }) =>
      walk(args, (fence) => sandbox.call("list", { fence, args, maxBytes }, signal)),
  };
}

export function grepBackend(tool: BoundTool, site: BackendSite): Backend<GrepArguments> {
  const [sandbox, walk] = [sandboxFor(site, tool.workerGrants), walkerOf(tool, site)];
  const maxBytes = tool.maxOutputBytes;

  async function find(fence: Fence, args: GrepArguments, signal: AbortSignal) {
    const call = { fence, args, maxBytes };
    if (!args.regex) return await sandbox.call("grep", call, signal);
    const late = AbortSignal.timeout(MAX_REGEX_SECONDS * 1000);
    try {
      return await regexSandboxFor(site, tool.workerGrants).call(
        "grep",
        call,
        AbortSignal.any([signal, late]),
      );
    } catch (error) {
      if (error !== late.reason) throw error;
      throw new CtxError("timeout", `the search was given up after ${MAX_REGEX_SECONDS} s`, {
        hint: "narrow path or glob, or use a simpler pattern",
      });
    }
  }

  return {
    warm: () => sandbox.start(),
    call: async (args, { signal }) =>
      grepResult(
        await walk(args, (fence) => find(fence, args, signal)),
        args,
        maxBytes,
        site.redact,
      ),
  };
}
