// What lib/clients/openai_sdk.ts is in the built program. The client's constructor makes every resource of the
// API, so no bundler can leave one out, and loading them is two thirds of its cost. ctx posts
// encoded bodies through `client.post` and uses none, so each becomes an empty class.
import { fileURLToPath, pathToFileURL } from "node:url";
import * as esbuild from "esbuild";
import { urlOf } from "./bundle.ts";

/** Writes the client, less its resources, as one module. Gives the scopes that swap it in. */
export async function lightOpenAi(outfile: string): Promise<object> {
  const entry = fileURLToPath(import.meta.resolve("openai/client"));
  const names = Object.keys(await import("openai/resources"));
  const contents = names.map((name) => `export class ${name} {}`).join("\n");
  const withoutResources: esbuild.Plugin = {
    name: "without-resources",
    setup(build) {
      build.onResolve(
        { filter: /^\.\/resources\// },
        () => ({ path: "resources", namespace: "empty" }),
      );
      build.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents }));
    },
  };
  await esbuild.build({
    entryPoints: [entry],
    // Paths in the output are relative to this, and so do not name the machine's package cache.
    absWorkingDir: fileURLToPath(new URL(".", import.meta.resolve("openai/client"))),
    bundle: true,
    format: "esm",
    platform: "neutral",
    outfile,
    plugins: [withoutResources],
  });
  const swap = { [urlOf("lib/clients/openai_sdk.ts")]: pathToFileURL(outfile).href };
  return { [urlOf("lib/clients/")]: swap };
}
