// The rules that the file tools keep from call to call are never out of date.
import assert from "node:assert/strict";
import ignore from "ignore";
import { sleep } from "../../lib/base/async.ts";
import { IgnoreMatcher } from "../../lib/git/matcher.ts";
import { IgnoredFiles } from "../../lib/tools/files/ignored.ts";
import { whileUnchanged } from "../../lib/tools/files/while_unchanged.ts";
import { project } from "../support/project.ts";
import { random } from "../support/random.ts";

Deno.test("rules that were kept give way to any change of what git ignores", async () => {
  const changes = {
    "a/b/1.txt": "echo 1.txt > a/b/.gitignore",
    "a/b/2.txt": "echo 2.txt >> a/b/.gitignore",
    "a/b/3.txt": "sed -i.old s/x.txt/3.txt/ .gitignore",
    "a/b/4.txt": "echo 4.txt > .git/info/exclude",
    "a/b/5.txt": "mkdir -p ~/.config/git; echo 5.txt > ~/.config/git/ignore",
    "a/b/6.txt": "echo 6.txt > ~/list; git config --global core.excludesfile ~/list",
    "a/b/7.log": "git rm -q --cached a/b/7.log",
    "c/8.txt": "git init -q c; echo 8.txt > c/.git/info/exclude",
    "c/9.txt": "echo 9.txt >> c/.git/info/exclude",
  };
  using p = project({
    ...Object.fromEntries(Object.keys(changes).map((path) => [path, ""])),
    ".gitignore": "*.log\nx.txt\n",
  });
  const sh = (script) => p.ok(["-ec", script], { bin: "sh" });
  await sh("git init -q; git add -f a/b/7.log");
  const { root } = p;
  const ignored = new IgnoredFiles(
    { root, locations: { gitEnv: { HOME: p.env.HOME } } },
    { root, allowed: [{ base: root }], indexPath: "/none", hidden: [], readOnly: [] },
  );
  for (const [path, script] of Object.entries(changes)) {
    // Rules are kept only once their files have been still for a tick of the clock.
    for (let tick = 0; tick < 3; tick++) await sleep(60).then(() => ignored.refuse(path));
    await sh(script);
    assert.throws(() => ignored.refuse(path), /git ignores it/, script);
  }
});

Deno.test("the quick test of a path never changes what the patterns say", () => {
  const { int, pick } = random(9);
  const some = (most, pieces) => Array.from({ length: 1 + int(most) }, () => pick(pieces)).join("");
  const pieces = [
    "ab",
    "B",
    "c.d",
    "/",
    "/",
    "*",
    "**",
    "?",
    "[a-c]",
    "[/]",
    "\\*",
    "\\ ",
    " ",
    "é",
  ];
  let ignoredPaths = 0;
  for (let round = 0; round < 2000; round++) {
    const [outer, inner] = [0, 1].map(
      () => [pick(["", "", "!"]) + some(4, pieces), some(3, pieces)],
    );
    const ignorecase = !int(2);
    const plain = ignore({ ignorecase, allowRelativePaths: true }).add(outer).add(inner);
    const quick = new IgnoreMatcher(inner, ignorecase, new IgnoreMatcher(outer, ignorecase));
    for (let paths = 0; paths < 10; paths++) {
      const path = some(3, ["ab", "b", "B", "c.d", "ab/", "b/", "*", " ", "É", "é"]);
      assert.equal(quick.ignores(path), plain.ignores(path), JSON.stringify([outer, inner, path]));
      ignoredPaths += plain.ignores(path);
    }
  }
  assert.ok(ignoredPaths > 2000);
});

Deno.test("what rests on a missing file is kept while other files come and go beside it", async () => {
  using p = project({});
  let computed = 0;
  const value = whileUnchanged((restsOn) => (restsOn(`${p.root}/a/b`), ++computed));
  for (let n = 0; n < 4; n++) {
    Deno.writeTextFileSync(`${p.root}/${n}.tmp`, "");
    assert.equal(value(), Math.min(n + 1, 2));
  }
  await sleep(60).then(value);
  Deno.mkdirSync(`${p.root}/a`);
  assert.equal(value(), 3);
});
