import { formatRunFile } from "../support/run_file.ts";
import { agentProject, binding, call } from "../support/agents.ts";

/** A tool that adds a line to `effects` each time it runs. */
const MARK = binding("mark", "builtin.command", {
  config: { argv: ["sh", "-c", 'echo "$0" >> effects', "{word}"], parameters: ["word"] },
});

const full = { mode: "full" };

/** A parent that reads a long file, has a child make a mark, and then makes one itself. */
export const TEAM = {
  lead: {
    tools: ["workspace.read", "agent.invoke", "mark"],
    permissions: full,
    delegation: { allow: ["helper"] },
    turns: [
      call("workspace.read", { path: "long.txt" }),
      call("agent.invoke", { agent: "helper", input: "mark it" }),
      call("mark", { word: "lead" }),
      "all done",
    ],
  },
  helper: { tools: ["mark"], permissions: full, turns: [call("mark", { word: "helper" }), "ok"] },
};

/** One checkout, with a state folder of its own, of a workspace that has a pinned id. */
export function checkout(agents = TEAM, { config, files } = {}) {
  const p = agentProject(agents, {
    config: { workspace: { id: "shared" }, ...config },
    files: { ...MARK, "long.txt": "a line\n".repeat(50), ...files },
  });
  let exports = 0;
  return Object.assign(p, {
    effects: () => p.exists("effects") ? p.read("effects").trim().split("\n") : [],
    approve: (run) => p.ok(["agent", "approve", run.id]),
    /** Exports a run to a new file outside the workspace, and gives its path. */
    async export(run, options) {
      const file = `${p.base}/run ${++exports}.json`;
      await p.ok(["agent", "export", run.id, "--output", file], options);
      return file;
    },
    import: (file, options) => p.json(["agent", "import", file], options),
    replay: (source, code = 0) => p.json(["agent", "replay", source], { code }),
  });
}

/** A copy of an exported file that `change` has edited, with sequences and checksum made good. */
export function forged(file, change) {
  const history = JSON.parse(Deno.readTextFileSync(file));
  change(history);
  for (const { events } of history.runs) {
    events.forEach((event, at) => {
      events[at] = { at: events[0].at, active_ms: 0, ...event, sequence: at + 1 };
    });
  }
  const copy = `${file}.${crypto.randomUUID()}`;
  Deno.writeTextFileSync(copy, formatRunFile(history));
  return copy;
}

/** A Lua tool that loads only while the file `needed` is there. */
export const LUA = {
  config: {
    lua_tools: {
      hello: { path: "hello.lua", input_schema: { type: "object" }, host_apis: ["fs"] },
    },
  },
  files: {
    "hello.lua": 'fs.read("needed")\ntool = { execute = function() return "hi" end }',
    "needed": "",
    ...binding("hello", "lua.hello"),
  },
};
