// The bundler makes a chunk of each set of modules that the same imports reach, so a run would load
// 130 files, and a file costs Deno about as much as its code. This bundles them once more, so that
// chunks which the same everyday jobs need become one. Any other job may load a little more.
import { basename, join } from "node:path";
import * as esbuild from "esbuild";
import { MINIFIED, prepared } from "./bundle.ts";

const START = ["main.ts"];
const COMMAND = [...START, "lib/cli/invocation.ts"];
const RUN = [...COMMAND, "lib/cli/runs/drive.ts"];

/** For each job, the modules that it starts from. */
const JOBS: readonly string[][] = [
  START,
  [...START, "lib/cli/harness/hook.ts"],
  COMMAND,
  [...COMMAND, "lib/cli/tool/bindings.ts"],
  [...COMMAND, "lib/cli/retrieval/search.ts"],
  [...COMMAND, "lib/cli/retrieval/sync.ts"],
  [...COMMAND, "lib/cli/runs/history.ts"],
  RUN,
  [...RUN, "lib/tools/files/read_backend.ts"],
  [...RUN, "lib/models/openai/responses.ts"],
];

const IMPORT = /^(?:import|\} from) "\.\/(chunk-\w+\.js)";$/gm;

/** Writes the chunks in the folder `from` to the folder `to`, merged and minified. */
export async function mergeChunks(from: string, to: string): Promise<void> {
  const sources = new Map(
    [...Deno.readDirSync(from)].map(({ name }) => [name, Deno.readTextFileSync(join(from, name))]),
  );
  const importsOf = (name: string) => [...sources.get(name)!.matchAll(IMPORT)].map(([, it]) => it!);

  /** Each shared chunk's group is named after the jobs that need it. A chunk follows its imports. */
  const groups = new Map<string, string>();
  for (const [job, modules] of JOBS.entries()) {
    const visit = (name: string) => {
      if (groups.get(name)?.endsWith(`-${job}`)) return;
      importsOf(name).forEach(visit);
      if (name.startsWith("chunk-")) groups.set(name, `${groups.get(name) ?? "group"}-${job}`);
    };
    for (const module of modules) {
      const [name] = sources.entries().find(([, text]) => text.includes(`// ${module}\n`)) ?? [];
      if (!name) throw new Error(`no chunk holds ${module}: mend JOBS in ${import.meta.filename}`);
      visit(name);
    }
  }

  /** Whoever imports a chunk of another group imports all of it, so the same imports reach it all. */
  function contentsOf(name: string): string {
    const importing = (names: Iterable<string>) =>
      [...names].map((it) => `import "./${it}";\n`).join("");
    if (!sources.has(name)) return importing(groups.keys().filter((it) => groups.get(it) === name));
    const others = new Set(importsOf(name).flatMap((it) => groups.get(it) ?? []));
    others.delete(groups.get(name)!);
    return importing(others) + prepared(sources.get(name)!);
  }

  await esbuild.build({
    ...MINIFIED,
    entryPoints: ["./main.js"],
    outdir: to,
    bundle: true,
    splitting: true,
    logLevel: "error",
    plugins: [{
      name: "groups",
      setup(build) {
        build.onResolve(
          { filter: /./ },
          ({ path }) =>
            path.startsWith("./")
              ? { path: basename(path), namespace: "chunks" }
              : { external: true },
        );
        build.onLoad({ filter: /./ }, ({ path }) => ({ contents: contentsOf(path) }));
      },
    }],
  });
}
