import assert from "node:assert/strict";
import { basename, join, relative } from "node:path";
import { load } from "js-yaml";
import { project, ROOT, snapshot } from "../support/project.ts";
import { blocksOf, follow, putOnPath, saveBlock } from "./markdown.ts";

const SKILL = "skills/context-harness-agents";
const CLAUDE = `.claude/${SKILL}`;
const CODEX = `.agents/${SKILL}`;

const contents = (folder) =>
  Object.fromEntries(
    Object.entries(snapshot(folder)).map(([path, text]) => [relative(folder, path), text]),
  );

Deno.test("SKILL.md has the front matter that assistants need", () => {
  const text = Deno.readTextFileSync(join(ROOT, SKILL, "SKILL.md"));
  const { name, description, compatibility, ...rest } = load(/^---\n(.*?)\n---\n/s.exec(text)[1]);
  assert.equal(name, basename(SKILL));
  assert.ok(description.length > 0 && description.length <= 1024 && compatibility.length <= 500);
  assert.deepEqual(rest, {});
  for (const [, link] of text.matchAll(/\]\((.+?)\)/g)) Deno.statSync(join(ROOT, SKILL, link));
});

Deno.test("the skill's steps work, and its examples make one valid workspace", async () => {
  using p = project({ "docs/a.md": "a", "src/a.js": "a" });
  putOnPath(p);
  await p.ok(["skill", "install"]);
  Deno.symlinkSync(p.path(CODEX), p.path("SKILL"));
  await follow(p, `${SKILL}/SKILL.md`);
  p.write({ ".ctx/config.toml": "" });
  const blocks = ["config", "agents"].flatMap((name) => blocksOf(`${SKILL}/references/${name}.md`));
  for (const block of blocks) assert.ok(saveBlock(p, block), block.text);
  await p.ok(["agent", "validate"]);
  assert.match((await p.ok(["agent", "show", "fixer"])).stdout, /tests\.run/);
});

Deno.test("ctx skill install", async (t) => {
  const whole = contents(join(ROOT, SKILL));
  const statuses = async (p, ...args) =>
    (await p.json(["skill", "install", ...args])).skills.map(({ status }) => status);

  await t.step("writes the whole skill for both assistants, once", async () => {
    using p = project();
    assert.deepEqual(await statuses(p), ["installed", "installed"]);
    for (const folder of [CLAUDE, CODEX]) assert.deepEqual(contents(p.path(folder)), whole);
    p.write({ [`${CODEX}/SKILL.md`]: p.read(`${CODEX}/SKILL.md`).replaceAll("\n", "\r\n") });
    assert.deepEqual(await statuses(p), ["current", "current"]);
  });

  await t.step("goes where it is told", async () => {
    using p = project();
    await statuses(p, "--global", "--for", "codex");
    assert.deepEqual(contents(join(p.env.HOME, CODEX)), whole);
    assert.ok(!p.exists(join(p.env.HOME, ".claude")));
    await statuses(p, "my skills");
    assert.deepEqual([...Deno.readDirSync(p.root)].map(({ name }) => name), ["my skills"]);
    await p.ok(["skill", "install", "x", "--global"], { code: 2 });
  });

  await t.step("replaces a changed file only with --force, and never a link's target", async () => {
    using p = project({ "mine.md": "mine", [`${CODEX}/notes.md`]: "notes" });
    Deno.symlinkSync(p.path("mine.md"), p.path(`${CODEX}/SKILL.md`));
    const before = snapshot(p.root);
    assert.match((await p.ok(["skill", "install"], { code: 2 })).stderr, /SKILL\.md\n.*--force/);
    assert.deepEqual(snapshot(p.root), before);
    assert.deepEqual(await statuses(p, "--force"), ["installed", "updated"]);
    assert.deepEqual(contents(p.path(CODEX)), { ...whole, "notes.md": "notes" });
    assert.equal(p.read("mine.md"), "mine");
  });

  await t.step("copes with one assistant's folder being a link to the other's", async () => {
    using p = project({ [`${CODEX}/SKILL.md`]: "old" });
    Deno.symlinkSync(".agents", p.path(".claude"));
    await statuses(p, "--force");
    assert.deepEqual(contents(p.path(CODEX)), whole);
  });

  await t.step("writes nothing when a file stands where a folder has to", async () => {
    using p = project({ ".agents": "" });
    assert.match((await p.ok(["skill", "install"], { code: 2 })).stderr, /\.agents is in the way/);
    assert.ok(!p.exists(".claude"));
  });
});

Deno.test("the skill's initializer", async (t) => {
  const script = join(ROOT, SKILL, "scripts/init.mjs");
  const init = (p, args = [], code = 0) => p.ok([script, ...args], { bin: "node", code });

  await t.step("writes what ctx init does, on Node and on Deno", async () => {
    using byCtx = project(), byNode = project(), byDeno = project();
    await byCtx.ok(["init"]);
    await init(byNode, ["--dry-run"]);
    assert.deepEqual(contents(byNode.root), {});
    await init(byNode);
    await byDeno.ok(["run", "--allow-read", "--allow-write", script], { bin: Deno.execPath() });
    for (const p of [byNode, byDeno]) assert.deepEqual(contents(p.root), contents(byCtx.root));
  });

  await t.step("writes nothing if any place is taken", async () => {
    const starter = JSON.parse(Deno.readTextFileSync(join(ROOT, SKILL, "assets/starter.json")));
    for (const taken of [...Object.keys(starter), ".ctx/tools", "config/ctx.toml"]) {
      using p = project({ [taken]: "mine" });
      const before = snapshot(p.root);
      assert.ok((await init(p, [], 2)).stderr.includes(taken));
      assert.deepEqual(snapshot(p.root), before);
    }
  });

  await t.step("writes through no symlink, and refuses a missing project", async () => {
    for (const [link, target] of [[".ctx/config.toml", "../gone"], [".ctx/tools", ".."]]) {
      using p = project({ ".ctx/notes": "" });
      Deno.symlinkSync(target, p.path(link));
      const before = snapshot(p.root);
      await init(p, [], 2);
      await init(p, ["absent"], 2);
      assert.deepEqual(snapshot(p.root), before);
    }
  });
});
