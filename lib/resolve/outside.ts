// Each way in which a tool can reach beyond the workspace, in words that hold no path of this machine.
import { secretNames } from "../base/secrets.ts";
import { ANY } from "../sandbox/grants.ts";
import type { Plan, ToolPlan } from "./plan.ts";
import { modelGrants } from "./plan_grants.ts";

function programText({ config, preparation }: ToolPlan): string {
  const [program] = [preparation?.arguments.command ?? config.argv ?? []].flat();
  return `runs ${program ?? "any program"} outside the sandbox, with all your rights`;
}

/** Empty for a tool that keeps to the workspace. */
export function waysOut(tool: ToolPlan): string[] {
  const { sandbox, workerGrants = [], supervisorGrants = [], preparation, conditional = [] } = tool;
  const needs = [tool, ...conditional, ...preparation ? [preparation] : []]
    .flatMap(({ capabilities }) => capabilities);
  const hosts = sandbox?.hosts ??
    [...workerGrants, ...supervisorGrants].filter(({ kind }) => kind === "net")
      .map(({ target }) => target === ANY ? "any host" : target);
  const ways = [
    ...!sandbox && needs.includes("process_execute") ? [programText(tool)] : [],
    ...tool.implementation.trust === "compiled" ? ["runs the host program's own code"] : [],
    ...hosts.map((host) => `connects to ${host}`),
  ];
  if (ways.length === 0 && needs.includes("external_side_effect")) {
    ways.push("can change things outside the workspace");
  }
  const variables = [
    ...secretNames([tool.config, tool.fixed, preparation?.arguments ?? {}]),
    ...workerGrants.filter(({ kind }) => kind === "env").map(({ target }) => target),
  ];
  const paths = sandbox?.readAsWritten.map((path) => `reads ${path}`) ??
    (tool.reach?.some(({ kind }) => kind === "path") ? ["uses a path that needs `ctx trust`"] : []);
  return [...new Set([...ways, ...paths, ...variables.map((name) => `is given $${name}`)])];
}

/** Whatever its tools, an agent sends what it reads to its model. */
export function modelWaysOut(plan: Plan): string[] {
  return modelGrants(plan).filter(({ kind }) => kind === "net")
    .map(({ target }) => `the conversation goes to ${target}`);
}

/** What the programs of a sandboxed tool see, and the hosts and limits that they have. */
export function sandboxView({ sandbox }: ToolPlan) {
  return sandbox && {
    write: ["the workspace", "a private temporary folder"],
    read: ["the system", "the toolchains on PATH", ...sandbox.readAsWritten],
    hosts: sandbox.hosts,
    limits: sandbox.limits,
  };
}
