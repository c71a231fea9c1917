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

/** The files in lib/ that `path` imports. With `values`, only those that it needs to be evaluated. */
function importsOf(path, values = false) {
  const pattern = values
    ? /^(?:import|export) (?!type )[^;]*?from "(\.[^"]+)"/gm
    : /(?:from |import\()\s*"(\.[^"]+)"/g;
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
    if (!done.has(path)) importsOf(path, true).forEach((target) => visit(target, [...trail, path]));
    done.add(path);
  };
  for (const path of sources.keys()) visit(path, []);
  assert.ok(importsOf("mod.ts", true).length > 0);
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
  for (const target of importsOf(path, true)) closureOf(target, found);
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

Deno.test("the command line and the servers reach runs only through host/", () => {
  const behind = ["replay", "transfer", "trace", "runtime", "journal"];
  const around = [...sources].filter(([path]) => ["cli", "server"].includes(layerOf(path)))
    .filter(([path, text]) =>
      text.includes("new Resolver") || importsOf(path).some((to) => behind.includes(layerOf(to)))
    );
  assert.deepEqual(around.map(([path]) => path), []);
});

Deno.test("only a store of the journal knows its tables", () => {
  const sql = [...sources].filter(([, text]) =>
    /\b(FROM|INTO|UPDATE) (runs|events|blobs)\b/.test(text)
  );
  assert.deepEqual([...new Set(sql.map(([path]) => layerOf(path)))], ["journal"]);
});
