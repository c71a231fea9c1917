import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { agentProject } from "../support/agents.ts";
import { project, ROOT, snapshot } from "../support/project.ts";
import { compile, latin1, unpack } from "./packed.ts";
import { allowed, flagsOf } from "./scoped.ts";

// Elsewhere Deno has to parse and sign the runtime, so only the real one will do.
const ignore = Deno.build.os !== "linux";

Deno.test("a binary embeds the whole bundle, under the release's flags", { ignore }, async () => {
  using p = project();
  const { stdout } = await compile(p, ["--output", "out/ctx"]);
  assert.equal(stdout.trim(), p.path("out/ctx"));
  assert.deepEqual([...Deno.readDirSync(p.path("out"))].map(({ name }) => name), ["ctx"]);
  const { settings, sizes, text } = unpack(p.path("out/ctx"));

  const dist = join(ROOT, "dist");
  const bundle = Object.entries(snapshot(join(dist, "lib")));
  bundle.push([join(dist, "ctx.js"), latin1(Deno.readFileSync(join(dist, "ctx.js")))]);
  assert.deepEqual(
    sizes,
    Object.fromEntries(bundle.map(([path, content]) => [relative(dist, path), content.length])),
  );
  const payload = text.slice(text.lastIndexOf('{"argv":['));
  for (const [path, content] of bundle) assert.ok(payload.includes(content), `${path} is missing`);
  for (const path of Object.keys(snapshot(join(ROOT, "lib")))) {
    const worker = /(\w+\.worker)\.ts$/.exec(path)?.[1];
    if (worker) assert.ok(sizes[`lib/${worker}.js`], `${worker} is missing`);
  }

  const wasm = Deno.readFileSync(new URL(import.meta.resolve("wasmoon/dist/glue.wasm")));
  assert.ok(payload.includes(wasm.toBase64()), "Lua's WASM is missing");
  // The bundler escapes text, so each asset is known by its longest plain phrase.
  const assets = ["resources/templates", "skills"]
    .flatMap((folder) => Object.entries(snapshot(join(ROOT, folder))));
  for (const [path, content] of assets.filter(([, content]) => content)) {
    const [phrase] = content.match(/[\w .,:/-]+/g).sort((a, b) => b.length - a.length);
    assert.ok(payload.includes(phrase), `${path} is missing`);
  }
  assert.ok(payload.includes("additionalContext"), "the hook is missing");

  // An empty list stands for the flag without a scope.
  const { permissions, unstable_config, entrypoint_key } = settings;
  for (const kind of ["read", "write", "net", "run", "env"]) {
    assert.deepEqual(permissions[`allow_${kind}`], []);
  }
  const { allow_ffi, allow_sys, deny_ffi, deny_import, prompt } = permissions;
  assert.deepEqual([allow_ffi, allow_sys, deny_ffi, deny_import], [null, null, [], []]);
  assert.equal(prompt, false);
  assert.deepEqual(unstable_config.features.sort(), ["no-legacy-abort", "worker-options"]);
  assert.equal(settings.code_cache_key, null);
  assert.equal(entrypoint_key, "ctx.js");
});

Deno.test("a binary for one agent holds that agent's flags and no more", { ignore }, async () => {
  const model = { provider: "openai", model: "m" };
  using p = agentProject({ main: { tools: ["git.status", "workspace.read"], model } });
  await compile(p, ["--agent", "main", "--output", "../reviewer"]);
  const { permissions } = unpack(p.path("../reviewer")).settings;
  const flags = await flagsOf(p);
  for (const kind of ["read", "write", "net", "run", "env"]) {
    // A binary's code is inside it.
    const expected = allowed(flags, kind).filter((target) => target !== join(ROOT, "dist/lib"));
    assert.deepEqual(permissions[`allow_${kind}`], expected);
  }
  assert.deepEqual([permissions.ignore_env, permissions.deny_ffi], [[], []]);
});

Deno.test("without Deno's runtime the task says so, and the old file stays", async () => {
  using p = project({ "out/ctx.exe": "the last good binary" });
  // Every download goes to this proxy, which lets nothing through.
  await using proxy = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(null, { status: 403 }),
  );
  const before = snapshot(p.root);
  const { stderr } = await compile(p, ["--target", "x86_64-pc-windows-msvc", "--output=out/ctx"], {
    code: 1,
    env: { HTTPS_PROXY: `http://127.0.0.1:${proxy.addr.port}` },
  });
  assert.match(stderr, /cannot get Deno's runtime for x86_64-pc-windows-msvc[^]*DENORT_BIN/);
  assert.deepEqual(snapshot(p.root), before);
});

Deno.test("the task refuses options that cannot work", async () => {
  using p = agentProject({ main: {} });
  const refusal = async (...args) => (await compile(p, args, { code: 2 })).stderr;
  assert.match(await refusal("--target", "aarch64-apple-darwn"), /aarch64-apple-darwin/);
  assert.match(await refusal("--target", "all", "--output", "x"), /--output names one file/);
  assert.match(await refusal("--agent", "mian"), /unknown agent "mian"/);
  assert.match(await refusal("--agent", "main", "--target", "all"), /fits one target|this system/);
  assert.match(await refusal("--model", "main"), /belong to --agent/);
  assert.match(await refusal("--targets"), /deno task compile \[/);
});
