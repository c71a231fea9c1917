import assert from "node:assert/strict";
import { join } from "node:path";
import { agentProject, binding, call } from "../support/agents.ts";

export const write = (path, content) => call("workspace.write", { path, content });
export const patch = (path, old_text, new_text) =>
  call("workspace.patch", { path, old_text, new_text });
export const read = (path) => call("workspace.read", { path });
/** A script for the sandbox, and one for a program outside it, which needs no bubblewrap. */
export const boxed = (script) => call("workspace.exec", { argv: ["sh", "-c", script] });
export const outside = (script) => call("process.exec", { argv: ["sh", "-c", script] });

export const OUTSIDE = ["--approve", "process.exec"];

/** A workspace whose agent plays `turns`, and has the tools that they call. */
export function fixer(turns, files = {}, { config, agents, ...agent } = {}) {
  const called = turns.flatMap((turn) => turn.tool_calls?.map(({ name }) => name) ?? []);
  const permissions = { mode: "full" };
  const own = { turns: [...turns, "done"], tools: [...new Set(called)], permissions, ...agent };
  const p = agentProject({ fixer: own, ...agents }, { files, config });
  return Object.assign(p, {
    stage: (flags = [], options) => p.go(["--staged", ...flags], options),
    outputs: async (run) => (await p.inspect(run)).tool_invocations.map(({ output }) => output),
    diff: async (run) => (await p.ok(["agent", "diff", run.id])).stdout,
    apply: (run, flags = [], options) => p.json(["agent", "apply", run.id, ...flags], options),
    undo: (run, flags = [], options) => p.json(["agent", "undo", run.id, ...flags], options),
    sh: async (script, options) => (await p.ok(["-ec", script], { bin: "sh", ...options })).stdout,
    /** The folder of a run's private copy, or of all of them. */
    copyOf(run) {
      const [{ name }] = Deno.readDirSync(join(p.stateDir, "workspaces"));
      return join(p.stateDir, "workspaces", name, "copies", run?.id ?? "");
    },
  });
}

export { binding };

export const COMMIT = "git add -A; git -c user.name=t -c user.email=t@example.com commit -qm all";

/** Every file and link under `root` with its kind and bytes, less `.git` and ctx's index. */
export function tree(root, folder = "", found = {}) {
  for (const { name, isDirectory, isSymlink } of Deno.readDirSync(join(root, folder))) {
    const [path, place] = [folder + name, join(root, folder, name)];
    if (name === ".git" || path === ".ctx/data") continue;
    if (isDirectory) tree(root, `${path}/`, found);
    else if (isSymlink) found[path] = `link ${Deno.readLinkSync(place)}`;
    else {
      const kind = Deno.statSync(place).mode & 0o100 ? "executable" : "file";
      found[path] = `${kind} ${Deno.readFileSync(place).toBase64()}`;
    }
  }
  return found;
}

/** The record's changes, as `change path`. */
export function listed({ changes }) {
  assert.ok(Array.isArray(changes));
  return changes.map(({ change, path }) => `${change} ${path}`);
}
