import { join } from "node:path";
import template from "../../../resources/templates/agent.toml" with { type: "text" };
import { portablePath } from "../../base/paths.ts";
import { resolverOf } from "../../host/plans.ts";
import type { Handler } from "../command.ts";
import { alreadyExists, checkName, createFile } from "../scaffold.ts";
import { dim, note, print, printJson } from "../terminal.ts";

export const newAgent: Handler = (call) => {
  const name = checkName(call.args[0]!);
  const { root, layers, config } = call.workspace;
  if (resolverOf(call).agents.has(name)) throw alreadyExists(`the agent "${name}"`);
  const path = join(layers.at(-1)!.folder, "agents", `${name}.toml`);
  const file = portablePath(root, path);
  const model = config.models.default ? "default" : Object.keys(config.models)[0] ?? "default";
  const content = template.replace('model = "default"', `model = "${model}"`).replace(
    "my-agent",
    name,
  );
  if (!createFile(path, content)) throw alreadyExists(file);
  if (call.json) return printJson({ name, file });
  print(dim("created "), file);
  note(`Edit its tools and prompt, then check it with \`ctx agent show ${name}\`.`);
};
