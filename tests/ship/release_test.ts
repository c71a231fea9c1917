// What the release files have to agree on, which no linter knows.
import assert from "node:assert/strict";
import { join } from "node:path";
import { load } from "js-yaml";
import { TARGETS } from "../../scripts/pack.ts";
import { ROOT } from "../support/project.ts";

const read = (path) => Deno.readTextFileSync(join(ROOT, path));

Deno.test("a release tests every target before it publishes", () => {
  const { publish, ...before } = load(read(".github/workflows/release.yml")).jobs;
  assert.deepEqual(publish.needs, Object.keys(before));
  const { include } = before.binary.strategy.matrix;
  assert.deepEqual(include.map(({ target }) => target), TARGETS);
  const { tasks } = JSON.parse(read("deno.json"));
  for (const { target, suite } of include) {
    assert.ok(tasks[suite], suite);
    assert.equal(suite === "test", !target.includes("windows"));
  }
});

Deno.test("the workflows and the image use the Deno that the tests are run with", () => {
  const [, version] = /deno@([\d.]+)/.exec(read(".ci/run"));
  assert.ok(read(".github/actions/setup/action.yml").includes(`deno-version: ${version}\n`));
  assert.ok(read("Dockerfile").includes(`denoland/deno:${version} `));
});
