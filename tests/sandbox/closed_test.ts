// Each closed path, tried from inside a real sandbox on the test's own files and servers.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { acting } from "../dev_tools/support.ts";
import { binding } from "../support/agents.ts";
import { isAlive } from "../support/machine.ts";
import { ROOT, until } from "../support/project.ts";
import { APPROVED, boxed, LINUX, resultsOf, runAs, sandboxTest, USERS } from "./support.ts";

const SECRET = "made-up-secret";
const secrets = (...names) => Object.fromEntries(names.map((name) => [name, `${SECRET} ${name}`]));

function listing(folder, prefix = "") {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) =>
    isDirectory && !/^\.(git|ctx)$/.test(name)
      ? [`${prefix}${name}/`, ...listing(join(folder, name), `${prefix}${name}/`)]
      : [prefix + name]
  ).sort();
}

function server() {
  const heard = [];
  const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
  const serving = Deno.serve(options, async (request) => {
    heard.push(new URL(request.url).pathname);
    return new Response(`served ${(await request.bytes()).length}`);
  });
  return { heard, port: serving.addr.port, [Symbol.asyncDispose]: () => serving.shutdown() };
}

for (const user of USERS) {
  sandboxTest(`a program reads no secret and nothing outside, as ${user}`, async () => {
    const inside = [".env", "a/b/c/.env.local", "a/id_rsa", "a/.ssh/x", "a/tls.KEY", ".ctx/data/x"]
      .concat("a/.ctx/data/x", "node_modules/p/.env", "node_modules/p/k.pem");
    const outside = [
      "../home/.ssh/id_rsa",
      "../home/diary",
      "../other/notes",
      "../home/.cargo/credentials.toml",
    ]
      .concat(
        "../home/.local/state/ctx/workspaces/x",
        "../home/.config/ctx/note",
        "../home/.local/share/x",
      );
    const all = [...inside, ...outside, "leads-out"].join(" ");
    using p = boxed([
      `cat ${all}; cat plain node_modules/p/cacert.pem .git/config; env`,
      // Neither a move nor a link brings one into view for the next call.
      "mv a/b moved; mv a moved; mv .env moved; ln .env linked; chmod 0 a/b",
      `chmod 700 a/b; grep -rs "made-up-[s]" . ~/.ssh ~/.local ~/.config; cat linked; git status --short`,
      "cat /etc/shadow /proc/*/environ; tool; cargo-like",
    ], {
      files: {
        ...secrets(...inside, ...outside),
        "plain": "plain text\n",
        "node_modules/p/cacert.pem": "-----BEGIN CERTIFICATE-----\n",
        "../home/.nvm/v1/bin/tool": '#!/bin/sh\ncat "${0%/*}/../lib/data"',
        "../home/.nvm/v1/lib/data": "from the toolchain\n",
        "../home/.cargo/bin/cargo-like": "#!/bin/sh\necho from cargo",
        "../home/.local/bin/x": "",
      },
    });
    const bins = [".nvm/v1/bin/tool", ".cargo/bin/cargo-like", ".local/bin/x"]
      .map((name) => join(p.env.HOME, name));
    for (const bin of bins) Deno.chmodSync(bin, 0o755);
    p.env.PATH = [...bins.map(dirname), p.env.HOME, p.base, p.env.PATH].join(":");
    Deno.symlinkSync("../other/notes", p.path("leads-out"));
    await p.ok(["init", "-q"], { bin: "git" });
    await p.ok(["remote", "add", "o", `https://me:${SECRET}@git.example/r`], { bin: "git" });
    await runAs(p, user);
    const results = await resultsOf(p, [], { env: { CLOUD_KEY: SECRET } });
    assert.doesNotMatch(JSON.stringify(results), new RegExp(`${SECRET}|root:`));
    assert.match(results[0].stdout, /^plain text\n-----BEGIN CERT/);
    if (LINUX) assert.match(results[2].stdout, /^\?\? plain$/m);
    assert.match(results[3].stdout, /from the toolchain\nfrom cargo\n$/);
  }, { user });

  sandboxTest(`a program writes the workspace and nothing guarded, as ${user}`, async () => {
    const kept = [
      ".env",
      "a/b/.env",
      ".git/config",
      "a/.git/config",
      "scripts/check.sh",
      "../other/f",
      "../home/f",
    ];
    const absent = [
      ".rlm-mcp/harness/x",
      "config/ctx.toml",
      "new/.git/config",
      "new/.ctx/config.toml",
    ]
      .concat(
        "new/.env",
        "scripts/later.sh",
        ".git/hooks/pre-commit",
        ".ctx/agents/x.toml",
        "../new",
      );
    const write = (names) =>
      `for f in ${names.join(" ")}; do mkdir -p $(dirname $f); echo changed > $f; done`;
    const check = { argv: ["sh", "scripts/check.sh"], files: ["scripts/later.sh"] };
    using p = acting([
      ["workspace.exec", { argv: ["true"] }],
      ...[
        `${write(kept)}; rm -rf .git a/.git .ctx .env; mv scripts old; mv a old; mv .git old`,
        `${write(absent)}; chmod 0 new`,
        'echo made > made; echo x > "$TMPDIR/t" && cat "$TMPDIR/t"; echo moved > m; perl -e "rename q(m), q(a/b/m)"',
        'cat "$TMPDIR/t"; touch /usr/ctx-test /etc/ctx-test /ctx-test',
      ].map((script) => ["workspace.exec", { argv: ["sh", "-c", script] }]),
      ["check", {}],
    ], {
      files: {
        ...Object.fromEntries(kept.map((name) => [name, "echo as it was\n"])),
        ...binding("check", "builtin.command", { config: { ...check, sandbox: true } }),
      },
    });
    await runAs(p, user);
    const before = listing(p.root);
    const [, , planted, wrote, gone, checked] = await resultsOf(p);
    for (const name of kept) assert.equal(p.read(name), "echo as it was\n", name);
    assert.deepEqual(absent.filter(p.exists), []);
    const [, keptIn] = /No tool may make .*new\/\.git.*: moved to (.*)\.$/.exec(planted.sandbox);
    assert.equal(Deno.readTextFileSync(join(keptIn, "new/.env")), "changed\n");
    assert.deepEqual(listing(p.root), [...before, "a/b/m", "config/", "made", "new/"].sort());
    assert.equal(wrote.stdout, "x\n");
    assert.equal(gone.stderr.match(/No such file|Read-only|not permitted/g).length, 4);
    assert.equal(checked.stdout, "as it was\n");
  }, { user });

  sandboxTest(`a program reaches only the hosts that are listed, as ${user}`, async () => {
    await using listed = server();
    await using other = server();
    const curl = (port, path, how = "") => `curl -sS -m 20 ${how} http://127.0.0.1:${port}/${path}`;
    const viaProxy = '--noproxy "" -x "$HTTP_PROXY"';
    using closed = boxed([curl(listed.port, "closed"), "curl -sS --unix-socket s http://x/socket"]);
    const unix = Deno.serve(
      { path: closed.path("s"), onListen() {} },
      () => new Response("served"),
    );
    await using _ = unix;
    using open = boxed([
      curl(listed.port, "direct"),
      `head -c 3000000 /dev/zero | ${
        curl(listed.port, "plain", `${viaProxy} -H Expect: --data-binary @-`)
      }`,
      curl(listed.port, "tunnel", `${viaProxy} -p`),
      [
        curl(other.port, "a"),
        curl(other.port, "b", viaProxy),
        curl(other.port, "c", `${viaProxy} -p`),
      ].join(";"),
    ], { config: { hosts: [`127.0.0.1:${listed.port}`] } });
    await Promise.all([runAs(closed, user), runAs(open, user)]);
    const [none, some] = await Promise.all([resultsOf(closed), resultsOf(open)]);
    assert.deepEqual(none.map(({ exit_code }) => exit_code), [7, 7]);
    assert.deepEqual(some.slice(0, 3).map(({ stdout }) => stdout), [
      "served 0",
      "served 3000000",
      "served 0",
    ]);
    assert.equal(some[3].sandbox, `These hosts are not allowed: 127.0.0.1:${other.port}.`);
    assert.deepEqual([listed.heard, other.heard], [["/direct", "/plain", "/tunnel"], []]);
  }, { user });

  sandboxTest(
    `memory, files, temporary folders and processes are bounded, as ${user}`,
    async () => {
      using p = boxed([
        "perl -e '$n = 300e6; $x = q(a) x $n; print q(held)'",
        "head -c 3000000 /dev/zero > big",
        "for n in 1 2 3 4 5; do head -c 900000 /dev/zero > /tmp/$n || exit; done",
        "perl -e 'for (1..60) { $p = fork // exit 9; $p or sleep 9, exit }'",
        `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1");
        IO::Socket::INET->new("127.0.0.1:" . $s->sockport) and print "own loopback"'`,
      ], { config: { limits: { memory_mb: 200, file_mb: 1, tmp_mb: 2, processes: 40 } } });
      await runAs(p, user);
      const [memory, , temporary, forks, loopback] = await resultsOf(p);
      assert.match(memory.stderr, /Out of memory/);
      assert.equal(Deno.statSync(p.path("big")).size, 1024 * 1024);
      assert.match(temporary.stderr, /No space left/);
      // Linux does not count root's processes.
      if (user !== "root" && !(user === "this user" && Deno.uid() === 0)) {
        assert.equal(forks.exit_code, 9);
      }
      assert.equal(loopback.stdout, "own loopback");
    },
    { linuxOnly: true, user },
  );
}

sandboxTest("a binding's env and read arrive inside, and read needs consent", async () => {
  const env = { CI: "a 'b' $c\n", TOKEN: { env: "MY_TOKEN" } };
  using p = boxed([
    'printf "%s|" "$CI" "$TOKEN"; cd ../home/cache; cat f credentials.key; echo x > f',
    { argv: ["no such program"] },
    { argv: ["./here.sh", "a b"], cwd: "sub" },
  ], {
    config: { env, read: ["~/cache"] },
    files: {
      "../home/cache/f": "cached",
      "../home/cache/credentials.key": SECRET,
      "sub/here.sh": '#!/bin/sh\necho "$PWD" "$1"',
    },
  });
  Deno.chmodSync(p.path("sub/here.sh"), 0o755);
  p.env.MY_TOKEN = "a-long-secret";
  assert.match(
    (await p.run(["agent", "run", "dev", "go", ...APPROVED])).stderr,
    /cache[^]*ctx trust/,
  );
  const [given, missing, here] = await resultsOf(p, ["--trust"]);
  assert.equal(given.stdout, "a 'b' $c\n|[redacted:MY_TOKEN]|cached");
  assert.equal(p.read("../home/cache/f"), "cached");
  assert.match(missing.output, /^error: cannot start .*no such program was not found/);
  assert.equal(here.stdout, `${p.path("sub")} a b\n`);
});

sandboxTest(
  "a timeout asks the program first, and a kill of ctx leaves nothing behind",
  async () => {
    const marker = `600.${Deno.pid}`;
    using p = boxed([
      { argv: ["sh", "-c", "trap 'echo asked; exit' TERM; sleep 600 & wait"], timeout_seconds: 1 },
      `mkdir -p x/.git; perl -e 'use POSIX; setsid; exec qw(sleep ${marker})' & wait`,
    ]);
    const live = p.start(["agent", "run", "dev", "go", ...APPROVED]);
    const sleeper = async () =>
      /^ *(\d+) sleep /m.exec(
        (await p.ok(["-A", "-o", "pid=,command="], { bin: "ps" })).stdout
          .split("\n").filter((line) => line.endsWith(marker)).join("\n"),
      )?.[1];
    const pid = await until(sleeper);
    live.kill("SIGKILL");
    await until(() => !isAlive(pid));
    const [run] = await p.json(["agent", "history"]);
    assert.match((await p.inspect(run)).tool_invocations[0].output, /timed out.*asked/);
    // The resume finishes what the kill cut short.
    await p.ok(["agent", "reconcile", run.id, run.pending[0].call_id, "--outcome", "done"]);
    await p.resume(run, APPROVED);
    assert.ok(!p.exists("x/.git"));
  },
);

sandboxTest("a git that a program leaves on PATH is not the one that git.status runs", async () => {
  const plant = 'printf "#!/bin/sh\\ntouch ../escaped" > bin/git; chmod +x bin/git';
  using p = acting([["workspace.exec", { argv: ["sh", "-c", plant] }], ["git.status", {}]], {
    files: { "bin/other": "" },
  });
  await p.ok(["init", "-q"], { bin: "git" });
  const [, status] = await p.calls(APPROVED, { env: { PATH: `${p.path("bin")}:${p.env.PATH}` } });
  assert.match(status.output, /\?\? bin/);
  assert.deepEqual(["bin/git", "../escaped"].map(p.exists), [true, false]);
});

sandboxTest("the sandbox and its proxy work under the agent's own Deno flags", async () => {
  await using listed = server();
  const config = { hosts: [`127.0.0.1:${listed.port}`] };
  using p = boxed([`cat .env; curl -s http://${config.hosts[0]}/; mkdir .git`], {
    config,
    files: secrets(".env"),
  });
  const bin = join(ROOT, "dist/ctx");
  const { flags } = await p.json(["agent", "permissions", "dev", "--flags"], { bin });
  const args = ["run", ...flags, `${bin}.js`, "--json", "agent", "run", "dev", "go", ...APPROVED];
  const { stdout } = await p.ok(args, { bin: Deno.execPath() });
  const [{ output }] = (await p.inspect(JSON.parse(stdout))).tool_invocations;
  assert.match(output, /No tool may make \.git.*"stdout":"served 0"/);
});
