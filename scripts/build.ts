// Writes dist/: the bundle ctx.js, its chunks and Workers in lib/, the launchers and the notices.
import { basename, join } from "node:path";
import * as esbuild from "esbuild";
import { statIfPresent } from "../lib/base/files.ts";
import { shellWord } from "../lib/base/shell.ts";
import { BUNDLE_FLAGS, RELEASE_FLAGS } from "../lib/sandbox/release_flags.ts";
import { bundle, minify } from "./bundle.ts";
import { deno, DIST, ROOT } from "./deno.ts";
import { mergeChunks } from "./merge_chunks.ts";
import { notices } from "./notices.ts";

const LIB = join(DIST, "lib");

function* workerEntries(folder: string): Generator<string> {
  for (const { name, isDirectory } of Deno.readDirSync(folder)) {
    if (isDirectory) yield* workerEntries(join(folder, name));
    else if (name.endsWith(".worker.ts")) yield join(folder, name);
  }
}

/** A script that finds the bundle beside itself, also through a symlink, and becomes Deno. */
function launcher(entry: string): string {
  const builtWith = shellWord(Deno.execPath());
  return `#!/bin/sh
self=$0
while [ -h "$self" ]; do
  link=$(readlink "$self")
  case $link in /*) self=$link ;; *) self=$(dirname "$self")/$link ;; esac
done
case $self in */*) here=\${self%/*} ;; *) here=. ;; esac
deno=${builtWith}
[ -x "$deno" ] || deno=deno
export DENO_NO_UPDATE_CHECK=1
exec "$deno" run ${[...RELEASE_FLAGS, ...BUNDLE_FLAGS].join(" ")} "$here/${entry}" "$@"
`;
}

await deno("install", "--quiet");
if (statIfPresent(DIST)) Deno.removeSync(DIST, { recursive: true });
const chunks = join(DIST, "chunks");
// Alone, because a first bundle installs the bundler, and two installs at once break each other.
await bundle(["--code-splitting", "--outdir", chunks, "main.ts"]);
// A Worker is one file, because it may not read the folder that the chunks are in.
const workers = [...workerEntries(join(ROOT, "lib"))];
await Promise.all(
  workers.map((entry) => bundle(["--output", join(LIB, `${basename(entry, ".ts")}.js`), entry])),
);
const entries = ["main.ts", "scripts/light_path.ts", "resources/console/console.js"];
Deno.writeTextFileSync(
  join(DIST, "THIRD_PARTY_NOTICES.txt"),
  await notices([...entries.map((path) => join(ROOT, path)), ...workers]),
);
await Promise.all([...Deno.readDirSync(LIB)].map(({ name }) => minify(join(LIB, name))));
await mergeChunks(chunks, LIB);
Deno.removeSync(chunks, { recursive: true });
await esbuild.stop();
// One program under two names; main.ts tells them apart by the entry's.
for (const name of ["ctx", "continual"]) {
  Deno.writeTextFileSync(join(DIST, `${name}.js`), 'import "./lib/main.js";\n');
  Deno.writeTextFileSync(join(DIST, name), launcher(`${name}.js`), { mode: 0o755 });
}
