import assert from "node:assert/strict";
import { COMMANDS } from "../../lib/cli/tree.ts";
import { project } from "../support/project.ts";

Deno.test("help fits one screen, leads to every command, and hides the older spellings", async () => {
  using p = project();
  const { stdout: top } = await p.ok(["--help"]);
  const lines = top.trimEnd().split("\n");
  assert.ok(lines.length <= 24 && lines.every(({ length }) => length <= 100), top);
  assert.match(top, /Every day:\n {2}init .*\n {2}search .*\n {2}agent run /);
  const { stdout: agent } = await p.ok(["help", "agent"]);
  for (const { name, deprecated } of COMMANDS) {
    const [first, second] = name.split(" ");
    if (first === "agent") assert.equal(agent.includes(`  ${name} `), !deprecated, name);
    if (!deprecated) assert.match(top, new RegExp(` ${first === "agent" ? second : first}\\b`));
  }
  assert.match((await p.ok(["agent", "test", "--help"])).stdout, /use `ctx profile test`/);
});
