// The rules that the file tools keep from call to call are never out of date.
import assert from "node:assert/strict";
import { sleep } from "../../lib/base/async.ts";
import { IgnoredFiles } from "../../lib/tools/files/ignored.ts";
import { project } from "../support/project.ts";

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
