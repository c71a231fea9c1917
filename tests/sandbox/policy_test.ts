// What can be checked with no sandbox on the machine.
import assert from "node:assert/strict";
import { Planner } from "../../lib/sandbox/os/layout.ts";
import { DEFAULT_LIMITS } from "../../lib/sandbox/os/policy.ts";
import { bwrapFix } from "../../lib/sandbox/os/probe.ts";
import { isListed, isMisleading } from "../../lib/sandbox/os/proxy.ts";
import { seatbeltProfile } from "../../lib/sandbox/os/seatbelt.ts";
import { Shown } from "../../lib/sandbox/os/toolchains.ts";
import { acting } from "../dev_tools/support.ts";
import { binding } from "../support/agents.ts";
import { project } from "../support/project.ts";
import { APPROVED, boxed, LINUX } from "./support.ts";

Deno.test("the Seatbelt profile denies by default, and its narrower rules come later", () => {
  using p = project({
    ".git/HEAD": "",
    'a "b\\/.env': "",
    "../tools/x": "",
    "../tools/state/x": "",
  });
  const [tools, state] = [p.path("../tools"), p.path("../tools/state")];
  const policy = { root: p.root, read: [tools], hidden: [state], readOnly: [], hosts: [] };
  const planner = new Planner(
    { ...policy, limits: DEFAULT_LIMITS },
    new Shown(),
    p.env.HOME,
    false,
  );
  const layout = planner.layout(planner.scanner.scan(p.root), p.base);
  const profile = seatbeltProfile(layout, { temporary: "/private/tmp/t", ports: [3128] });
  const odd = `${p.root}/a \\"b\\\\`;
  const inOrder = [
    ["(deny default)", `(allow file-read* file-map-executable file-write* (subpath "${p.root}"))`],
    [`file-write* (subpath "${p.root}"))`, `(deny file-write* (subpath "${p.root}/.git"))`],
    [`file-write* (subpath "${p.root}"))`, `(deny file-read* file-write* (subpath "${odd}/.env"))`],
    [`file-write* (subpath "${p.root}"))`, `(deny file-write-unlink (literal "${odd}"))`],
    [`executable (subpath "${tools}"))`, `(deny file-read* file-write* (subpath "${state}"))`],
  ];
  for (const [first, then] of inOrder) {
    assert.ok(profile.includes(first) && profile.indexOf(first) < profile.indexOf(then), then);
  }
  assert.ok(!profile.includes(p.env.HOME));
  assert.deepEqual(profile.match(/\(remote ip .*?\)/g), ['(remote ip "localhost:3128")']);
  const bare = profile.replace(/"(\\.|[^"\\])*"/g, "");
  assert.equal(bare.split("(").length, bare.split(")").length);
  assert.doesNotMatch(seatbeltProfile(layout, { temporary: "/t", ports: [] }), / ip |trustd/);
});

Deno.test("a host is listed by its whole name and its port", () => {
  const hosts = ["Packages.example:8443", "*.cdn.example", "[::1]:9"];
  const asked = (text) => isListed(hosts, text.replace(/:\d+$/, ""), Number(/\d+$/.exec(text)));
  const [yes, no] = [
    ["packages.example:8443", "a.cdn.example:443", "a.b.cdn.example:80", "[::1]:9"],
    ["packages.example:443", "x.packages.example:8443", "acdn.example:443", "a.cdn.example:22"],
  ];
  assert.deepEqual([yes.filter(asked), no.filter(asked)], [yes, []]);
  assert.ok(
    ["127.0.0.2", "::1", "::ffff:127.0.0.1", "fe80::1"].every((at) =>
      isMisleading("a.example", at)
    ),
  );
  assert.ok(!isMisleading("a.example", "192.0.2.1") && !isMisleading("localhost", "127.0.0.1"));
});

Deno.test({
  name: "where no sandbox starts, the run is refused before the first model call, with the fix",
  ignore: !LINUX,
  async fn() {
    using p = boxed(["touch ran"], { files: { "bin/bwrap": "#!/bin/sh\ntouch ran" } });
    Deno.chmodSync(p.path("bin/bwrap"), 0o755);
    const run = async (PATH) =>
      (await p.ok(["agent", "run", "dev", "go", ...APPROVED], { env: { PATH }, code: 1 })).stderr;
    assert.match(await run(p.path("bin")), /bwrap\) is not on PATH[^]*apt install bubblewrap/);
    p.write({
      "../bin/bwrap": '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1',
    });
    Deno.chmodSync(p.path("../bin/bwrap"), 0o755);
    assert.match(
      await run(p.path("../bin")),
      /no sandbox can start here: bwrap: setting up uid map/,
    );
    assert.deepEqual([await p.json(["agent", "history"]), p.exists("ran")], [[], false]);
    assert.match(
      bwrapFix("bwrap: setting up uid map: Permission denied", false),
      /apparmor_restrict/,
    );
    assert.match(bwrapFix("bwrap: No permissions to create new namespace", true), /security-opt/);
  },
});

Deno.test("the sandbox's keys are checked, and need the sandbox", async () => {
  const cases = [
    ["workspace.exec", { hosts: ["https://a.example/x"] }, /no scheme or path/],
    ["workspace.exec", { hosts: ["*"] }, /write a host/],
    ["workspace.exec", { limits: { memory: 1 } }, /memory/],
    ["command", { argv: ["true"], hosts: ["a.example"] }, /no effect outside the sandbox/],
    ["process.exec", { read: ["/opt"] }, /unknown key "read"/],
  ];
  const files = cases.map(([name, config], at) => binding(`t${at}`, `builtin.${name}`, { config }));
  using p = acting([["t0", {}]], { files: Object.assign({}, ...files) });
  const { stdout, stderr } = await p.ok(["tool", "bindings", "validate"], { code: 2 });
  for (const [at, [, , expected]] of cases.entries()) {
    assert.match(stdout + stderr, new RegExp(`t${at}\\.toml:\\d+: .*\\s*.*${expected.source}`));
  }
});

Deno.test("a sandboxed tool needs no process_execute, but a policy that denies that denies it", async () => {
  using p = boxed(["true"], { mode: "workspace-write" });
  const verdict = async () => (await p.json(["agent", "permissions", "dev"])).tools[0].verdict;
  assert.equal(await verdict(), "approval");
  p.write({ [`${p.globalDir}/config.toml`]: '[policy]\ndeny = ["process_execute"]' });
  assert.equal(await verdict(), "denied");
});

Deno.test("permissions and the lock show mounts, hosts and each way outside", async () => {
  const config = { read: ["~/.cargo"], hosts: ["packages.example"], env: { K: { env: "KEY" } } };
  const files = {
    ...binding("box", "builtin.workspace.exec", { config }),
    ...binding("ship", "builtin.command", { config: { argv: ["make", "ship"] } }),
  };
  using p = acting(["box", "ship", "workspace.exec", "workspace.read"].map((name) => [name]), {
    files,
  });
  const { outside, tools } = await p.json(["agent", "permissions", "dev"]);
  assert.deepEqual(outside, [
    ...["box connects to packages.example", "box reads ~/.cargo", "box is given $KEY"],
    "ship runs make outside the sandbox, with all your rights",
  ]);
  assert.deepEqual(tools.slice(0, 3).map(({ contained }) => contained), [false, false, true]);
  const { stdout } = await p.ok(["agent", "permissions", "dev"]);
  assert.match(
    stdout,
    /reads +the system.*~\/\.cargo\n.*hosts +packages\.example[^]*Ways outside.*\n +box conn/,
  );

  await p.ok(["agent", "lock"]);
  const lock = p.read(".ctx/authority.lock");
  assert.match(lock, /outside = \["connects to packages[^]*sandbox\.read = .*"~\/\.cargo"/);
  assert.ok(!lock.includes(p.base));
  p.write({ ".ctx/authority.lock": lock.replace(/^outside = .*\n/gm, "") });
  await p.ok(["agent", "lock", "--check"]);
  p.write(
    binding("box", "builtin.workspace.exec", { config: { ...config, hosts: ["b.example"] } }),
  );
  assert.match((await p.ok(["agent", "lock", "--check"], { code: 1 })).stdout, /\+ sandbox\.hosts/);
});
