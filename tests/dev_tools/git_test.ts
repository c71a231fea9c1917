import assert from "node:assert/strict";
import { call, together } from "../support/agents.ts";
import { snapshot } from "../support/project.ts";
import { acting } from "./support.ts";

const STATUS = ["git.status", {}];
const diff = (args = {}) => ["git.diff", args];

/** A read-only agent's workspace, with `sh` to set its repository up. */
function repository(calls, files) {
  const p = acting(calls, { mode: "read-only", files });
  p.write({
    "../home/.gitconfig": "[user]\nname = t\nemail = t@example.test\n[init]\ndefaultBranch = main",
    "../mark.sh": `#!/bin/sh\necho "$1" >> '${p.base}/marks'\nexit 1`,
  });
  Deno.chmodSync(p.path("../mark.sh"), 0o755);
  const env = { MARK: p.path("../mark.sh") };
  return Object.assign(p, {
    sh: (code) => p.ok(["-ec", code], { bin: "sh", env }),
    outputs: async (options) => (await p.calls([], options)).map(({ output }) => output),
  });
}

Deno.test("status and diff show the workspace's part of a repository, less its secrets", async () => {
  using p = repository([
    STATUS,
    diff(),
    diff({ staged: true }),
    diff({ base: "main...HEAD" }),
    diff({ base: "HEAD", path: "src" }),
    diff({ path: "*.txt" }),
    diff({ base: "main..HEAD", staged: true }),
  ], { "../above.txt": "", "é a.txt": "", "src/b.txt": "", ".env": "", "src/k.pem": "" });
  await p.sh(`
    echo home > ../.gitignore; git init -q ..; git add -A ..; git commit -qm one
    git checkout -qb topic; echo committed > c.txt; echo SECRET > .env
    odd=$(printf 'x\\377.key'); echo SECRET > "$odd" || true
    git add -A; git commit -qm two
    echo staged > src/b.txt; echo SECRET > src/k.pem; git add -A
    echo unstaged > 'é a.txt'; echo SECRET2 > .env; echo SECRET > ../above.txt; touch new .env.local`);
  const [status, ...diffs] = await p.outputs();
  assert.equal(
    status,
    "## topic\nM  src/b.txt\n M é a.txt\n?? new\n[left out: 3 files that no tool may read]",
  );
  assert.deepEqual(diffs.map((text) => text.match(/^\+\w+/gm)?.join()), [
    "+unstaged",
    "+staged",
    "+committed",
    "+staged",
    undefined,
    undefined,
  ]);
  assert.match(diffs[4], /^error: \*\.txt does not exist/);
  assert.match(diffs[5], /^error: staged changes cannot be compared with a range/);
  assert.match(diffs[0], /^\[left out: 2 files[^]*^--- a\/é a\.txt/m);
});

Deno.test("a diff names every changed file first, new ones too, and the rest can be paged", async () => {
  using p = repository([diff({ base: "HEAD" }), diff({ path: "z.js" }), diff({ path: "fresh" })], {
    "z.js": "a\n",
  });
  await p.sh(`git init -q; git add -A; git commit -qm one; seq 15000 > a.lock; echo last > z.js
    git add -A; mkdir fresh; echo 'code();' > fresh/new.js; ln -s ../../mark.sh fresh/link`);
  const [first, staged, fresh] = await p.outputs();
  assert.match(
    first,
    /^\[4 changed files]\nA a.lock\nM z.js\n\?\? fresh\/link\n\?\? fresh\/new.js\n\n/,
  );
  assert.match(first, /^\+last$[^]*^\+code\(\);$[^]*^\+1$/m, "a lock file comes last");
  assert.ok(first.length < 2500, "the first page is sent again with each turn, so it is short");
  const offsets = [...first.matchAll(/offset=(\d+)/g)].map(([, at]) => Number(at));
  const turn = together(
    ...[0, ...offsets].map((offset) => call("git.diff", { base: "HEAD", offset })),
  );
  p.write({ ".ctx/dev.json": JSON.stringify([turn, "done"]) });
  await p.sh("git update-index --assume-unchanged .ctx/dev.json");
  const { events } = await p.inspect(await p.go());
  const pages = events.filter(({ type }) => type === "tool_finished");
  assert.equal(pages.flatMap(({ output }) => output.match(/^\+\d+$/gm)).length, 15_000);
  for (const { output, shown } of pages) {
    const lines = output.match(/^\+\d+$/gm).map(Number);
    const { path, start_line, end_line } = shown.at(-1);
    assert.deepEqual([path, start_line, end_line], ["a.lock", lines[0], lines.at(-1)]);
  }
  assert.match(staged, /^\[not shown: the staged changes of 1 file/);
  assert.match(fresh, /^\+code\(\);$/m);
  assert.doesNotMatch(fresh, /bin\/sh/);
});

Deno.test("the log is a line for each commit, by range and path, and can be paged", async () => {
  const log = (args = {}) => ["git.log", args];
  using p = repository([
    log(),
    log({ range: "HEAD~1..HEAD", limit: 1 }),
    log({ path: "a" }),
    log({ limit: 2 }),
    log({ limit: 2, offset: 2 }),
    log({ range: "--output=mark" }),
    log({ path: ".env" }),
  ]);
  await p.sh(`git init -q; for name in a b c; do
    touch $name; git add $name; git commit -qm "add $name" -m "Because of $name."; done`);
  const [all, one, ofPath, first, rest, option, secret] = await p.outputs();
  const subjects = (text) => text.match(/add \w/g).join();
  assert.match(all, /^\w{10} \d{4}-\d\d-\d\d t: add c\n/);
  assert.deepEqual([all, ofPath, first, rest].map(subjects), [
    "add c,add b,add a",
    "add a",
    "add c,add b",
    "add a",
  ]);
  assert.match(first, /go on with offset=2]$/);
  assert.match(one, /add c\n\nBecause of c\.$/);
  assert.match(option, /is not a commit/);
  assert.match(secret, /credentials/);
});

Deno.test("base names only commits, and path only what may be read", async () => {
  const bases = ["--output=mark", "HEAD:.env", ":.env", "HEAD^{tree}", "blob", "HEAD..-p", "^HEAD"];
  const paths = [".env", "..", ".git/config"];
  using p = repository(
    [...bases.map((base) => diff({ base })), ...paths.map((path) => diff({ path }))],
    { ".env": "SECRET" },
  );
  await p.sh("git init -q; git add -A; git commit -qm one; git tag blob HEAD:.env");
  for (const [at, output] of (await p.outputs()).entries()) {
    assert.match(output, at < bases.length ? /is not a commit/ : /^error: cannot read/);
  }
  assert.ok(!p.exists("mark"));
});

const TRAPS = {
  "fsmonitor": 'git config core.fsmonitor "$MARK"',
  "a hook": 'cp "$MARK" .git/hooks/post-index-change',
  "an external diff": 'git config diff.external "$MARK"',
  "a diff driver": 'git config diff.x.command "$MARK"',
  "textconv": 'git config diff.x.textconv "$MARK"',
  "a clean filter": 'git config filter.x.y.clean "$MARK"; git config filter.x.y.required true',
  "an included process filter":
    'git config -f .git/more filter.x.y.process "$MARK"; git config include.path more',
  "a submodule's filter": `
    git init -q sub; cd sub; echo a > f; echo '* filter=z' > .gitattributes; git add -A
    git commit -qm one; cd ..; git add sub; git commit -qm sub
    git config diff.submodule diff; git config status.submoduleSummary true
    git -C sub config filter.z.clean "$MARK"; echo b > sub/f`,
  "git in the workspace": 'cp "$MARK" git',
};

for (const [name, trap] of Object.entries(TRAPS)) {
  Deno.test(`the git tools run nothing and write nothing, despite ${name}`, async () => {
    using p = repository([STATUS, diff(), diff({ base: "HEAD" })], {
      "a.txt": "one\n",
      "same.txt": "same\n",
      ".gitattributes": "*.txt diff=x filter=x.y\n",
    });
    await p.sh(`git init -q; git add -A; git commit -qm one; ${trap}
      echo two > a.txt; touch -t 200101010000 same.txt`);
    p.env.PATH = `.:${p.env.PATH}`;
    const before = snapshot(p.root);
    const [status, ...diffs] = await p.outputs();
    assert.match(status, /^ M a\.txt$/m);
    for (const text of diffs) assert.match(text, /^-one\n\+two$/m);
    assert.ok(!p.exists("../marks"));
    assert.deepEqual(snapshot(p.root), before);
    await p.sh("git status || true; git diff || true");
    assert.ok(p.exists("../marks"), "plain git falls into this trap");
  });
}

Deno.test("a partial clone does not fetch what it lacks", async () => {
  using p = repository([diff({ base: "HEAD" })], { "a.txt": "one\n" });
  await p.sh(`
    git init -q; git add -A; git commit -qm one; echo two > a.txt
    rm -f ".git/objects/$(git rev-parse HEAD:a.txt | sed 's|..|&/|')"
    git config remote.origin.url "$PWD"; git config remote.origin.promisor true
    git config remote.origin.uploadpack "$MARK"; git config protocol.file.allow always`);
  assert.match((await p.outputs())[0], /^error: git diff failed/);
  assert.ok(!p.exists("../marks"));
  await p.sh("git diff HEAD || true");
  assert.ok(p.exists("../marks"), "plain git fetches");
});

Deno.test("no repository, a working tree elsewhere and an odd filter are clear errors", async () => {
  using p = repository([STATUS], { "../elsewhere/private.txt": "" });
  assert.match((await p.outputs())[0], /not a git repository/);
  await p.sh('git init -q; git config "filter.a=b.clean" "$MARK"');
  assert.match((await p.outputs())[0], /cannot be switched off/);
  await p.sh('git config core.worktree "$PWD/../elsewhere"');
  assert.match((await p.outputs())[0], /working tree is not this workspace/);
});

Deno.test("a diff names a committed file that git ignores by now, and does not show it", async () => {
  const calls = [diff({ base: "HEAD" }), diff({ staged: true })];
  using p = repository(calls, { "local.yml": "made-up-password\n", "gone.txt": "gone\n" });
  await p.sh(`
    git init -q; git add -A; git commit -qm one
    git rm -q --cached local.yml; echo local.yml > .gitignore; git rm -q gone.txt`);
  for (const output of await p.outputs()) {
    assert.match(output, /git ignores it now: local\.yml[^]*^D local\.yml$[^]*^-gone$/m);
    assert.doesNotMatch(output, /made-up-password/);
  }
});
