import { agentProject, call, together } from "../support/agents.ts";

export const APPROVED = ["--approve", "workspace_write", "--approve", "process_execute"];

/** A workspace whose agent makes `calls`, each `[tool, arguments]`, in one turn. */
export function acting(calls, { mode = "full", ...rest } = {}) {
  const tools = [...new Set(calls.map(([tool]) => tool))];
  const turns = [together(...calls.map((made) => call(...made))), "done"];
  return agentProject({ dev: { tools, turns, permissions: { mode } } }, rest);
}

/** Whether a process is running. One that nobody has reaped yet is not. */
export function isAlive(pid) {
  const { stdout } = new Deno.Command("ps", { args: ["-o", "stat=", "-p", pid] }).outputSync();
  return /^\s*[^Z\s]/.test(new TextDecoder().decode(stdout));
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
