import { oneLine } from "../../base/text.ts";
import { describeProfile, listProfiles, resolveProfile } from "../../host/profiles.ts";
import type { Handler } from "../command.ts";
import { SCRIPT_OUTPUT } from "../script/log.ts";
import { pairsOf } from "../script/pairs.ts";
import { bold, columns, dim, note, print, printJson, printTable } from "../terminal.ts";

export const list: Handler = async (call) => {
  const profiles = await listProfiles(call.host, SCRIPT_OUTPUT);
  if (call.json) return printJson(profiles);
  if (!profiles.length) {
    return note("There are no profiles yet. `ctx profile init NAME` writes one.");
  }
  printTable(
    ["NAME", "SOURCE", "DESCRIPTION"],
    profiles.map(({ name, source, description }) => [name, source, oneLine(description, 80)]),
  );
};

export const show: Handler = async (call) => {
  const profile = await describeProfile(call.host, call.args[0]!, SCRIPT_OUTPUT);
  if (call.json) return printJson(profile);
  print(bold(profile.name), "  ", profile.description);
  print(columns([
    [dim("source"), profile.source],
    [dim("tools"), profile.tools.join(", ") || "none"],
    ...profile.arguments.map((
      { name, required, description },
    ) => [dim("argument"), `${name}${required ? " (required)" : ""}  ${description}`.trim()]),
  ], "  "));
  if (profile.system !== undefined) print("\n", profile.system);
};

export const test: Handler = async (call) => {
  const [name = ""] = call.args;
  const args = Object.fromEntries(pairsOf(call, "arg"));
  const which = name.endsWith(".lua") ? { file: name } : name;
  const prompt = await resolveProfile(call.host, which, args, SCRIPT_OUTPUT);
  if (call.json) return printJson(prompt);
  print(dim("tools: "), prompt.tools.join(", ") || "none");
  for (
    const { role, content } of [{ role: "system", content: prompt.system }, ...prompt.messages]
  ) {
    print("\n", bold(`[${role}]`), "\n", content);
  }
};
