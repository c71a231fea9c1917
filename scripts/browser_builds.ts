// These packages look for Node's `process` or `Buffer` as they load, and work as well without. The
// look alone makes Deno load its Node layer, which costs as much as the rest of a small command.
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as esbuild from "esbuild";

/** A CommonJS package's one export, loaded when it is first used, which most runs never do. */
const onFirstUse = (entry: string) =>
  `export default new Proxy(() => {}, {
    apply: (_, __, args) => require(${entry})(...args),
    get: (_, key) => require(${entry})[key],
  });`;

/** Each module, with the source that gives what ctx imports from it. */
const USED: Record<string, (entry: string) => string> = {
  "openai": (entry) => `export { default } from ${entry};`,
  "@anthropic-ai/sdk": (entry) => `export { default } from ${entry};`,
  "ignore": onFirstUse,
  "picomatch/posix.js": onFirstUse,
  "@exodus/bytes/encoding-lite.js": (entry) => `export { getBOMEncoding } from ${entry};`,
};

/** What a browser lacks. With these gone, the providers' clients cannot see the environment. */
const ABSENT = Object.fromEntries(
  ["process", "Buffer", "globalThis.process", "globalThis.Buffer", "globalThis.Deno"]
    .map((name) => [name, "undefined"]),
);

/** There is no node_modules, and only Deno knows where it keeps what a package depends on. */
function dependenciesOf(specifier: string): esbuild.Plugin {
  const isOwn = (path: string) => path.split("/")[0] === specifier.split("/")[0];
  const resolve = ({ path, importer }: esbuild.OnResolveArgs) =>
    isOwn(path) ? undefined : { path: createRequire(importer).resolve(path) };
  return {
    name: "dependencies",
    setup: (on) => on.onResolve({ filter: /^[@a-z][^:]*$/ }, resolve),
  };
}

/** Writes each module into `folder` as a browser gets it. Gives the imports that swap them in. */
export async function browserBuilds(folder: string): Promise<Record<string, string>> {
  const built = Object.entries(USED).map(async ([specifier, source], index) => {
    const entry = fileURLToPath(import.meta.resolve(specifier));
    const outfile = join(folder, `browser_${index}.js`);
    await esbuild.build({
      stdin: { contents: source(JSON.stringify(entry)), resolveDir: folder },
      // Paths in the output are relative to this, and so do not name the machine's package cache.
      absWorkingDir: dirname(entry),
      bundle: true,
      format: "esm",
      platform: "browser",
      define: ABSENT,
      plugins: [dependenciesOf(specifier)],
      outfile,
    });
    return [specifier, pathToFileURL(outfile).href];
  });
  return Object.fromEntries(await Promise.all(built));
}
