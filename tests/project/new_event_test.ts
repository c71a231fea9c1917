import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { project, ROOT } from "../support/project.ts";

Deno.test("a new type of event fails to compile wherever it has to be handled", async () => {
  using p = project();
  for (const name of ["lib", "resources", "deno.json", "deno.lock"]) {
    cpSync(join(ROOT, name), p.path(name), { recursive: true });
  }
  const events = p.read("lib/core/events.ts");
  p.write({ "lib/core/events.ts": events.replace('event("run_resumed"', 'event("new", {}), $&') });
  const places = ["core/fold.ts", "core/own_spans.ts", "transfer/check_history.ts"];
  const { stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["check", ...places.map((place) => `lib/${place}`)],
    cwd: p.root,
    env: { NO_COLOR: "1" },
  }).output();
  const faults = new TextDecoder().decode(stderr).matchAll(/^ +at file:.*\/lib\/(.*\.ts):/gm);
  assert.deepEqual([...new Set(faults.map(([, place]) => place))].sort(), places);
});
