// A sample of the crash matrix of staged runs. tests/servers/staged_crash_test.ts has all of it.
import assert from "node:assert/strict";
import { sandboxTest } from "../sandbox/support.ts";
import { readyToApply, stopInsideProgram } from "./crash.ts";
import { tree } from "./support.ts";

sandboxTest(
  "killed inside a sandboxed program, a staged run rolls it back and runs it again",
  () => stopInsideProgram("SIGKILL"),
  { linuxOnly: true },
);

Deno.test("an apply that is killed halfway is finished by the next command", async () => {
  using p = await readyToApply();
  assert.ok(await p.killedAt(7));
  assert.deepEqual([p.read("a.txt"), p.read("z.txt")], ["new\n", "old\n"]);
  assert.match((await p.ok(["agent", "history"])).stderr, /is now finished/);
  assert.deepEqual(tree(p.root), p.after);
});
