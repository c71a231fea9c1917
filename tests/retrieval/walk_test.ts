// The walk against git itself.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { outerRules } from "../../lib/git/outer_rules.ts";
import { isIgnored } from "../../lib/git/ignore.ts";
import { walkFiles } from "../../lib/retrieval/connectors/walk.ts";
import { project } from "../support/project.ts";
import { random } from "../support/random.ts";

function repository(files) {
  const p = project(files);
  const git = async (args, cwd = ".", stdin) => {
    const who = ["-c", "user.name=t", "-c", "user.email=t@example.com"];
    const result = await p.run([...who, ...args], { bin: "git", cwd: p.path(cwd), stdin });
    assert.ok(result.code <= 1, result.stderr);
    return result.stdout.split("\0").filter(Boolean);
  };
  const rulesOf = (root) => (folder) =>
    outerRules({ root: p.path(root), locations: { cwd: p.root, gitEnv: p.env } }, folder);
  return Object.assign(p, {
    git,
    rulesOf,
    ignored: (paths, cwd) => git(["check-ignore", "-z", "--stdin"], cwd, paths.join("\0")),
    walk: (root = ".", options) =>
      Array.from(walkFiles(p.path(root), rulesOf(root), options), ({ path }) => path).sort(),
  });
}

const FOLDERS = ["", "a/", "a/b/", "a/b/c/", "b/", "[x]/", "[x]/a/", "é d/"];
const NAMES = ["f.log", "g.txt", "G.LOG", "#h", "i j"];
const RULES = [
  ...[
    "*.log",
    "/g.txt",
    "g.txt",
    "b/",
    "B/",
    "a/b",
    "**/g.txt",
    "a/*",
    "a",
    "b/**",
    "*",
    "*/",
    "/*",
  ],
  ...["# c", "\\#h", "i j  ", "i\\ j", "?.txt", "[f-g].*", "[!f].*", "a/**/g.txt", "\\[x\\]", "é*"],
];

Deno.test("the files left out are those of `git check-ignore`, on random trees", async () => {
  const files = FOLDERS.flatMap((folder) => NAMES.map((name) => folder + name));
  using p = repository(Object.fromEntries(files.map((path) => [path, ""])));
  await p.git(["init", "-q"]);
  const { int, pick, next } = random(3);
  const lines = (most) =>
    Array.from({ length: int(most + 1) }, () => pick(["", "", "!"]) + pick(RULES))
      .join(pick(["\n", "\r\n"]));
  let compared = 0;
  for (let round = 0; round < 60; round++) {
    const written = {
      ...Object.fromEntries(FOLDERS.map((folder) => [`${folder}.gitignore`, lines(2)])),
      ".git/info/exclude": lines(1),
      "../home/.config/git/ignore": lines(1),
      "../home/my ignore": lines(2),
      "../home/.gitconfig": `[index]\nversion = ${pick([2, 4])}\n` +
        pick(["", '[core]\nexcludesFile = "~/my ignore"']),
      ".git/config": `[core]\nrepositoryformatversion = 0\nignorecase = ${int(4) === 0}\n`,
    };
    p.write({ ...written, ".git/index": "" });
    Deno.removeSync(p.path(".git/index"));
    const tracked = files.filter(() => next() < 0.1).map((path) => `:(literal)${path}`);
    await p.git(["add", "-f", ...pick([[], ["-N"]]), "--", ...tracked]);
    const ignored = new Set(await p.ignored(files));

    // A workspace at the top, and in each subfolder that is not itself ignored.
    const closed = await p.git(
      ["check-ignore", "-z", "--no-index", "--stdin"],
      ".",
      FOLDERS.slice(1).map((folder) => folder.slice(0, -1)).join("\0"),
    );
    for (const root of FOLDERS.filter((folder) => !closed.includes(folder.slice(0, -1)))) {
      const inside = files.filter((path) => path.startsWith(root));
      const kept = inside.filter((path) => !ignored.has(path)).map((path) =>
        path.slice(root.length)
      );
      const about = JSON.stringify({ round, root, written, tracked });
      const walked = p.walk(root).filter((path) => !path.endsWith(".gitignore"));
      assert.deepEqual(walked, kept.sort(), about);
      const named = pick(inside);
      const verdict = isIgnored(p.rulesOf(root), p.path(root), named.slice(root.length), false);
      assert.equal(verdict, ignored.has(named), `${named} ${about}`);
      compared++;
    }
  }
  assert.ok(compared > 200);
});

Deno.test("the global ignore file is found wherever git finds it", async () => {
  using p = repository({ "a.private": "", "../home/ignore": "*.private" });
  await p.git(["init", "-q", "-b", "work/x"]);
  await p.git(["remote", "add", "origin", "https://example.com/team/r"]);
  const set = "[core]\n\texcludesFile = ~/ignore\n";
  p.write({ "../home/more": set, "../home/xdg/git/ignore": "*.private" });
  const conditional = (condition) => ({ ".gitconfig": `[includeIf "${condition}"]\npath = more` });
  const rows = [
    [true, { ".gitconfig": '\ufeff; c\r\n[CORE] EXCLUDESFILE = "~/ig"no\\\r\nre # c\r\n' }],
    [false, { ".gitconfig": `${set}excludesfile =\n` }],
    [false, { ".gitconfig": '[core "x"]\nexcludesFile = ~/ignore\n[alias]\na = "x\\n[core]"' }],
    [true, { ".gitconfig": "[include]\npath = ~/more" }],
    [true, { ".config/git/config": set }],
    [true, {}, { XDG_CONFIG_HOME: p.path("../home/xdg") }],
    [true, {}, { GIT_CONFIG_GLOBAL: p.path("../home/more") }],
    [true, {}, { GIT_CONFIG_SYSTEM: p.path("../home/more") }],
    [false, {}, { GIT_CONFIG_SYSTEM: p.path("../home/more"), GIT_CONFIG_NOSYSTEM: "1" }],
    [true, conditional(`gitdir:${dirname(p.root)}/`)],
    [true, conditional("gitdir:my*/")],
    [false, conditional("gitdir:MY*/")],
    [true, conditional("gitdir/i:MY*/")],
    [false, conditional("gitdir:~/")],
    [true, conditional("onbranch:work/")],
    [false, conditional("onbranch:main")],
    [true, conditional("hasconfig:remote.*.url:https://example.com/**")],
  ];
  const plain = { ...p.env };
  for (const [expected, files, env] of rows) {
    const all = Object.entries({ ".gitconfig": "", ".config/git/config": "", ...files });
    p.write(Object.fromEntries(all.map(([name, text]) => [join(plain.HOME, name), text])));
    p.env = { ...plain, ...env };
    const verdicts = [(await p.ignored(["a.private"])).length === 1, p.walk().length === 0];
    assert.deepEqual(verdicts, [expected, expected], JSON.stringify([files, env]));
  }
});

Deno.test("worktrees, submodules and nested repositories each have their own rules", async () => {
  const names = ["kept.log", "new.log", "own", "plain"];
  using p = repository({ ".gitignore": "*.log\nclosed/" });
  await p.git(["init", "-q"]);
  for (const [folder, format] of [["module", "sha1"], ["nested", "sha256"], ["closed", "sha1"]]) {
    p.write(Object.fromEntries(names.map((name) => [`${folder}/${name}`, ""])));
    await p.git(["init", "-q", `--object-format=${format}`], folder);
    p.write({ [`${folder}/.git/info/exclude`]: "own" });
    await p.git(["add", "kept.log"], folder);
    await p.git(["commit", "-qm", "x"], folder);
  }
  await p.git(["submodule", "add", "./module"]);
  await p.git(["submodule", "absorbgitdirs"]);
  await p.git(["commit", "-qm", "x"]);
  assert.deepEqual(p.walk().filter((path) => path.includes("/")), [
    ...["module/kept.log", "module/new.log", "module/plain"],
    ...["nested/kept.log", "nested/plain"],
  ]);
  assert.deepEqual(p.walk("module"), ["kept.log", "new.log", "plain"]);

  await p.git(["worktree", "add", "-q", "../tree"]);
  p.write({ ".git/info/exclude": "mine\n.gitmodules", "../tree/mine": "" });
  assert.deepEqual(p.walk("../tree"), [".gitmodules"]);
});

/** Asserts that a walk of `root` finds what git lists there, and gives that. */
async function agreed(p, root = ".") {
  const listed = await p.git(
    ["ls-files", "-z", "--cached", "--others", "--exclude-standard"],
    root,
  );
  const walked = p.walk(root);
  assert.deepEqual(walked, listed.filter((path) => p.exists(join(root, path))).sort());
  return walked;
}

Deno.test("a split index counts with its shared half, less what has left it", async () => {
  const files = Array.from({ length: 400 }, (_, n) => `d/${String(n).padStart(3, "0")}.log`);
  const { next } = random(5);
  for (const [version, format] of [[2, "sha1"], [4, "sha256"]]) {
    using p = repository({
      ...Object.fromEntries(files.map((path) => [path, ""])),
      ".gitignore": "*.log",
      "../home/.gitconfig": `[core]\nsplitIndex\n[splitIndex]\nmaxPercentChange = 100
        [index]\nversion = ${version}`,
    });
    await p.git(["init", "-q", `--object-format=${format}`]);
    await p.git(["add", "-f", ...files.slice(0, 390)]);
    await p.git(["update-index", "--split-index"]);
    assert.equal((await agreed(p)).length, 391);
    const gone = files.filter((_, n) => n > 50 && n < 200 || n > 330 && n < 390 && next() < 0.3);
    await p.git(["rm", "-q", "--cached", ...gone]);
    p.write({ [files[0]]: "changed" });
    await p.git(["add", "-f", files[0], files[399]]);
    assert.equal((await agreed(p, "d")).length, 391 - gone.length);
  }
});

Deno.test("a sparse checkout obeys the ignore files that it leaves off the disk", async () => {
  const rules = Array.from({ length: 300 }, (_, n) => `name-${n}\n`).join("");
  const setUps = [
    [["--cone", "--no-sparse-index", "in"]],
    [["--cone", "--sparse-index", "in"]],
    [["--cone", "--sparse-index", "in"], ["repack", "-adq"]],
    [["--no-cone", "/in/"], ["-c", "repack.useDeltaBaseOffset=false", "repack", "-adq"]],
  ];
  for (const [sparse, pack] of setUps) {
    using p = repository({
      ...{ ".gitignore": "*.log", "in/a": "", "out/deep/kept.log": "" },
      // Git stores the shorter of two such texts as a delta.
      ...{ "out/deep/.gitignore": `${rules}mine`, "out/.gitignore": `${rules}${rules}other` },
    });
    await p.git(["init", "-q"]);
    await p.git(["add", "-f", "."]);
    await p.git(["commit", "-qm", "x"]);
    if (pack) await p.git(pack);
    await p.git(["sparse-checkout", "set", ...sparse]);
    const added = ["in/b.log", "out/other", "out/deep/mine", "out/deep/kept.log", "out/deep/new"];
    p.write(Object.fromEntries(added.map((path) => [path, ""])));
    assert.deepEqual(p.walk("out/deep"), ["kept.log", "new"], sparse.join(" "));
    assert.ok(!(await agreed(p)).includes("in/b.log"));
  }
});

Deno.test("git's variables choose the repository, the working tree and the index", async () => {
  using p = repository({ "s/a.log": "", "s/b.log": "", "s/mine": "", ".gitignore": "*.log" });
  const plain = p.env;
  await p.git(["init", "-q", "--bare", "../bare"]);
  p.write({ "../bare/info/exclude": "/s/mine" });
  p.env = { ...plain, GIT_DIR: p.path("../bare"), GIT_WORK_TREE: p.root };
  await p.git(["add", "-f", "s/a.log"]);
  assert.deepEqual(await agreed(p, "s"), ["a.log"]);
  await p.git(["config", "core.bare", "false"]);
  p.env = { ...plain, GIT_DIR: "../bare" };
  assert.deepEqual(await agreed(p), [".gitignore", "s/a.log"]);

  p.env = plain;
  await p.git(["init", "-q"]);
  await p.git(["add", "-f", "s/a.log"]);
  p.env = { ...plain, GIT_INDEX_FILE: ".git/next" };
  await p.git(["add", "-f", "s/b.log"]);
  assert.deepEqual(await agreed(p, "s"), ["b.log", "mine"]);
  p.write({ ".ctx/config.toml": '[connectors.filesystem.s]\nroot = "s"', "s/b.log": "zebra" });
  p.write({ "s/a.log": "zebra" });
  await p.ok(["sync"]);
  const { stdout } = await p.ok(["search", "zebra"]);
  assert.deepEqual([stdout.includes("a.log"), stdout.includes("b.log")], [false, true]);
});

Deno.test("a root that is itself ignored is walked, under the other rules", async () => {
  using p = repository({ ".gitignore": "*.log\n/*\n", "out/x.log": "", "out/z": "" });
  await p.git(["init", "-q"]);
  assert.deepEqual(p.walk("out"), ["z"]);
  assert.deepEqual(p.walk(".", { under: "out" }), []);
});
