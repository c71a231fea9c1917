import { join } from "node:path";
import { agentProject } from "../support/agents.ts";
import { denoDir } from "../support/machine.ts";
import { ROOT } from "../support/project.ts";

export const APPROVE = ["process_execute", "network", "external_side_effect"]
  .flatMap((name) => ["--approve", name]);

const UNRULY = Deno.readTextFileSync(join(import.meta.dirname, "unruly_server.cjs"));

/** A workspace whose agent may use these tools of the server `s`, which is unruly_server.cjs. */
export function unruly(tools, turns, { quirks = [], server, files, agent, config } = {}) {
  const self = agentProject({
    worker: {
      tools: tools.map((name) => name.includes(".") ? name : `mcp.s.${name}`),
      permissions: { mode: "full" },
      turns: [...turns, "done"],
      ...agent,
    },
  }, {
    config: {
      ...config,
      mcp_servers: {
        s: { command: "node", args: ["server.cjs", ...quirks], ...server },
        ...config?.mcp_servers,
      },
    },
    files: { "server.cjs": UNRULY, ...files },
  });
  const heard = (method) =>
    (self.exists("heard.jsonl") ? self.read("heard.jsonl").split("\n").slice(0, -1) : [])
      .map((line) => JSON.parse(line)).filter((entry) => entry.method === method);
  return Object.assign(self, { heard, pids: () => heard("started").flatMap(({ pids }) => pids) });
}

const CONFIG = join(ROOT, "deno.json");

/** How to run a module on the packages that the build installed. */
export function denoProgram(module, flags = ["-A"]) {
  return {
    command: Deno.execPath(),
    args: ["run", ...flags, "--quiet", "--cached-only", "--frozen", "--config", CONFIG, module],
    env: { DENO_DIR: denoDir() },
  };
}

/** How to run a program that deno.json pins. */
export function pinnedProgram(name, flags) {
  const { imports } = JSON.parse(Deno.readTextFileSync(CONFIG));
  return denoProgram(imports[`@modelcontextprotocol/${name}`], flags);
}
