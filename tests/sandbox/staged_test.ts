import assert from "node:assert/strict";
import { DEFAULT_LIMITS } from "../../lib/sandbox/os/policy.ts";
import { Sandbox } from "../../lib/sandbox/os/sandbox.ts";
import { finishAbandoned } from "../../lib/sandbox/os/watch.ts";
import { programGrants } from "../../lib/sandbox/process.ts";
import { project } from "../support/project.ts";
import { engine, sandboxTest } from "./support.ts";

function sandboxOf(p, policy = {}, features = {}) {
  const sandbox = new Sandbox({ ...engine, ...features }, {
    ...{ root: p.root, read: [], hidden: [p.stateDir], readOnly: [], hosts: [] },
    ...{ limits: DEFAULT_LIMITS, stateFolder: `${p.stateDir}/sandbox`, ...policy },
  });
  return async (script) => {
    const started = sandbox.start({ argv: ["sh", "-c", script], grants: programGrants("sh", "") });
    const { stdout, stderr } = await started.child.output();
    await started.stop();
    return [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("");
  };
}

const git = (p, ...args) =>
  p.ok(["-c", "user.name=x", "-c", "user.email=x@example.com", ...args], { bin: "git" });

for (const overlay of [true, false]) {
  const kind = overlay ? "a throw-away overlay" : "read-only, where there are no overlays";
  if (overlay && engine && !engine.overlay) {
    Deno.test({ name: `${kind} (NOT RUN: it needs bubblewrap 0.11)`, ignore: true, fn() {} });
    continue;
  }
  sandboxTest(`a staged program sees the copy; a large ignored folder is ${kind}`, async () => {
    const many = Array.from({ length: 600 }, (_, n) => [`node_modules/p/${n}.js`, `real ${n}\n`]);
    const tracked = { ".gitignore": "node_modules\ndist\n.env\nlocal.ini\n", "check.sh": "kept\n" };
    using p = project({ ...tracked, "a.txt": "real\n", ...Object.fromEntries(many) });
    p.write({ "dist/old": "", "local.ini": "ini\n", ".env": "hush", "node_modules/.env": "hush" });
    await git(p, "init", "-q");
    await git(p, "add", ".");
    await git(p, "commit", "-qm", "x");
    const copy = `${p.stateDir}/stage`;
    for (const [name, text] of Object.entries({ ...tracked, "a.txt": "staged\n" })) {
      p.write({ [`${copy}/${name}`]: text });
    }
    const stage = { copy, ignored: ["node_modules/", "dist/", ".env", "local.ini"] };
    const sh = sandboxOf(p, { stage, readOnly: [p.path("check.sh")] }, { overlay });

    assert.equal(
      await sh(
        "pwd; cat a.txt node_modules/p/1.js local.ini node_modules/.env; git status -s; ls -A",
      ),
      `${p.root}\nstaged\nreal 1\nini\n M a.txt\n` +
        ".git\n.gitignore\na.txt\ncheck.sh\ndist\nlocal.ini\nnode_modules\n",
    );
    const said = await sh(`echo new > b.txt; rm -r dist; mkdir dist; echo built > dist/new
      echo x > local.ini; echo x > check.sh; git add .; echo x > .env
      echo written > node_modules/p/1.js; cat node_modules/p/1.js`);
    assert.match(said, overlay ? /^written\n/ : /^real 1\n/);
    assert.equal(await sh("cat node_modules/p/1.js dist/new check.sh"), "real 1\nbuilt\nkept\n");
    assert.deepEqual([p.read(`${copy}/b.txt`), p.exists(`${copy}/.env`)], ["new\n", false]);
    assert.equal((await git(p, "status", "-s")).stdout, "");
    assert.deepEqual(
      ["node_modules/p/1.js", "local.ini", "dist/old", ".env"].map(p.read),
      ["real 1\n", "ini\n", "", "hush"],
    );
  }, { linuxOnly: true });
}

sandboxTest("git works in a linked worktree, but a made-up .git file shows nothing", async () => {
  using p = project({ "a.txt": "a", "../forged/a.txt": "" });
  await git(p, "init", "-q");
  await git(p, "add", ".");
  await git(p, "commit", "-qm", "the subject");
  await git(p, "worktree", "add", "-q", "../linked");
  p.write({ "../forged/.git": p.read("../linked/.git") });
  const logIn = (name) => sandboxOf(p, { root: p.path(name) })("git log --format=%s");
  assert.equal(await logIn("../linked"), "the subject\n");
  assert.match(await logIn("../forged"), /not a git repository/);
});

sandboxTest(
  "a guarded symlink is put back, and none leads the clean-up out of the tree",
  async () => {
    using p = project({ "settings/config.toml": "", "../other/check.sh": "theirs" });
    Deno.symlinkSync("settings", p.path(".ctx"));
    const sh = sandboxOf(p, { readOnly: [p.path("settings"), p.path("scripts/check.sh")] });
    await sh("rm .ctx; mkdir .ctx; ln -s ../other scripts");
    assert.equal(Deno.readLinkSync(p.path(".ctx")), "settings");
    assert.deepEqual([p.exists("scripts"), p.read("../other/check.sh")], [false, "theirs"]);
  },
);

Deno.test("the clean-up after a kill spares what was made long after it", () => {
  using p = project({ ".env": "the user's" });
  const before = JSON.stringify({ top: p.root, readOnly: [], hidden: [], guarded: [] });
  const file = `${p.stateDir}/live/x/before.json`;
  p.write({ [file]: before });
  Deno.utimeSync(file, 0, new Date(Date.now() - 60_000));
  finishAbandoned(p.stateDir);
  assert.deepEqual([p.exists(".env"), p.exists(file)], [true, false]);
  p.write({ [file]: before });
  finishAbandoned(p.stateDir);
  assert.equal(p.read(`${p.stateDir}/refused/x/.env`), "the user's");
});
