// The notices that the licences of the bundled packages ask for.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { deno, ROOT } from "./deno.ts";

/** The part of `deno info --json` that says which packages a program imports. */
interface Graph {
  modules: { npmPackage?: string }[];
  npmPackages: Record<string, { dependencies: string[]; localPath: string }>;
}

/** Code that a package holds from elsewhere, and does not name in its own licence file. */
const ALSO_HOLDS: Record<string, string> = {
  unpdf: "It holds PDF.js, copyright the Mozilla Foundation, under the Apache License 2.0, " +
    "whose text stands under openai.",
  wasmoon: "It holds Lua, copyright Lua.org and PUC-Rio, and Emscripten's runtime, copyright " +
    "the Emscripten authors. Both are under the MIT licence, as below.",
};

const RULE = "=".repeat(80);

/** The folders of the packages that `entries` import, and of all that those depend on. */
async function packagesOf(entries: readonly string[]): Promise<string[]> {
  const imports = entries.map((path) => `import ${JSON.stringify(pathToFileURL(path).href)};`);
  const all = Deno.makeTempFileSync({ suffix: ".js" });
  try {
    Deno.writeTextFileSync(all, imports.join("\n"));
    const config = join(ROOT, "deno.json");
    const graph: Graph = JSON.parse(
      await deno("info", "--quiet", "--json", "--config", config, all),
    );
    const ids = new Set(graph.modules.flatMap(({ npmPackage }) => npmPackage ?? []));
    for (const id of ids) graph.npmPackages[id]!.dependencies.forEach((next) => ids.add(next));
    return [...ids].sort().map((id) => graph.npmPackages[id]!.localPath);
  } finally {
    Deno.removeSync(all);
  }
}

function noticeOf(folder: string): string {
  const read = (name: string) => Deno.readTextFileSync(join(folder, name)).trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = [...Deno.readDirSync(folder)]
    .filter((entry) => entry.isFile && /^(licen[cs]e|notice|copying)/i.test(entry.name))
    .map((entry) => entry.name).sort().map(read);
  if (!license && !texts.length) throw new Error(`${name} has no licence, so it cannot be bundled`);
  const by = author ? `, and its author is ${author.name ?? author}` : "";
  return [
    `${RULE}\n${name} ${version} (${license ?? "see below"})\n${RULE}`,
    ...ALSO_HOLDS[name] ? [ALSO_HOLDS[name]] : [],
    ...texts.length ? texts : [`The package has no licence file. It declares ${license}${by}.`],
  ].join("\n\n");
}

/** The text of THIRD_PARTY_NOTICES.txt for a program with these entry files. */
export async function notices(entries: readonly string[]): Promise<string> {
  const opening = "ctx holds code from the packages below. A compiled ctx also holds Deno, " +
    "copyright the Deno authors, under the MIT licence.";
  return `${[opening, ...new Set((await packagesOf(entries)).map(noticeOf))].join("\n\n")}\n`;
}
