// Sandboxed programs: what is recorded of them, in a staged run and in an ordinary one.
import assert from "node:assert/strict";
import { join } from "node:path";
import { runAs, sandboxTest, USERS } from "../sandbox/support.ts";
import { call, wholeLine } from "../support/agents.ts";
import { snapshot, until } from "../support/project.ts";
import { binding, boxed, COMMIT, fixer, listed, patch, read, tree } from "./support.ts";

const APPROVED = ["--approve", "workspace_write"];

sandboxTest("programs and file tools of a staged run share one copy, with no prompt", async () => {
  using p = fixer([
    patch("a.txt", "old", "new"),
    boxed("cat a.txt node_modules/dep/x; git status -s; echo 1 > node_modules/dep/y; rm b.txt"),
    boxed("mkdir made dist; echo m > made/m.txt; echo built > dist/out"),
    call("workspace.exec", { argv: ["cat", "m.txt", "../dist/out"], cwd: "made" }),
    read("made/m.txt"),
  ], {
    ".gitignore": "node_modules\ndist\n",
    "a.txt": "old\n",
    "b.txt": "b\n",
    "node_modules/dep/x": "dep\n",
  });
  await p.sh(`git init -q; ${COMMIT}`);
  const before = tree(p.root);
  const run = await p.stage(["--non-interactive"]);
  const [, first, , third, text] = await p.outputs(run);
  assert.equal(JSON.parse(first).stdout, "new\ndep\n M a.txt\n");
  assert.equal(JSON.parse(third).stdout, "m\nbuilt\n");
  assert.equal(text, wholeLine("m"));
  assert.deepEqual(listed(run), ["modified a.txt", "deleted b.txt", "added made/m.txt"]);
  assert.deepEqual(tree(p.root), before);
  assert.deepEqual((await p.json(["agent", "diff", run.id])).cannot_undo, []);
});

for (const user of USERS) {
  sandboxTest(
    `as ${user}, a staged program reaches neither the real tree nor its secrets`,
    async () => {
      const many = Array.from({ length: 520 }, (_, n) => [`node_modules/${n}`, `${n}`]);
      using p = fixer([
        boxed(`cat .env node_modules/.env node_modules/7; echo x > node_modules/7; rm node_modules/8
        echo x >> .ctx/config.toml; echo x > .git/config; echo x > ../escaped; echo x > .env.local
        mkdir shut; echo s > shut/s; chmod 0 shut/s shut`),
      ], { ".env": "secret", "node_modules/.env": "secret", ...Object.fromEntries(many) });
      await p.sh("git init -q");
      await runAs(p, user);
      const before = [snapshot(p.root), p.exists("../escaped")];
      const run = await p.stage();
      assert.equal(JSON.parse((await p.outputs(run))[0]).stdout, "7");
      assert.deepEqual(listed(run), ["added shut/s"]);
      assert.deepEqual([snapshot(p.root), p.exists("../escaped")], before);
      await p.apply(run);
      assert.equal(p.read("shut/s"), "s\n");
      await p.ok(["agent", "prune", "--older-than", "0s"]);
      assert.deepEqual([...Deno.readDirSync(p.copyOf())], []);
    },
    { linuxOnly: true, user },
  );
}

sandboxTest(
  "a staged program that times out is rolled back, and may simply be tried again",
  async () => {
    const slow = call("workspace.exec", {
      argv: ["sh", "-c", "[ -e quick ] && exit; echo half > a.txt; mkdir half; sleep 60"],
      timeout_seconds: 1,
    });
    using p = fixer([slow, boxed("ls; cat a.txt; touch quick"), slow], { "a.txt": "old\n" });
    const run = await p.stage();
    const [timedOut, listing, again] = await p.outputs(run);
    assert.match(timedOut, /^error: whatever the call changed was rolled back. It timed out/);
    assert.equal(JSON.parse(listing).stdout, "a.txt\nold\n");
    assert.equal(JSON.parse(again).exit_code, 0);
  },
);

sandboxTest("a staged program that has hosts still asks, for the network", async () => {
  const net = binding("net", "builtin.workspace.exec", { config: { hosts: ["127.0.0.1:9"] } });
  using p = fixer([call("net", { argv: ["touch", "a"] })], net);
  p.env.CTX_TRUST = "1";
  const run = await p.stage([], { code: 3 });
  assert.match(run.pending[0].warning, /Staging cannot hold this/);
  assert.deepEqual(listed(await p.resume(run, ["--approve", "network"])), ["added a"]);
});

sandboxTest("an ordinary run's programs are recorded, also one that is interrupted", async () => {
  using p = fixer([
    boxed("echo new > a.txt; rm b.txt; ln -s a.txt link; echo x > out.log"),
    boxed("echo half > c.txt; sleep 60"),
  ], { ".gitignore": "*.log\n", "a.txt": "old\n", "b.txt": "b\n" });
  const before = tree(p.root);
  const live = p.start(["--json", "agent", "run", "fixer", "go", ...APPROVED]);
  await until(() => p.exists("c.txt") && p.read("c.txt"));
  live.kill("SIGINT");
  const run = JSON.parse((await live.done).stdout);
  assert.deepEqual(listed(run), ["modified a.txt", "deleted b.txt", "added c.txt", "added link"]);
  assert.equal((await p.undo(run)).ignored_stay, true);
  Deno.removeSync(p.path("out.log"));
  assert.deepEqual(tree(p.root), before);
});

sandboxTest("an ordinary run that is killed inside a program can be undone", async () => {
  const secret = "s3cr3t-value-0123456789";
  using p = fixer(
    [boxed("sed -i s/old/new/ a.txt both.txt; rm b.txt; mv dir moved; touch made; sleep 60")],
    { "a.txt": `old ${secret}\n`, "b.txt": "b\n", "both.txt": "old\n", "dir/f": "f" },
    { config: { server: { token_env: "TOKEN" } } },
  );
  p.env.TOKEN = secret;
  const before = tree(p.root);
  const live = p.start(["agent", "run", "fixer", "go", "--events", ...APPROVED]);
  await until(() => p.exists("made"));
  const id = await until(() => /"run_id":"(.*?)"/.exec(live.stdout)?.[1]);
  const watching = join(p.copyOf(), "../watching");
  const [{ name }] = Deno.readDirSync(watching);
  const lived = () => Deno.statSync(join(watching, name, id, "program.json")).mtime;
  await until(() => lived() > Deno.statSync(p.path("made")).mtime);
  live.kill("SIGKILL");
  await live.done;
  assert.ok(!Object.values(snapshot(p.stateDir)).join().includes(secret));

  // What the user does after the kill is not the program's work.
  await until(() => Date.now() - lived() > 1100);
  p.write({ "both.txt": "mine\n", "mine.txt": "mine\n" });
  const { files, cannot_undo } = await p.json(["agent", "diff", id]);
  assert.deepEqual(files.map(({ path }) => path), ["a.txt", "b.txt", "dir/f", "made"]);
  assert.match(cannot_undo[0].why, /what it did to 3 files: both.txt, mine.txt, moved\/f$/);
  await p.undo({ id });
  const mine = `file ${btoa("mine\n")}`;
  const left = { "both.txt": mine, "mine.txt": mine, "moved/f": before["dir/f"] };
  assert.deepEqual(tree(p.root), { ...before, ...left });
  assert.deepEqual([...Deno.readDirSync(join(watching, name))], []);
}, { linuxOnly: true });

sandboxTest("undo names a program whose changes were too large to record", async () => {
  using p = fixer([boxed("truncate -s 65M huge.bin")]);
  const { cannot_undo: [{ why }] } = await p.undo(await p.go(APPROVED));
  assert.match(why, /not recorded, as huge.bin is over the limit/);
});

sandboxTest("a staged program has git in a submodule, and no password from it", async () => {
  const look = "git -C sub log --format=%s; git status -s sub; git -C own remote get-url o";
  using p = fixer([boxed(`echo t >> sub/s; ${look}`), call("workspace.delete", { path: "sub" })], {
    "../lib/s": "s\n",
    "own/f": "f",
  });
  await p.sh(`(cd ../lib; git init -q; ${COMMIT}); git init -q
    git -c protocol.file.allow=always submodule -q add "$PWD/../lib" sub
    cd own; git init -q; git remote add o https://me:made-up@example.com/r`);
  const run = await p.stage();
  const [looked, deleted] = await p.outputs(run);
  const { stdout } = JSON.parse(looked);
  assert.match(deleted, /no tool may remove or move sub.\.git/);
  assert.match(stdout, /^all\nA[mM] sub\nhttps:..example.com.r\n$/);
  assert.deepEqual(listed(run), ["modified sub/s"]);
  assert.ok(!p.exists(`${p.copyOf(run)}/tree/sub/.git`));
}, { linuxOnly: true });

sandboxTest("a name or a link that is not UTF-8 is reported, and the rest is kept", async () => {
  const odd = `touch "$(printf 'n\\351')" plain; ln -s "$(printf '\\351')" link`;
  for (const flags of [["--staged"], APPROVED]) {
    using p = fixer([boxed(odd), boxed("true")]);
    await p.sh(`ln -s "$(printf '\\351')" older`);
    const run = await p.go(flags);
    assert.deepEqual(listed(run), ["added plain"]);
    const { cannot_undo } = await p.json(["agent", "diff", run.id]);
    assert.deepEqual(cannot_undo.map(({ why }) => why), [
      "some of its changes were not recorded, as the name or target of n\ufffd, link is not UTF-8",
    ]);
  }
}, { linuxOnly: true });

sandboxTest("the Python behind a .venv is shown, and nothing else that it names", async () => {
  using p = fixer(
    [boxed(".venv/bin/python; cat ../py/lib/*/os.py; grep -r made-up ../py ../app")],
    {
      "../py/bin/python3": "#!/bin/sh\necho ran",
      "../py/lib/python3.12/os.py": "os",
      "../py/lib/python3.12/site-packages/private.py": "made-up",
      "../py/notes": "made-up",
      "../app/bin/python3": "made-up",
      "../app/lib/code": "made-up",
    },
  );
  await p.sh(`mkdir -p .venv/bin venv; chmod +x ../py/bin/python3; up=$(dirname "$PWD")
    ln -s $up/py/bin/python3 .venv/bin/python
    echo "home = $up/py/bin" > .venv/pyvenv.cfg; echo "home = $up/app/bin" > venv/pyvenv.cfg`);
  assert.equal(JSON.parse((await p.outputs(await p.stage()))[0]).stdout, "ran\nos");
}, { linuxOnly: true });
