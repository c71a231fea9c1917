// `deno task package`: adds to the built dist/ what the npm package has besides the commands.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";
import { BUNDLE_FLAGS, RELEASE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { bundle, minify, urlOf } from "../bundle.ts";
import { DIST, ROOT } from "../deno.ts";
import { writeDeclarations } from "./declarations.ts";

/** `context-harness`: the library's chunks, with the command's Workers beside them. */
async function library(folder: string): Promise<void> {
  // A host program may live long, so its Lua scripts run in processes, as they do from the source.
  const scopes = {
    [urlOf("lib/lua/default_runner.ts")]: {
      [urlOf("lib/base/bundle.ts")]: urlOf("scripts/package/as_library.ts"),
    },
  };
  await bundle(["--code-splitting", "--outdir", folder, "lib/mod.ts"], scopes);
  await Promise.all([...Deno.readDirSync(folder)].map(({ name }) => minify(join(folder, name))));
  for (const { name } of Deno.readDirSync(join(DIST, "lib"))) {
    if (name.endsWith(".worker.js")) Deno.copyFileSync(join(DIST, "lib", name), join(folder, name));
  }
}

const BOM_MODULE = "@exodus/bytes/encoding-lite.js";

/** `context-harness/harness`: one readable file, with no syntax that Node 20 lacks. */
async function harness(outfile: string): Promise<void> {
  await esbuild.build({
    absWorkingDir: ROOT,
    entryPoints: ["lib/harness/mod.ts"],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    // There is no node_modules, and only Deno knows where it keeps a package.
    alias: { [BOM_MODULE]: fileURLToPath(import.meta.resolve(BOM_MODULE)) },
  });
  // The bundler labels each module with its path in this machine's package cache.
  const source = Deno.readTextFileSync(outfile);
  Deno.writeTextFileSync(outfile, source.replace(/^( *"|\/\/ )[^"\n]*\/npm\/[^/"\n]+\//gm, "$1"));
}

await Promise.all([
  library(join(DIST, "library")),
  harness(join(DIST, "harness.js")),
  writeDeclarations(["lib/mod.ts", "lib/harness/mod.ts"], join(DIST, "types")),
]);
await esbuild.stop();
// Last, because the launcher takes this file as the sign of a finished build.
Deno.writeTextFileSync(
  join(DIST, "flags.json"),
  JSON.stringify([...RELEASE_FLAGS, ...BUNDLE_FLAGS]),
);
