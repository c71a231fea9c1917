import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as esbuild from "esbuild";
import { pageScript } from "../lib/server/console/page_script.ts";
import { browserBuilds } from "./browser_builds.ts";
import { denoWith, ROOT } from "./deno.ts";
import { eager } from "./eager.ts";

/** The URL of a file of the checkout, as an import map takes it. */
export function urlOf(path: string): string {
  return pathToFileURL(join(ROOT, path)).href;
}

/** Writes a module that holds the console's scripts, so that a built ctx needs no bundler. */
function builtPageScripts(folder: string): string {
  const scripts = JSON.stringify({ console: pageScript("console"), report: pageScript("report") });
  const path = join(folder, "page_script.js");
  Deno.writeTextFileSync(path, `export const pageScript = (entry) => (${scripts})[entry];`);
  return pathToFileURL(path).href;
}

/** Runs `deno bundle` with lighter forms of some modules, and with any others that `scopes` swaps. */
export async function bundle(args: string[], scopes: object = {}): Promise<void> {
  const { imports, unstable } = JSON.parse(Deno.readTextFileSync(join(ROOT, "deno.json")));
  imports["node:path"] = urlOf("scripts/light_path.ts");
  const folder = Deno.makeTempDirSync();
  try {
    const config = join(folder, "deno.json");
    const hasChunks = args.includes("--code-splitting");
    if (hasChunks) imports[urlOf("lib/server/console/page_script.ts")] = builtPageScripts(folder);
    scopes = { [urlOf("lib/")]: await browserBuilds(folder), ...scopes };
    Deno.writeTextFileSync(config, JSON.stringify({ imports, unstable, scopes }));
    Deno.copyFileSync(join(ROOT, "deno.lock"), join(folder, "deno.lock"));
    // The MCP SDK's build for browsers leaves out Ajv and `node:process`, a quarter of a server's
    // start. Only the chunks, which hold that SDK, are made so.
    const conditions = { DENO_CONDITIONS: hasChunks ? "browser" : "deno" };
    const command = ["bundle", "--quiet", "--platform", "deno", "--config", config];
    await denoWith(conditions, [...command, ...args]);
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}

/**
 * Not `deno bundle --minify`: that rewrites syntax too, and its esbuild inlines a `using` variable
 * that is used once, so the resource is never released. Names and white space are safe to shrink.
 */
export const MINIFIED = { format: "esm", minifyWhitespace: true, minifyIdentifiers: true } as const;

/** A file from the bundler, ready to be minified. */
export function prepared(source: string): string {
  // The bundler labels each CommonJS module with its path in this machine's package cache.
  return eager(source.replace(/^( *")[^"\n]*\/npm\/[^/"\n]+\//gm, "$1"));
}

export async function minify(path: string): Promise<void> {
  const { code } = await esbuild.transform(prepared(Deno.readTextFileSync(path)), MINIFIED);
  Deno.writeTextFileSync(path, code);
}
