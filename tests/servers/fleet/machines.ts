// Machines of a fleet: each has a checkout and a state folder of its own.
import { agentProject, call } from "../../support/agents.ts";
import { project, until } from "../../support/project.ts";

/** A turn that runs `script` outside the sandbox. */
export const sh = (script) => call("process.exec", { argv: ["sh", "-c", script] });

/**
 * The machines `a` and `b`, whose agent `main` plays `turnsFor(outside)`. `outside` is a folder that
 * both reach, for effects; `effects()` counts the lines of its file `log`.
 */
export function twoMachines(url, turnsFor, { files, config } = {}) {
  const outside = project({ log: "" });
  const turns = [...turnsFor(`'${outside.root}'`), "done"];
  const tools = [...new Set(turns.flatMap((turn) => turn.tool_calls?.map((it) => it.name) ?? []))];
  const id = crypto.randomUUID();
  const [a, b] = ["a", "b"].map((name) => {
    const main = { tools, permissions: { mode: "full" }, turns };
    const p = agentProject({ main }, { files, config: { workspace: { id }, ...config } });
    Object.assign(p.env, { CTX_JOURNAL_URL: url, CTX_MACHINE: `machine-${name}` });
    return p;
  });
  return {
    a,
    b,
    outside,
    effects: () => outside.read("log").split("\n").length - 1,
    [Symbol.dispose]: () => [a, b, outside].forEach((p) => p[Symbol.dispose]()),
  };
}

/** The same command on every machine. */
export const RUN = "agent run main go --run-key k --approve process_execute --json".split(" ");

/** Tries `args` until the run has no other owner, and gives the record. */
export function onceFree(p, args = RUN) {
  return until(async () => {
    const record = JSON.parse((await p.run(args)).stdout);
    return record.error?.code !== "run_owned" && record;
  });
}
