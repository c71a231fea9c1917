import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, snapshot } from "../support/project.ts";

Deno.test("the bundle leaves out what would only slow each start", () => {
  const files = Object.entries(snapshot(join(ROOT, "dist/lib")));
  const holding = (text) => files.filter(([, code]) => code.includes(text)).map(([path]) => path);
  assert.deepEqual(holding("Zeichen"), [], "zod's translations: use `z` only as `z.NAME`");
  assert.deepEqual(holding("must NOT have additional"), [], "Ajv, which the MCP SDK brings");
});

Deno.test("the notices hold the licence of what is bundled, and of nothing that only tests use", () => {
  const text = Deno.readTextFileSync(join(ROOT, "dist/THIRD_PARTY_NOTICES.txt"));
  const names = [...text.matchAll(/^=+\n(\S+) \d/gm)].map(([, name]) => name);
  // One each from the command, a Worker, the console's page, the build's swap and a dependency.
  for (const name of ["openai", "wasmoon", "preact", "path-browserify", "domhandler"]) {
    assert.ok(names.includes(name), name);
  }
  assert.ok(!names.includes("playwright-core") && !names.includes("esbuild"));
  assert.match(text, /^zod .*\n=+\n\nMIT License\n\nCopyright/m);
  assert.ok(!text.includes(ROOT));
});
