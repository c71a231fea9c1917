// Agents whose model is a function in the test, so that each request can be looked at.
import { openWorkspace } from "../../lib/mod.ts";
import { agentProject, locationsOf } from "../support/agents.ts";

/** An image of one pixel. */
export const PNG = Uint8Array.fromBase64(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
);

export const reply = (text, calls = [], usage = {}) => ({
  text,
  calls: calls.map(([name, args]) => ({ id: "", name, arguments: JSON.stringify(args) })),
  stop: "end",
  usage: { input_tokens: 0, cached_input_tokens: 0, output_tokens: 10, ...usage },
});

/** A project whose agents are played by `answer(request)`. `requests` holds what they were sent. */
export function played(agents, answer = () => reply("done"), options = {}) {
  const own = Object.entries(agents).map((
    [name, agent],
  ) => [name, { ...agent, model: { provider: "own", ...agent.model } }]);
  const p = agentProject(Object.fromEntries(own), options);
  const requests = [];
  const respond = async (request) => {
    requests.push(structuredClone(request));
    return await answer(request);
  };
  const open = (more) =>
    openWorkspace({ ...locationsOf(p), providers: { own: () => ({ respond }) }, ...more });
  return Object.assign(p, { requests, open });
}
