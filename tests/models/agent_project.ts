// One agent, and an alias for each provider that it may run on.
import { project } from "../support/project.ts";

const AGENT = `[agent]
name = "researcher"
description = "Answers from the index"
model = "offline"
tools = ["project.search", "get"]

[prompt]
system = "Search before you answer."
`;

/** `models` maps aliases to their settings. `agent` is appended to the agent's file. */
export function researcherProject(models, agent = "") {
  const tables = Object.entries({ offline: { provider: "extractive" }, ...models }).map((
    [alias, settings],
  ) => {
    const keys = Object.entries(settings).map(([key, value]) =>
      `${key} = ${JSON.stringify(value)}`
    );
    return `[models.${alias}]\n${keys.join("\n")}\n`;
  });
  return project({
    ".ctx/config.toml": `[connectors.filesystem.project]\nroot = "docs"\n\n${tables.join("\n")}`,
    ".ctx/agents/researcher.toml": AGENT + agent,
    ".ctx/tools/search.toml": `schema_version = 1

[tool]
name = "project.search"
implementation = "builtin.retrieval.search"
description = "Search the project"
`,
    "docs/coast.md": "# Coast\n\nThe lighthouse is painted every spring.\n",
  });
}

/** The arguments that run the agent on a model. */
export function ask(alias) {
  return ["agent", "run", "researcher", "When is the lighthouse painted?", "--model", alias];
}
