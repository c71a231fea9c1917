import { oneLine } from "../../base/text.ts";
import { describeWithInstructions, listAgents } from "../../host/catalog.ts";
import type { Handler } from "../command.ts";
import { bold, dim, join, note, print, printJson, printTable, red, warn } from "../terminal.ts";
import { pairs, printFields, printReach, toolFields, verdictText } from "./plan_text.ts";

export const list: Handler = (call) => {
  const agents = listAgents(call);
  if (call.json) return printJson(agents);
  if (agents.length === 0) {
    return note("There are no agents yet. Write one with `ctx agent new NAME`.");
  }
  printTable(
    ["NAME", "MODEL", "TOOLS", "DESCRIPTION"],
    agents.map(({ name, model, tools, description, valid }) => [
      name,
      model ?? "",
      String(tools.length),
      valid ? oneLine(description, 80) : red("invalid: see `ctx agent validate`"),
    ]),
  );
};

export const show: Handler = async (call) => {
  const agent = await describeWithInstructions(call.host, call.args[0]!, call.text("model"));
  if (call.json) return printJson(agent);
  const { alias, provider, model, base_url, api_key_env } = agent.model;
  print(bold(agent.name), "  ", agent.description);
  printFields([
    ["file", agent.file],
    [
      "model",
      `${alias}: ${[provider, model].filter(Boolean).join(" ")}${
        base_url ? ` at ${base_url}` : ""
      }`,
    ],
    ["key", api_key_env && `{ env = "${api_key_env}" }`],
    ["budgets", pairs(agent.budgets)],
    ["children", agent.delegation.join(", ")],
    ["output", agent.output_schema && oneLine(JSON.stringify(agent.output_schema), 100)],
    ["prompt adds", agent.prompt_sources && pairs(agent.prompt_sources)],
    ["harness", agent.harness_scopes.join(", ")],
    ["resumable", agent.resumable ? "yes" : `no: ${agent.not_resumable_because}`],
    ["plan hash", agent.hash],
  ]);
  for (const tool of agent.tools) {
    print(
      "\n",
      bold(tool.name),
      "  ",
      verdictText(tool.verdict),
      "  ",
      dim(oneLine(tool.description, 80)),
    );
    printFields(toolFields(tool));
  }
  printReach(agent.reach);
  print(
    "\n",
    bold("Prompt"),
    "\n",
    join(agent.prompt.trim().split("\n").map((line) => `  ${line}`), "\n"),
  );
  if (!agent.instructions) return;
  const { files, skills, warnings } = agent.instructions;
  print("\n", bold("From the project"), files.length + skills.length ? "" : "  nothing so far");
  printFields([
    ...files.map(({ path, bytes }) => [path, `${bytes} bytes`] as const),
    ...skills.map(({ name, path }) => [`skill ${name}`, path] as const),
  ]);
  for (const message of warnings) warn(message);
};
