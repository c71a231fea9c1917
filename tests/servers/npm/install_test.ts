// Installs the package as users do, outside the checkout. These tests need the npm registry.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { VERSION } from "../../../lib/base/version.ts";
import { blocksOf, commandsOf, follow, isTask } from "../../package/markdown.ts";
import { agentFiles, binding, call } from "../../support/agents.ts";
import { project, ROOT, snapshot } from "../../support/project.ts";
import { checkout, online } from "./checkout.ts";
import { HARNESS, LIBRARY } from "./consumers.ts";
import { checkLauncher } from "./launcher.ts";

const APP = {
  "package.json": '{ "type": "module" }',
  ".gitignore": "node_modules\npackage*.json\n",
  "docs/shipping.md": "# Shipping\n\nOrders of 50 euros or more ship free.\n",
};

const binOf = (p, name) => p.path(`node_modules/.bin/${name}`);

/** The first run of a new user, with a `deno` on PATH that must not be the one that runs. */
async function mainJob(p, ctx) {
  p.write({ "../decoy/deno": "#!/bin/sh\nexit 99\n" });
  Deno.chmodSync(p.path("../decoy/deno"), 0o755);
  const env = { PATH: `${p.path("../decoy")}:${p.env.PATH}`, DENO_DIR: p.path("../empty-cache") };
  await p.exec(ctx, ["init"], { env });
  const ask = [
    "agent",
    "run",
    "project-researcher",
    "When do orders ship free?",
    "--model",
    "offline",
  ];
  const { stdout } = await p.exec(ctx, ask, { env });
  assert.match(stdout, /50 euros or more/);
  assert.match(stdout, /docs\/shipping\.md/);
  await stagedJob(p, ctx, env);
}

/** A staged run with diff and apply, in a workspace of its own beside the project. */
async function stagedJob(p, ctx, env) {
  const turns = [
    call("workspace.patch", { path: "a.txt", old_text: "old", new_text: "new" }),
    "done",
  ];
  const fixer = { tools: ["workspace.patch"], permissions: { mode: "workspace-write" }, turns };
  using other = project({ ...agentFiles({ fixer }), "a.txt": "old\n" });
  const agent = async (...args) =>
    (await p.exec(ctx, ["agent", ...args], { env, cwd: other.root })).stdout;
  const { id } = JSON.parse(await agent("run", "fixer", "go", "--staged", "--json"));
  assert.match(await agent("diff", id), /^-old\n\+new$/m);
  assert.equal(other.read("a.txt"), "old\n");
  await agent("apply", id);
  assert.equal(other.read("a.txt"), "new\n");
}

function assertNotices(p) {
  assert.match(
    p.read("node_modules/context-harness/dist/THIRD_PARTY_NOTICES.txt"),
    /^zod [^]*Permission is hereby granted/m,
  );
}

Deno.test("the tarball", async (t) => {
  using source = await checkout();
  const prefix = join(source.base, "global");
  const tarball = source.path(`context-harness-${VERSION}.tgz`);

  await t.step("is made and installed globally as docs/install.md says", async () => {
    Object.assign(source.env, {
      npm_config_prefix: prefix,
      PATH: `${prefix}/bin:${source.env.PATH}`,
    });
    await follow(source, "docs/install.md");
    assert.equal((await source.exec("git", ["status", "--porcelain"])).stdout, "");
    using p = online(APP);
    await mainJob(p, join(prefix, "bin/ctx"));
  });

  using app = online(APP);
  await app.exec("npm", ["install", "--ignore-scripts", tarball]);
  Deno.removeSync(source.path("dist"), { recursive: true });

  await t.step(
    "runs the main job as a project's dependency",
    () => mainJob(app, binOf(app, "ctx")),
  );

  await t.step("holds the notices of the code that it bundles", () => assertNotices(app));

  await t.step("names no path of the machine that built it, and no registry", async () => {
    const registry = new URL((await app.exec("npm", ["config", "get", "registry"])).stdout).host;
    for (const [path, text] of Object.entries(snapshot(app.path("node_modules/context-harness")))) {
      for (const word of [source.base, ROOT, registry, "/deno/npm/"]) {
        assert.ok(!text.includes(word), `${path} has ${word}`);
      }
    }
  });

  await t.step("has the harness for Node, with its types, its commands and its hook", async () => {
    app.write({ "remember.js": HARNESS, "remember.ts": HARNESS });
    assert.equal((await app.exec("node", ["remember.js"])).stdout, "prefer_focused_patches\n");
    const tsc = ["run", "-A", "--config", join(ROOT, "deno.json"), "npm:typescript@6.0.3/tsc"];
    const options = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
    await app.exec(Deno.execPath(), [...tsc, ...options, "remember.ts"]);

    const overview = ["--no", "-p", "context-harness", "continual", "overview"];
    assert.match((await app.exec("npx", overview)).stdout, /prefer_focused_patches/);
    const stdin = JSON.stringify({ hook_event_name: "SessionStart", cwd: app.root });
    const hook = "node_modules/context-harness/hooks/inject-harness.mjs";
    assert.match((await app.exec("node", [hook], { stdin })).stdout, /validate faster/);

    const clientInfo = { name: "test", version: "1" };
    const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo };
    const hello = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params });
    const server = await app.exec(binOf(app, "continual-harness-mcp-server"), [], {
      stdin: `${hello}\n`,
    });
    assert.equal(JSON.parse(server.stdout).result.serverInfo.version, VERSION);
  });

  await t.step("has the typed library for Deno, with its Workers and Lua's process", async () => {
    const host = {
      tools: ["workspace.read", "shout", "double"],
      permissions: { mode: "full" },
      turns: [
        call("workspace.read", { path: "docs/shipping.md" }),
        call("shout"),
        call("double", { n: 21 }),
        "done",
      ],
    };
    for (const folder of [".ctx/agents", ".ctx/tools"]) {
      Deno.removeSync(app.path(folder), { recursive: true });
    }
    app.write({
      ...agentFiles({ host }, { lua_tools: { shout: { path: "shout.lua" } } }),
      ...binding("shout", "lua.shout"),
      ...binding("double", "acme.double"),
      "shout.lua": 'tool = {} function tool.execute() return ("lua"):upper() end',
      "host.ts": LIBRARY,
    });
    // Without --all, Deno keeps quiet about faults inside a package's types.
    await app.exec(Deno.execPath(), ["check", "--all", "host.ts"]);
    const run = ["run", "-A", "--unstable-worker-options", "host.ts"];
    const { status, calls, started } = JSON.parse((await app.exec(Deno.execPath(), run)).stdout);
    assert.equal(status, "completed");
    assert.match(JSON.stringify(calls), /50 euros.*LUA.*"42"/);
    assert.deepEqual(started, ["lua_child.worker.js"]);
    const onNode = await app.exec("node", ["-e", 'import("context-harness")'], { code: 1 });
    assert.match(onNode.stderr, /runs on Deno/);
  });

  await checkLauncher(t, binOf(app, "ctx"));

  await t.step("falls back to the deno on PATH, and says what to do with none", async () => {
    Deno.removeSync(app.path("node_modules/@deno"), { recursive: true });
    const node = (await app.exec("node", ["-p", "process.execPath"])).stdout.trim();
    const version = (PATH, code) =>
      app.exec(node, [binOf(app, "ctx"), "--version"], { env: { PATH }, code });
    assert.equal((await version(dirname(Deno.execPath()))).stdout, `ctx ${VERSION}\n`);
    assert.match((await version(app.root, 1)).stderr, /cannot start Deno.*\nhint: .*optional/);
  });
});

Deno.test("installed from a git URL, it runs the main job", async () => {
  using source = await checkout();
  using p = online(APP);
  await p.exec("npm", ["install", "--save-dev", `git+${pathToFileURL(source.root)}`]);
  await mainJob(p, binOf(p, "ctx"));
  assertNotices(p);
  assert.equal(
    (await p.exec("npx", ["--no", "--", "ctx", "--version"])).stdout,
    `ctx ${VERSION}\n`,
  );
});

Deno.test("a global install from a git URL works, or names the flag that it needs", async () => {
  using source = await checkout();
  using p = online(APP);
  const prefix = join(p.base, "global");
  const install = ["install", "--global", "--prefix", prefix, `git+${pathToFileURL(source.root)}`];
  const { code, stderr } = await p.run(install, { bin: "npm" });
  if (code !== 0) {
    assert.match(stderr, /hint: .* --install-links/);
    await p.exec("npm", [...install, "--install-links"]);
  }
  await mainJob(p, join(prefix, "bin/ctx"));
});

Deno.test("the README's tasks work in a fresh checkout", async () => {
  using p = await checkout();
  const tasks = blocksOf("README.md").filter(({ language }) => language === "sh")
    .flatMap(commandsOf).filter((command) => isTask(command) && !/ task test/.test(command));
  assert.ok(tasks.length > 0);
  for (const command of tasks) {
    const { stdout } = await p.exec("sh", ["-ec", command]);
    if (command.includes(" task demo")) assert.match(stdout, /\w+\.(md|ts):\d+/);
  }
});
