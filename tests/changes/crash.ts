// What crash_test.ts shares with the whole matrix, which is in tests/servers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { openWorkspace } from "../../lib/mod.ts";
import { BUNDLE_FLAGS, RELEASE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { call, locationsOf } from "../support/agents.ts";
import { until } from "../support/project.ts";
import { binding, boxed, fixer, OUTSIDE, outside, tree } from "./support.ts";

/** Runs ctx under one of the scripts that kill it, and gives whether that point was reached. */
export async function killed(p, script, point, args) {
  const start = ["run", ...RELEASE_FLAGS, ...BUNDLE_FLAGS, join(import.meta.dirname, script)];
  const options = { bin: Deno.execPath(), env: { KILL_AT: String(point) } };
  const { signal, code, stderr } = await p.run([...start, ...args], options);
  assert.ok(signal === "SIGKILL" || code === 0, stderr);
  return signal === "SIGKILL";
}

export const staged = (key) => ["agent", "run", "fixer", "go", "--staged", "--run-key", key];

/** Stops a run with `signal` inside a sandboxed program, and checks that a resume ends in the same diff. */
export async function stopInsideProgram(signal) {
  const script =
    `set -e; echo x >> a.txt; rm b.txt; echo x >> new.log; mkdir made; echo more >> .gitignore
      echo x >> early.log; rm gone.log; mv old.log moved.log; echo x > more; touch made/waiting; until [ -e ../gate/open ]; do sleep 0.02; done
      cat early.log new.log more > logs.txt; find . -path "*.log*" | sort >> logs.txt`;
  using p = fixer([
    boxed("echo early | tee early.log > gone.log; mkdir old.log; touch old.log/f; rm mine.log"),
    call("box", { argv: ["sh", "-c", script] }),
  ], {
    ...binding("box", "builtin.workspace.exec", { config: { read: ["../gate"] } }),
    ".gitignore": "*.log\n",
    "a.txt": "a\n",
    "b.txt": "b\n",
    "mine.log": "",
    "../gate/open": "",
  });
  p.env.CTX_TRUST = "1";
  const expected = await p.diff(await p.stage());
  assert.match(expected, /\+early\n\+x\n\+x\n\+x\n/);

  Deno.removeSync(p.path("../gate/open"));
  const live = p.start([...staged("k"), "--events"]);
  const id = await until(() => /"run_id":"(.*?)"/.exec(live.stdout)?.[1]);
  await until(() => p.exists(join(p.copyOf({ id }), "tree/made/waiting")));
  live.kill(signal);
  await live.done;
  const [stopped] = await p.json(["agent", "history"]);
  assert.deepEqual([stopped.status, stopped.pending], ["interrupted", []]);
  p.write({ "../gate/open": "", "b.txt": "the user has edited it since\n" });
  assert.equal(await p.diff(await p.resume({ id })), expected);
}

/** A staged run with a step of each kind, and the trees before and after it. */
export async function readyToApply() {
  const script =
    "echo new | tee a.txt > z.txt; rm -r dir; echo flat > dir; mkdir n; ln -s ../a.txt n/l";
  const p = fixer([outside(script)], { "a.txt": "old\n", "dir/f": "f\n", "z.txt": "old\n" });
  const { id } = await p.stage(OUTSIDE);
  const [before, after] = [p.root, join(p.copyOf({ id }), "tree")].map((root) => tree(root));
  const killedAt = (point, verb = "apply") =>
    killed(p, "killed_at_write.js", point, ["agent", verb, id]);
  return Object.assign(p, {
    id,
    before,
    after,
    killedAt,
    workspace: openWorkspace(locationsOf(p)),
  });
}
