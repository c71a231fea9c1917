// Tools that act on the run itself.
import { builtin, type Definition, type Implementation, objectSchema } from "../implementation.ts";

/** The resolver narrows `agent` to the children that the calling agent names. */
export const agentInvoke: Implementation = {
  ...builtin("agent.invoke", "run.delegate"),
  define: () => ({
    description: "Hand a task to another agent and get its answer. It sees only the input.",
    parameters: objectSchema({
      agent: { type: "string", description: "The agent's name" },
      input: { type: "string", minLength: 1, description: "The whole task" },
    }, ["agent", "input"]),
    capabilities: ["agent_delegate"],
    // Running it again goes on with the same child run, which has a journal of its own.
    repeatable: true,
  }),
};

/** It shows only what the run has seen already, so it needs no capability. */
export const REOPEN_TOOL: Definition = {
  description:
    "Read, a page at a time, an earlier result that was cut or now shows as [reopen result=N].",
  parameters: objectSchema({
    result: { type: "integer", minimum: 1 },
    offset: { type: "integer", minimum: 0, description: "The byte to start at" },
  }, ["result"]),
  capabilities: [],
  repeatable: true,
};
