import assert from "node:assert/strict";
import { eager } from "../../scripts/eager.ts";

Deno.test("a chunk does the same once its functions are in parentheses", async () => {
  const chunk = `// lib/a.ts
var early = late(2);
async function* numbers() { yield \`\${[1].map((n) => n + 1)}
// node_modules/b.js
}\`; }
function late(n, twice = (m) => m * 2) { return twice(n); } // The end.
export { early, numbers };`;
  const changed = eager(chunk);
  assert.match(changed, /var late = \(\s*function late\(n, twice =\s*\( \(m\) => m \* 2\)\)/);
  const { early, numbers } = await import(`data:text/javascript,${encodeURIComponent(changed)}`);
  assert.deepEqual([early, await Array.fromAsync(numbers())], [4, ["2\n// node_modules/b.js\n}"]]);
});
