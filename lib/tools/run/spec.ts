// Tools that act on the run itself.
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import { builtin, type Definition, type Implementation, typed } from "../implementation.ts";

/** The resolver narrows `agent` to the children that the calling agent names. */
export const agentInvoke: Implementation = {
  ...builtin("agent.invoke"),
  define: () => ({
    description: "Hand a task to another agent and get its answer. It sees only the input.",
    parameters: objectSchema({
      agent: { type: "string", description: "The agent's name" },
      input: { type: "string", minLength: 1, description: "The whole task" },
    }, ["agent", "input"]),
    capabilities: ["agent_delegate"],
    // Running it again goes on with the same child run, which has a journal of its own.
    repeatable: true,
    load: () =>
      Promise.resolve({ call: () => Promise.reject(new Error("the run starts a child itself")) }),
  }),
};

const REOPEN_PARAMETERS = objectSchema({
  result: { type: "integer", minimum: 1 },
  offset: { type: "integer", minimum: 0, description: "The byte to start at" },
}, ["result"]);

export type ReopenArguments = ValueOf<typeof REOPEN_PARAMETERS>;

/** It shows only what the run has seen already, so it needs no capability. */
export const REOPEN_TOOL: Definition = typed({
  description:
    "Read, a page at a time, an earlier result that was cut or now shows as [reopen result=N].",
  parameters: REOPEN_PARAMETERS,
  capabilities: [],
  repeatable: true,
  load: async () => (await import("./backend.ts")).reopen,
});
