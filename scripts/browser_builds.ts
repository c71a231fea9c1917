// These packages look for Node's `process` or `Buffer` as they load, and work as well without. The
// look alone makes Deno load its Node layer, which costs as much as the rest of a small command.
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import * as esbuild from "esbuild";

/** Each module, with what ctx imports from it. */
const USED = { "ignore": "default", "@exodus/bytes/encoding-lite.js": "getBOMEncoding" };

/** Writes each module into `folder` as a browser gets it. Gives the imports that swap them in. */
export async function browserBuilds(folder: string): Promise<Record<string, string>> {
  const built = Object.entries(USED).map(async ([specifier, names], index) => {
    const entry = fileURLToPath(import.meta.resolve(specifier));
    const outfile = join(folder, `browser_${index}.js`);
    await esbuild.build({
      stdin: { contents: `export { ${names} } from ${JSON.stringify(entry)};`, resolveDir: folder },
      // Paths in the output are relative to this, and so do not name the machine's package cache.
      absWorkingDir: dirname(entry),
      bundle: true,
      format: "esm",
      platform: "browser",
      define: { process: "undefined" },
      outfile,
    });
    return [specifier, pathToFileURL(outfile).href];
  });
  return Object.fromEntries(await Promise.all(built));
}
