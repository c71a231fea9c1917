import { extname } from "node:path";
import { FORMATS, jsonSchemaOf } from "../../lib/cli/setup/schema.ts";
import { STARTER_FILES } from "../../lib/cli/setup/templates.ts";
import { OVERVIEW } from "../../lib/cli/tree.ts";
import { ROOT } from "../deno.ts";
import { cliReference } from "./cli_reference.ts";

async function formatted(path: string, text: string): Promise<string> {
  const args = ["fmt", "--ext", extname(path).slice(1), "-"];
  const child = new Deno.Command(Deno.execPath(), {
    args,
    cwd: ROOT,
    stdin: "piped",
    stdout: "piped",
  })
    .spawn();
  const [{ success, stdout }] = await Promise.all([
    child.output(),
    new Blob([text]).stream().pipeTo(child.stdin),
  ]);
  if (!success) throw new Error(`cannot format ${path}`);
  return new TextDecoder().decode(stdout);
}

/** What each generated file should hold, by its path in the checkout. */
export async function generatedFiles(): Promise<Map<string, string>> {
  const json = (value: unknown) => JSON.stringify(value, null, 2);
  const files = new Map([
    ["docs/cli.md", cliReference(OVERVIEW)],
    ["skills/context-harness-agents/assets/starter.json", json(STARTER_FILES)],
  ]);
  for (const format of Object.keys(FORMATS)) {
    files.set(`resources/schemas/${format}.json`, json(jsonSchemaOf(format)));
  }
  for (const [path, text] of files) files.set(path, await formatted(path, text));
  return files;
}
