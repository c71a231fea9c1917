// Programs that use the installed package. Each `@ts-expect-error` fails if a type has become any.

export const LIBRARY = `
import { defineTool, openWorkspace, type RunRecord } from "context-harness";
import * as z from "zod";

const started: string[] = [];
Deno.Command = class extends Deno.Command {
  constructor(program: string | URL, options?: Deno.CommandOptions) {
    super(program, options);
    // A shell only watches that no program outlives this one.
    if (program !== "/bin/sh") started.push(options?.args?.at(-1)?.split("/").at(-1) ?? "");
  }
};

const double = defineTool({
  id: "acme.double",
  version: "1",
  description: "Double a number",
  input: z.object({ n: z.number() }),
  capabilities: ["read_only"],
  // @ts-expect-error: n is a number
  execute: ({ n }) => n.length ?? n * 2,
});
const workspace = openWorkspace({ tools: [double] });
const run: RunRecord = await workspace.run("host", "go", { approvals: () => true });
// @ts-expect-error: there is no such status
if (run.status === "finished") throw new Error("unreachable");
const { tool_invocations } = await workspace.inspect(run.id);
console.log(JSON.stringify({ status: run.status, calls: tool_invocations, started }));
`;

export const HARNESS = `
import { FileStore, Harness, loadConfig, systemClock } from "context-harness/harness";

const harness = new Harness(new FileStore(loadConfig()), systemClock);
const entry = await harness.createMemory("Prefer focused patches", "Small updates validate faster.");
// @ts-expect-error: an entry has no name
console.log(entry.name ?? entry.id);
`;
