import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { ROOT } from "../support/project.ts";

const LIB = join(ROOT, "lib");
/** As docs/architecture.md lists them: a folder imports only from those after it. */
const LAYERS = [
  ...Deno.readTextFileSync(join(ROOT, "docs/architecture.md")).matchAll(/^- `lib\/(\w+)\/`/gm),
].map((match) => match[1]);

const sources = new Map(
  readdirSync(LIB, { recursive: true }).filter((path) => path.endsWith(".ts")).map((
    path,
  ) => [path, Deno.readTextFileSync(join(LIB, path))]),
);

/** Kinds of import: any, those evaluated with the importer, and those plus the lazy ones. */
const ANY = /(?:from |import\()\s*"(\.[^"]+)"/g;
const EAGER = /^(?:import|export) (?!type )[^;]*?from "(\.[^"]+)"/gm;
const RUN = /(?:^(?:import|export) (?!type )[^;]*?from |import\(\s*)"(\.[^"]+)"/gm;

/** The files in lib/ that `path` imports. */
function importsOf(path, pattern = ANY) {
  return [...sources.get(path).matchAll(pattern)]
    .map((match) => relative(LIB, join(LIB, dirname(path), match[1])))
    .filter((target) => sources.has(target));
}

const layerOf = (path) => path.split(sep)[0];

Deno.test("imports point down the layers", () => {
  const folders = new Set([...sources.keys()].map(layerOf).filter((name) => name !== "mod.ts"));
  assert.deepEqual([...folders].sort(), LAYERS.toSorted());
  const upward = [...sources.keys()].flatMap((path) =>
    importsOf(path).filter((target) =>
      LAYERS.indexOf(layerOf(target)) < LAYERS.indexOf(layerOf(path))
    ).map((target) => `${path} -> ${target}`)
  );
  assert.deepEqual(upward, []);
});

Deno.test("no modules import each other in a cycle", () => {
  const done = new Set();
  const visit = (path, trail) => {
    assert.ok(!trail.includes(path), [...trail, path].join(" -> "));
    if (!done.has(path)) {
      importsOf(path, EAGER).forEach((target) => visit(target, [...trail, path]));
    }
    done.add(path);
  };
  for (const path of sources.keys()) visit(path, []);
  assert.ok(importsOf("mod.ts", EAGER).length > 0);
});

Deno.test("only the CLI prints", () => {
  const printing = [...sources].filter(([path, text]) =>
    layerOf(path) !== "cli" && /^[^*/\n]*\bconsole\.\w+\(/m.test(text)
  );
  assert.deepEqual(printing.map(([path]) => path), []);
});

/** `path` and all that evaluating it evaluates. */
function closureOf(path, found = new Set()) {
  if (found.has(path)) return found;
  found.add(path);
  for (const target of importsOf(path, EAGER)) closureOf(target, found);
  return found;
}

Deno.test("the core, with all that it imports, does no I/O and reads no clock", () => {
  const impure =
    /\b(Deno\.|fetch\(|crypto\.|performance\.|Date\.now|new Date\(\)|Math\.random|set(Timeout|Interval)|await |import\()|from "node:/;
  const code = (path) => sources.get(path).replace(/^\s*(\/\/|\/?\*).*/gm, "");
  const reached = new Set();
  for (const path of sources.keys()) if (layerOf(path) === "core") closureOf(path, reached);
  assert.ok(reached.has(join("core", "next.ts")) && reached.has(join("base", "json.ts")));
  assert.deepEqual([...reached].filter((path) => impure.test(code(path))), []);
  assert.match(code(join("runtime", "owned_tree.ts")), impure, "the pattern finds a clock");
});

const DOORS = ["cli", "library", "server"];

Deno.test("the command line, the library and the servers work only through host/", () => {
  const open = [...DOORS, "host", "core", "config", "base"];
  const exceptions = [
    // A library of its own, which needs no workspace.
    /^cli\/harness\/.* -> harness\//,
    // The process's own permissions, and its other roles: a script's VM and a sandbox's relay.
    /^cli\/.* -> sandbox\/release_flags\.ts/,
    /^cli\/mod\.ts -> (lua\/(child_argument|serve_scripts)|sandbox\/os\/relay)\.ts/,
    // It only formats text.
    / -> models\/additions\.ts/,
  ];
  const doors = [...sources].filter(([path]) => DOORS.includes(layerOf(path)));
  const around = doors.flatMap(([path]) =>
    importsOf(path, RUN).filter((to) => !open.includes(layerOf(to)))
      .map((to) => `${path} -> ${to}`.replaceAll(sep, "/"))
  );
  assert.deepEqual(around.filter((it) => !exceptions.some((rule) => rule.test(it))), []);
  assert.deepEqual(exceptions.filter((rule) => !around.some((it) => rule.test(it))), []);
  const checking = doors.filter(([, text]) => /consent\.(require|remember|revoke)/.test(text));
  assert.deepEqual(checking.map(([path]) => path), []);
});

Deno.test("only a store of the journal knows its tables", () => {
  const sql = [...sources].filter(([, text]) =>
    /\b(FROM|INTO|UPDATE) (runs|events|blobs)\b/.test(text)
  );
  assert.deepEqual([...new Set(sql.map(([path]) => layerOf(path)))], ["journal"]);
});
