// A config that may be there and cannot be read is an error, never an absent one.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { agentProject, call } from "../support/agents.ts";
import { CTX_BIN } from "../support/project.ts";

/** Root reads through any mode, until it gives up its capabilities. */
const UNPRIVILEGED = Deno.uid() === 0 ? ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] : [];
const RUN = ["agent", "run", "a", "go", "--approve", "process_execute"];

function toucher() {
  const turns = [call("process.exec", { argv: ["touch", "ran"] }), "done"];
  const p = agentProject({ a: { tools: ["process.exec"], permissions: { mode: "full" }, turns } });
  const config = join(p.globalDir, "config.toml");
  p.write({ [config]: '[policy]\ndeny = ["process_execute"]\n' });
  const attempt = (...flags) => p.run([...UNPRIVILEGED, CTX_BIN, ...RUN, ...flags], { bin: "env" });
  return Object.assign(p, { config, attempt });
}

/** Puts something else in a path's place, and gives what undoes that. */
const replaced = (make) => (path) => {
  Deno.renameSync(path, `${path}.kept`);
  make(path);
  return () => (Deno.removeSync(path), Deno.renameSync(`${path}.kept`, path));
};
const dangling = replaced((path) => Deno.symlinkSync("nowhere", path));
const looping = replaced((path) => Deno.symlinkSync(path, path));
const folder = replaced(Deno.mkdirSync);
const file = replaced((path) => Deno.writeTextFileSync(path, ""));
const closed = (path) => (Deno.chmodSync(path, 0), () => Deno.chmodSync(path, 0o700));

Deno.test("no program runs while the policy, or what holds agents and tools, cannot be read", async () => {
  using p = toucher();
  const [agents, tools] = ["agents", "tools"].map((name) => join(p.globalDir, name));
  for (const path of [agents, tools]) Deno.mkdirSync(path);
  const rows = [
    [p.config, closed, dangling, looping, folder],
    [p.globalDir, closed, dangling, file],
    [dirname(p.globalDir), closed, dangling],
    [p.env.HOME, closed],
    [agents, closed],
    [tools, dangling],
    [p.path(".ctx"), closed, dangling],
  ];
  for (const [path, ...faults] of rows) {
    for (const fault of faults) {
      const undo = fault(path);
      const { code, stderr } = await p.attempt().finally(undo);
      assert.ok(
        code !== 0 && stderr.includes(path) && stderr.includes("hint"),
        `${path} ${stderr}`,
      );
    }
  }
  assert.ok(!p.exists("ran"));
});

Deno.test("with --config, an unreadable or misspelled policy is an error too", async () => {
  using p = toucher();
  const undo = closed(p.globalDir);
  const flags = ["--config", ".ctx/config.toml"];
  assert.match((await p.attempt(...flags).finally(undo)).stderr, /may not be entered/);
  p.write({ [p.config]: p.read(p.config).replace("policy", "polcy") });
  assert.match((await p.attempt(...flags)).stderr, /did you mean "policy"/);
  assert.ok(!p.exists("ran"));
});

Deno.test("consent that cannot be read is an error that names the file", async () => {
  using p = toucher();
  p.write({ ".ctx/config.toml": `${p.read(".ctx/config.toml")}\n[db]\npath = "../i.sqlite"\n` });
  await p.ok(["trust"]);
  const undo = closed(join(p.stateDir, "trust"));
  const { stderr } = await p.run([...UNPRIVILEGED, CTX_BIN, "sync"], { bin: "env" }).finally(undo);
  assert.match(stderr, /Permission denied.*trust/);
});

Deno.test("another account's home, as a container may pass on, holds no policy of ours", {
  ignore: Deno.uid() !== 0,
}, async () => {
  using p = toucher();
  Deno.chownSync(p.env.HOME, 65534, 65534);
  Deno.chmodSync(p.env.HOME, 0o700);
  p.env.CTX_STATE_DIR = join(p.base, "state");
  assert.equal((await p.attempt()).code, 0);
});
