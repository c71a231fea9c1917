import assert from "node:assert/strict";
import { join } from "node:path";
import { BUNDLE_FLAGS, RELEASE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { agentProject, call } from "../support/agents.ts";
import { ROOT, snapshot } from "../support/project.ts";
import { BUNDLE } from "./scoped.ts";

Deno.test("the bundle leaves out what would only slow each start", () => {
  const files = Object.entries(snapshot(join(ROOT, "dist/lib")));
  const holding = (text) => files.filter(([, code]) => code.includes(text)).map(([path]) => path);
  assert.deepEqual(holding("Zeichen"), [], "zod's translations: use `z` only as `z.NAME`");
  assert.deepEqual(holding("must NOT have additional"), [], "Ajv, which the MCP SDK brings");
  const reader = Deno.readTextFileSync(join(ROOT, "dist/lib/builtin.worker.js"));
  assert.ok(!reader.includes('from"node:'), "Node's modules, of which a file tool needs none");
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

Deno.test("a run that reads a file does not wake Deno's Node layer", async () => {
  const turns = [call("workspace.read", { path: "a.txt" }), { text: "read" }];
  const trap = `for (const name of ["process", "Buffer"]) {
    Object.defineProperty(globalThis, name, { get: () => console.trace(name), configurable: true });
  }`;
  using p = agentProject({ main: { tools: ["workspace.read"], turns } }, {
    files: { "a.txt": "a", ".gitignore": "b.txt", "trap.js": trap },
  });
  const flags = [...RELEASE_FLAGS, ...BUNDLE_FLAGS, "--preload", p.path("trap.js")];
  const { stdout, stderr } = await p.ok(["run", ...flags, BUNDLE, "agent", "run", "main", "go"], {
    bin: Deno.execPath(),
  });
  assert.equal(stdout, "read\n");
  assert.doesNotMatch(stderr, /Trace/);
});
