import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, snapshot } from "../support/project.ts";

/** The first major version of each action that runs on Node 24. GitHub has retired Node 20. */
const ON_NODE_24 = { checkout: 5, "setup-node": 5, "upload-artifact": 6, "download-artifact": 7 };

Deno.test("no workflow uses one of GitHub's actions in a version that targets Node 20", () => {
  const text = [".github", "examples", "docs"]
    .flatMap((folder) => Object.values(snapshot(join(ROOT, folder)))).join("\n");
  const uses = [...text.matchAll(/uses: actions\/([\w-]+)@v(\d+)/g)];
  assert.ok(uses.length > 10);
  for (const [use, name, major] of uses) assert.ok(major >= ON_NODE_24[name], use);
});
