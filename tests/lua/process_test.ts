import assert from "node:assert/strict";
import { join } from "node:path";
import { childCommand } from "../../lib/lua/child.ts";
import { CHILD_ARGUMENT } from "../../lib/lua/child_argument.ts";
import { processRunner } from "../../lib/lua/process_runner.ts";
import { BUNDLE_FLAGS, RELEASE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { CTX_BIN, project, ROOT, until } from "../support/project.ts";
import { isRunning, job, recorded, STUCK } from "./support.ts";

/** What a compiled ctx starts. */
const HIDDEN = [CTX_BIN, CHILD_ARGUMENT];
const CONFIG = `--config=${ROOT}/deno.json`;
const BUNDLED = join(ROOT, "dist/lib/lua_child.worker.js");
const COMMANDS = {
  source: childCommand(),
  bundle: [Deno.execPath(), "run", ...RELEASE_FLAGS, ...BUNDLE_FLAGS, BUNDLED],
  "hidden argument": HIDDEN,
};

const pidsOf = (p) => p.read("pids").trim().split("\n").map(Number);

for (const [name, command] of Object.entries(COMMANDS)) {
  Deno.test(`a script process from the ${name} is reused, and killed when stuck`, async () => {
    using p = project();
    await using runner = processRunner({ command: recorded(p.path("pids"), command) });
    const logged = [];
    const host = {
      log: (...line) => logged.push(line),
      context: ({ method, args }) =>
        method === "get" ? Promise.reject(new Error("none")) : Promise.resolve([args[0]]),
    };
    const body =
      `print("a", 1) return { context.search(("é"):rep(1e5))[1], pcall(context.get, 1) }`;
    assert.deepEqual(await runner.run(job(body), host), ["é".repeat(1e5), false, "none"]);
    assert.deepEqual(logged, [["info", "a\t1"]]);
    await assert.rejects(runner.run(job("error('no')")), { code: "tool_error" });
    await assert.rejects(runner.run(job(STUCK, { timeoutSeconds: 0.2 })), { code: "timeout" });
    assert.equal(pidsOf(p).length, 1);
    await until(() => !isRunning(pidsOf(p)[0]));
  });
}

Deno.test("a flood of one slow script leaves room for others, and a crash is one call's error", async () => {
  using p = project();
  await using runner = processRunner({ size: 2, command: recorded(p.path("pids"), HIDDEN) });
  let started = 0;
  const slow = (options) =>
    runner.run(job("print() sleep(1000)", options), { log: () => started++ });
  const first = assert.rejects(slow(), { code: "tool_error", message: /ended unexpectedly/ });
  await until(() => started);
  await assert.rejects(slow({ timeoutSeconds: 0.05 }), { code: "timeout", message: /waiting/ });
  assert.equal(await runner.run(job("return 1", { file: "other.lua" })), 1);
  const queued = runner.run(job("return 2"));
  Deno.kill(pidsOf(p)[0], "SIGKILL");
  await first;
  assert.equal(await queued, 2);
  const last = assert.rejects(slow(), /shutdown/);
  await until(() => started === 2);
  await runner[Symbol.asyncDispose]();
  await last;
  assert.deepEqual(pidsOf(p).map(isRunning), [false, false]);
});

Deno.test("a stuck script's process dies with a parent that is killed", async () => {
  using p = project();
  const command = recorded(p.path("pids"), HIDDEN);
  p.write({
    "host.ts": `import { processRunner } from "${
      import.meta.resolve("../../lib/lua/process_runner.ts")
    }";
      const runner = processRunner(${JSON.stringify({ command })});
      await runner.run(${JSON.stringify(job(`print("in") ${STUCK}`))}, { log: console.log });`,
  });
  // The source needs the packages that the build installed.
  p.env = Deno.env.toObject();
  const parent = p.start(["run", "-A", CONFIG, "host.ts"], { bin: Deno.execPath() });
  await until(() => parent.stdout.includes("in"));
  assert(isRunning(pidsOf(p)[0]));
  parent.kill("SIGKILL");
  await parent.done;
  await until(() => !isRunning(pidsOf(p)[0]));
});

Deno.test("a signal to the parent's process group leaves a running script alone", async () => {
  using p = project({
    "host.ts": `import { processRunner } from "${
      import.meta.resolve("../../lib/lua/process_runner.ts")
    }";
      await using runner = processRunner(${JSON.stringify({ command: HIDDEN })});
      const heard = new Promise((resolve) => Deno.addSignalListener("SIGTERM", resolve));
      const context = () => (Deno.kill(-Deno.pid, "SIGTERM"), heard.then(() => "drained"));
      console.log(await runner.run(${JSON.stringify(job("return context.get(1)"))}, { context }));`,
  });
  const args = ["run", "-A", CONFIG, p.path("host.ts")];
  const parent = new Deno.Command(Deno.execPath(), { args, detached: true, stdout: "piped" })
    .spawn();
  assert.equal(new TextDecoder().decode((await parent.output()).stdout), "drained\n");
});
