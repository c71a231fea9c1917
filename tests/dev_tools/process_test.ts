import assert from "node:assert/strict";
import { scriptIndex } from "../../lib/tools/programs/scripts.ts";
import { BASE_FLAGS, BUNDLE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { Capture } from "../../lib/tools/programs/capture.ts";
import { agentProject, binding, call } from "../support/agents.ts";
import { isAlive } from "../support/machine.ts";
import { project, ROOT, until } from "../support/project.ts";
import { acting, APPROVED } from "./support.ts";

const exec = (argv, more) => ["process.exec", { argv, ...more }];
const sh = (code, more) => exec(["sh", "-c", code], more);
const command = (name, config, more) => binding(name, "builtin.command", { config, ...more });
const results = (calls) => calls.map(({ output }) => JSON.parse(output));

Deno.test("a program gets its argv, a minimal environment and no input", async () => {
  using p = acting([
    exec(["printf", "%s|", "$HOME", "a b", "; ls"]),
    sh("cat; echo out; echo err >&2; exit 3"),
    exec(["env"]),
    exec(["./here.sh"], { cwd: "sub" }),
    sh("kill -9 $$"),
  ], { files: { "sub/here.sh": "#!/bin/sh\npwd" } });
  Deno.chmodSync(p.path("sub/here.sh"), 0o755);
  const calls = await p.calls(APPROVED, { env: { CLOUD_KEY: "x" }, stdin: "not for the child" });
  const [printed, failed, env, where, killed] = results(calls);
  assert.equal(printed.stdout, "$HOME|a b|; ls|");
  assert.deepEqual(failed, { exit_code: 3, stdout: "out\n", stderr: "err\n" });
  assert.equal(calls[1].status, "ok");
  assert.deepEqual(env.stdout.match(/^\w+/gm).sort(), ["CTX_FAMILY", "HOME", "PATH", "USER"]);
  assert.equal(where.stdout, `${p.path("sub")}\n`);
  assert.equal(killed.signal, "SIGKILL");
});

Deno.test("a binding passes variables to the programs that it runs", async () => {
  const env = { HTTPS_PROXY: "http://proxy.example.test", JAVA_HOME: { env: "JAVA_HOME" } };
  using p = acting([["run", { argv: ["sh", "-c", "echo $HTTPS_PROXY $JAVA_HOME"] }]], {
    files: binding("run", "builtin.process.exec", { config: { env } }),
  });
  const [{ stdout }] = results(
    await p.calls([...APPROVED, "--trust"], { env: { JAVA_HOME: "/j" } }),
  );
  assert.equal(stdout, "http://proxy.example.test /j\n");
});

Deno.test("a call that cannot start is an error that says why", async () => {
  const cases = [
    [exec(["no such program"]), /not found/],
    [exec(["./plain.txt"]), /cannot start/],
    [exec([""]), /must start with a program/],
    [exec(["echo", "a\0b"]), /NUL/],
    [exec(["pwd"], { cwd: ".." }), /outside/],
    [exec(["pwd"], { cwd: "out" }), /outside/],
    [exec(["pwd"], { cwd: "plain.txt" }), /not a folder/],
  ];
  using p = acting(cases.map(([made]) => made), { files: { "plain.txt": "" } });
  Deno.symlinkSync(p.base, p.path("out"));
  for (const [at, { status, output }] of (await p.calls(APPROVED)).entries()) {
    assert.equal(status, "error");
    assert.match(output, cases[at][1]);
  }
});

Deno.test("no process of the group outlives a timeout or an exit, and none hangs a call", async () => {
  const escape =
    "use POSIX; if (my $pid = fork) { print $pid; sleep 1 } else { setsid; sleep 600 }";
  using p = acting([
    sh("trap '' TERM; sleep 600 & echo $! > timed; echo so far; wait", { timeout_seconds: 2 }),
    sh("sleep 600 & echo $!"),
    exec(["perl", "-e", escape]),
  ]);
  const [timed, ...ended] = await p.calls(APPROVED);
  const [left, escaped] = results(ended);
  assert.equal(timed.status, "unknown");
  assert.match(timed.output, /timed out after 2 s.*so far/);
  for (const pid of [p.read("timed"), left.stdout, escaped.stdout]) {
    await until(() => !isAlive(pid.trim()));
  }
});

Deno.test("Ctrl-C ends the group and leaves the call uncertain", async () => {
  using p = acting([sh("sleep 600 & echo $! > tmp; mv tmp pid; wait")]);
  const live = p.start(["--json", "agent", "run", "dev", "go", ...APPROVED]);
  await until(() => p.exists("pid"));
  live.kill("SIGINT");
  const { stdout } = await live.done;
  assert.equal(JSON.parse(stdout).pending[0].reason, "uncertain");
  await until(() => !isAlive(p.read("pid").trim()));
});

Deno.test("long output keeps its start and its end, as valid JSON within the bound", async () => {
  const argv = ["sh", "-c", "echo first; yes '\"é' | head -c 50000000; echo last; echo why >&2"];
  using p = acting([["noisy", {}]], {
    files: command("noisy", { argv }, { restrictions: { max_output_bytes: 2000 } }),
  });
  const [{ output }] = await p.calls(APPROVED);
  assert.ok(Buffer.byteLength(output) <= 2000);
  assert.match(JSON.parse(output).stdout, /^first\n[^]+there were 50000011 bytes[^]+last\n$/);
  assert.equal(JSON.parse(output).stderr, "why\n");
});

Deno.test("what was cut from a long output can be paged, after a resume and in a replay too", async () => {
  const restrictions = { max_output_bytes: 600 };
  const config = {
    argv: ["sh", "-c", "seq 100000; echo $KEY; seq 500 >&2"],
    env: { KEY: { env: "TOKEN" } },
  };
  const reopen = (offset) => call("runtime.reopen", { result: 1, offset });
  using p = agentProject({
    dev: {
      tools: ["noisy", "workspace.write"],
      permissions: { mode: "full" },
      turns: [
        call("noisy"),
        call("workspace.write", { path: "a", content: "" }),
        reopen(288_897),
        reopen(588_895),
        "done",
      ],
    },
  }, { files: command("noisy", config, { restrictions }) });
  p.env.TOKEN = "a-long-secret";
  const run = await p.resume(await p.go(["--approve", "noisy"], { code: 3 }), APPROVED);
  const [cut, , middle, end] = (await p.inspect(run)).tool_invocations.map(({ output }) => output);
  const [, start, offset] = /^([^]*)\n\[cut: .*runtime.reopen result=1 offset=(\d+)\]/.exec(
    JSON.parse(cut).stdout,
  );
  assert.equal(Number(offset), `[stdout]\n${start}`.length);
  assert.match(middle, /^50000\n50001\n[^]*go on with offset=/);
  assert.match(end, /100000\n\[redacted:TOKEN\]\n\n\[stderr\]\n1\n[^]*\n500\n$/);
  await p.ok(["agent", "replay", run.id]);
});

Deno.test("no cut shows part of a secret, even when the output is nothing else", () => {
  const secret = `<${"s".repeat(200)}>`;
  const stream = new TextEncoder().encode(secret.repeat(2000));
  for (const step of [97, 1000, 65_536]) {
    const capture = new Capture(4000);
    for (let at = 0; at < stream.length; at += step) capture.add(stream.subarray(at, at + step));
    assert.equal(capture.whole, undefined);
    assert.doesNotMatch(capture.kept((text) => text.replaceAll(secret, "#")), /[<>]|ss/);
  }
});

Deno.test("builtin.command takes parameters as people write them, and a secret", async () => {
  const argv = ["sh", "show.sh", "{word}", "--n={n}"];
  const n = { type: "integer", default: 2 };
  const forms = [
    { type: "object", properties: { word: { type: "string" }, n }, required: ["word"] },
    { word: { description: "Any word" }, n },
    { word: "string", n },
    ["word", { name: "n", ...n }],
  ];
  const env = { KEY: { env: "TOKEN" }, PLAIN: "p" };
  using p = acting(
    forms.flatMap((_, at) => [{ word: "a b" }, {}, { word: "-x" }].map((args) => [`t${at}`, args])),
    {
      files: Object.assign(
        { "show.sh": 'printf "%s|" "$@" "$KEY" "$PLAIN"' },
        ...forms.map((parameters, at) => command(`t${at}`, { argv, parameters, env })),
      ),
    },
  );
  const seen = await p.inspect(await p.go(APPROVED, { env: { TOKEN: "a-long-secret" } }));
  const expected = [/"a b\|--n=2\|\[redacted:TOKEN\]\|p\|"/, /missing property "word"/, /option/];
  for (const [at, { output }] of seen.tool_invocations.entries()) {
    assert.match(output, expected[at % 3]);
  }
  const asked = seen.events.filter(({ type }) => type === "approval_requested");
  assert.equal(asked.length, forms.length);
  assert.match(asked[0].warning, /show\.sh.*TOKEN.*outside Deno's sandbox/);
});

Deno.test("a run does not resume once its command's script has changed", async () => {
  using p = acting([["check", {}]], {
    files: { "check.sh": "true\n", ...command("check", { argv: ["sh", "check.sh"] }) },
  });
  const run = await p.go([], { code: 3 });
  p.write({ "check.sh": "touch mark\n" });
  await p.resume(run, APPROVED, { code: 4 });
  assert.ok(!p.exists("mark"));
});

Deno.test("a script that is edited while its call waits for an approval does not run", async () => {
  using p = acting([["check", {}]], {
    files: { "check.sh": "true\n", ...command("check", { argv: ["sh", "check.sh"] }) },
  });
  const live = p.start(["agent", "run", "dev", "go", "--approvals", "wait", "--json"]);
  const run = await until(async () =>
    (await p.json(["agent", "history"])).find(({ pending }) => pending.length)
  );
  p.write({ "check.sh": "touch mark\n" });
  await p.ok(["agent", "approve", run.id]);
  await live.done;
  assert.match((await p.inspect(run)).tool_invocations[0].output, /^error: check\.sh changed/);
  assert.ok(!p.exists("mark"));
});

Deno.test("a command's script is found behind its interpreter's options", () => {
  using p = project({ script: "", other: "" });
  const cases = [
    ["bash -e script other", 2],
    ["bash -eu -o pipefail script", 4],
    ["sh -ec code other", undefined],
    ["node -e code other", undefined],
    ["node -r other --env-file other script", 5],
    ["deno run -c other script", 4],
    ["python -u script other", 2],
    ["python -m module other", undefined],
  ];
  for (const [line, at] of cases) {
    assert.equal(scriptIndex({ resourceRoot: p.root }, line.split(" ")), at, line);
  }
});

Deno.test("under --config, the script that runs is the other checkout's", async () => {
  const files = (text) => ({ "check.sh": `echo ${text}; cat data`, data: text });
  using base = acting([["check", {}]], {
    files: { ...files("base"), ...command("check", { argv: ["sh", "check.sh"] }) },
  });
  using change = acting([["git.status", {}]], { files: files("change") });
  const [result] = results(await change.calls([...APPROVED, "-c", base.path(".ctx/config.toml")]));
  assert.equal(result.stdout, "base\nchange");
});

Deno.test("a faulty command is reported with its file and line", async () => {
  const x = { x: "string" };
  const cases = [
    [{ argv: [] }, /"argv" in \[config\] is empty/],
    [{ argv: ["{x}"], parameters: x }, /cannot choose the program/],
    [{ argv: ["cat", "{y}"], parameters: x }, /not among the parameters/],
    [{ argv: ["cat", "--a={y}"], parameters: x }, /"x" is not used/],
    [{ argv: ["bash", "-ec", "cat {x}"], parameters: x }, /as code/],
    [{ argv: ["ls", "--{x}"], parameters: x }, /choose an option/],
    [{ argv: ["ls", "{x}"], parameters: { x: "text" } }, /unknown type "text"/],
  ];
  using p = acting([["t0", {}]], {
    files: Object.assign({}, ...cases.map(([config], at) => command(`t${at}`, config))),
  });
  const { stdout, stderr } = await p.ok(["tool", "bindings", "validate"], { code: 2 });
  for (const [at, [, expected]] of cases.entries()) {
    assert.match(stdout + stderr, new RegExp(`t${at}\\.toml:\\d+: .*${expected.source}`));
  }
});

Deno.test("commands, git and writes work where Deno's flags name the programs", async () => {
  const write = ["workspace.write", { path: "note", content: "hi" }];
  using p = acting([["greet", {}], ["nap", {}], ["git.status", {}], write], {
    files: {
      ...command("greet", { argv: ["echo", "hi"] }),
      ...command("nap", {
        argv: ["sh", "-c", "echo $$ > pid; exec sleep 600"],
        timeout_seconds: 2,
      }),
    },
  });
  await p.ok(["init", "-q", "-b", "main"], { bin: "git" });
  const flags = [
    "--allow-read",
    `--allow-write=${p.base}`,
    "--allow-env",
    "--allow-run=echo,sh,git",
  ];
  const { stdout } = await p.ok(
    ["run", ...flags, ...BASE_FLAGS, ...BUNDLE_FLAGS, `${ROOT}/dist/ctx.js`, "--json"]
      .concat("agent", "run", "dev", "go", APPROVED),
    { bin: Deno.execPath() },
  );
  const [greet, nap, status] = (await p.inspect(JSON.parse(stdout))).tool_invocations;
  assert.equal(JSON.parse(greet.output).stdout, "hi\n");
  assert.equal(nap.status, "unknown");
  assert.ok(!isAlive(p.read("pid").trim()));
  assert.match(status.output, /^\?\? pid$/m);
  assert.equal(p.read("note"), "hi");
});
