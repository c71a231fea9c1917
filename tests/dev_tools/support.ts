import { agentProject, call, together } from "../support/agents.ts";

export const APPROVED = ["--approve", "workspace_write", "--approve", "process_execute"];

/** A workspace whose agent makes `calls`, each `[tool, arguments]`, in one turn. */
export function acting(calls, { mode = "full", ...rest } = {}) {
  const tools = [...new Set(calls.map(([tool]) => tool))];
  const turns = [together(...calls.map((made) => call(...made))), "done"];
  return agentProject({ dev: { tools, turns, permissions: { mode } } }, rest);
}

/** The fence of a tool that may use all of `root`. */
export function fenceAt(root, encoding) {
  return {
    root,
    allowed: [{ base: root }],
    indexPath: "/none",
    hidden: [],
    readOnly: [],
    encoding,
  };
}
