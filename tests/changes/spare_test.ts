// A staged run takes over the tree of one that has ended. Nothing of that run may show in it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { sleep } from "../../lib/base/async.ts";
import { fixer, listed, OUTSIDE, outside, tree } from "./support.ts";

Deno.test("a copy made from an earlier run's is the same as a fresh one", async () => {
  const many = Array.from({ length: 220 }, (_, n) => [`d${n % 5}/${n}`, `${n % 10}`]);
  const mess = `cat out.log > seen; echo built > out.log; mkdir -p empty; chmod 700 d4; rm -f d0/0
    cp -p d0/5 was; printf x > d0/5; touch -r was d0/5; ln -f d0/10 hard.log`;
  const files = { ".gitignore": "*.log\n", ...Object.fromEntries(many) };
  const look = outside("cat d*/* > all; ls -dl d4 | cut -c1-10 >> all; ls . d* >> all");
  using p = fixer([look, outside(mess), "one", outside("cp out.log again")], files);
  // Only a file that has been left alone for a while is known by its stamp.
  await sleep(2100);
  const first = await p.stage(OUTSIDE);
  const inode = (run) => Deno.statSync(join(p.copyOf(run), "tree/d3/3")).ino;
  const [before, firstDiff] = [inode(first), await p.diff(first)];
  const same = await p.stage(OUTSIDE);
  assert.deepEqual([inode(same), await p.diff(same)], [before, firstDiff]);
  assert.equal(Deno.statSync(join(p.copyOf(same), "base.pack")).nlink, 2);

  await p.sh(`cp -p d1/1 ../was; printf y > d1/1; touch -r ../was d1/1; rm d1/6; chmod +x d1/11
    rm -r d2; echo flat > d2; echo new > d3/new`);
  const real = tree(p.root);
  const later = await p.stage(OUTSIDE);
  assert.equal(inode(later), before);
  const fresh = await p.stage(OUTSIDE, { env: { CTX_STATE_DIR: join(p.base, "other") } });
  const [{ name }] = Deno.readDirSync(join(p.base, "other/workspaces"));
  const other = join(p.base, "other/workspaces", name, "copies", fresh.id);
  assert.deepEqual(tree(join(p.copyOf(later), "tree")), tree(join(other, "tree")));
  const packs = [p.copyOf(later), other].map((at) => Deno.readFileSync(join(at, "base.pack")));
  assert.deepEqual(packs[0], packs[1]);
  assert.deepEqual(tree(p.root), real);

  const next = await p.json(["agent", "continue", first.id, "more", ...OUTSIDE]);
  assert.deepEqual(listed(next), ["added again", ...listed(first)]);
  assert.match(await p.diff(next), /^\+built$/m, "the first run keeps its build output");
});
