// What an editor's menus offer for a session: the agent, the model, and where changes go.
import type { SessionConfigOption, SessionMode, SessionModeState } from "@agentclientprotocol/sdk";
import { InputError } from "../../base/errors.ts";
import { suggest } from "../../base/suggest.ts";
import type { Conversation } from "../../host/conversation.ts";
import type { Host } from "../../host/host.ts";
import { planOf, resolverOf } from "../../host/plans.ts";

export interface Chosen {
  agent: string;
  model: string | undefined;
  staged: boolean;
}

const PLACES = [
  { value: "workspace", name: "In the workspace", description: "Changes are made in place" },
  { value: "staged", name: "Staged", description: "On a private copy, until /apply" },
];

/** The agents that can run, by name. */
export function agentsOf(host: Host): SessionMode[] {
  const resolver = resolverOf(host);
  return [...resolver.agents.keys()].sort().flatMap((name) => {
    const agent = resolver.agent(name, []);
    return agent ? { id: name, name, description: agent.description } : [];
  });
}

/** With `only`, no other agent is offered. Editors that lack config options get agents as modes. */
export function choicesOf(
  host: Host,
  { agent, model, staged }: Chosen,
  only: string | undefined,
): { modes: SessionModeState; configOptions: SessionConfigOption[] } {
  const agents = agentsOf(host).filter(({ id }) => id === (only ?? id));
  const { alias } = planOf(host, agent, model).root.model;
  const aliases = new Set([alias, ...Object.keys(host.workspace.config.models)]);
  const type = "select";
  return {
    modes: { currentModeId: agent, availableModes: agents },
    configOptions: [{
      type,
      id: "agent",
      name: "Agent",
      category: "mode",
      currentValue: agent,
      options: agents.map(({ id, ...shown }) => ({ value: id, ...shown })),
    }, {
      type,
      id: "model",
      name: "Model",
      category: "model",
      currentValue: alias,
      options: [...aliases].sort().map((name) => ({ value: name, name })),
    }, {
      type,
      id: "changes",
      name: "Changes",
      currentValue: staged ? "staged" : "workspace",
      options: PLACES,
    }],
  };
}

/** What a conversation is to have once the option `id` is `value`. Throws if that cannot be. */
export function chosenWith(
  { agent, model, staged, turns }: Conversation,
  offered: readonly SessionConfigOption[],
  id: string,
  value: string,
): Chosen {
  const option = offered.find((it) => it.id === id);
  if (option?.type !== "select") {
    const hint = suggest(id, offered.map((it) => it.id));
    throw new InputError("usage", `there is no option "${id}"`, { hint });
  }
  const values = option.options.flatMap((it) => "value" in it ? it.value : []);
  if (!values.includes(value)) {
    throw new InputError("usage", `${id} cannot be "${value}"`, { hint: suggest(value, values) });
  }
  if (id === "model") return { agent, model: value, staged };
  if (turns.length && value !== option.currentValue) {
    throw new InputError("usage", `"${option.name}" is fixed once a session has begun`, {
      hint: "start a new session, and choose before the first message",
    });
  }
  return id === "agent"
    ? { agent: value, model: value === agent ? model : undefined, staged }
    : { agent, model, staged: value === "staged" };
}
