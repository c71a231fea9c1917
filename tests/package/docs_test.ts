import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { VERSION } from "../../lib/base/version.ts";
import { generatedFiles } from "../../scripts/generate/files.ts";
import { sandboxTest } from "../sandbox/support.ts";
import { project, ROOT } from "../support/project.ts";
import { blocksOf, follow, isTask, putOnPath } from "./markdown.ts";

const read = (path) => Deno.readTextFileSync(join(ROOT, path));

Deno.test("the generated files are up to date", async () => {
  const stale = [...await generatedFiles()].filter(([path, text]) => read(path) !== text);
  assert.deepEqual(stale.map(([path]) => path), [], "run `deno task generate`");
});

// tests/servers/npm runs the README's tasks, in a checkout of their own.
Deno.test("the README's commands work, and its agent is valid", async () => {
  using p = project({ "README.md": "# Parcel\n\nThis project prints shipping labels.\n" });
  putOnPath(p);
  const ran = await follow(p, "README.md", isTask);
  assert.ok(ran.some((command) => command.startsWith("ctx agent run")));
  const agents = blocksOf("README.md").filter(({ text }) => text.startsWith("[agent]"));
  agents.forEach(({ text }, i) => p.write({ [`.ctx/agents/${i}.toml`]: text }));
  await p.ok(["agent", "validate"]);
});

sandboxTest("the README's staged run makes the example's tests pass, with no key", async () => {
  using p = project();
  cpSync(join(ROOT, "examples/local-agents"), p.root, { recursive: true });
  putOnPath(p);
  await follow(p, "README.md", (command) => command.startsWith("cd "), true);
  const [{ id }] = await p.json(["agent", "history"]);
  const tests = (await p.json(["agent", "inspect", id])).tool_invocations
    .filter(({ tool }) => tool === "workspace.exec");
  assert.deepEqual(tests.map(({ output }) => JSON.parse(output).exit_code), [1, 0]);
  await p.ok(["--test"], { bin: "node" });
});

Deno.test("the walkthrough works from an empty folder", async () => {
  using p = project();
  putOnPath(p);
  await follow(p, "docs/walkthrough.md");
  assert.equal(p.read("src/shipping.js"), "export const FREE_SHIPPING_FROM = 50;\n");
});

Deno.test("package.json has the program's version, and one version of Deno", () => {
  const { version, optionalDependencies, scripts } = JSON.parse(read("package.json"));
  assert.equal(version, VERSION);
  const pinned = Object.entries(optionalDependencies).filter(([name]) => name.startsWith("@deno/"));
  const typed = [
    scripts.prepare,
    ...["README.md", "CONTRIBUTING.md", "docs/install.md", ".ci/run"].map(read),
  ]
    .flatMap((text) => [...text.matchAll(/\bdeno[@ ](\d+\.\d+\.\d+)/gi)]);
  assert.equal(pinned.length, 6);
  assert.equal(new Set([...pinned, ...typed].map((found) => found[1])).size, 1);
});
