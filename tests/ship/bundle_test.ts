import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, snapshot } from "../support/project.ts";

Deno.test("the bundle leaves out what would only slow each start", () => {
  const files = Object.entries(snapshot(join(ROOT, "dist/lib")));
  const holding = (text) => files.filter(([, code]) => code.includes(text)).map(([path]) => path);
  assert.deepEqual(holding("Zeichen"), [], "zod's translations: use `z` only as `z.NAME`");
  assert.deepEqual(holding("must NOT have additional"), [], "Ajv, which the MCP SDK brings");
});
