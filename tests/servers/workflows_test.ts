// Lints the workflows with actionlint, found on PATH, which hands their scripts to shellcheck.
import assert from "node:assert/strict";
import { join } from "node:path";
import { project, ROOT, snapshot } from "../support/project.ts";

Deno.test("actionlint accepts this repository's workflows and the examples'", async () => {
  const files = [".github/workflows", "examples/ci/workflows", "examples/fleet/workflows"]
    .flatMap((folder) => Object.keys(snapshot(join(ROOT, folder))));
  using p = project();
  await p.ok(files, { bin: "actionlint", cwd: ROOT });

  // Without shellcheck, actionlint would pass any script in silence.
  const release = p.read(join(ROOT, ".github/workflows/release.yml"));
  p.write({ "unquoted.yml": release.replace('"$TARGET"', () => "$TARGET") });
  assert.match((await p.ok(["unquoted.yml"], { bin: "actionlint", code: 1 })).stdout, /SC2086/);
});
