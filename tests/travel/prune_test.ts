import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { openWorkspace } from "../../lib/mod.ts";
import { call, locationsOf } from "../support/agents.ts";
import { checkout, TEAM } from "./support.ts";

function journalOf(p) {
  const [{ name }] = Deno.readDirSync(`${p.stateDir}/workspaces`);
  return `${p.stateDir}/workspaces/${name}/runs.sqlite`;
}

Deno.test("prune deletes old, ended trees, frees disk and spares paused runs", async () => {
  using p = checkout(TEAM, { files: { "long.txt": "a line\n".repeat(9000) } });
  const prune = (age, ...flags) => p.json(["agent", "prune", "--older-than", age, ...flags]);
  assert.equal((await prune("0d")).pruned, 0);
  assert.ok(!p.exists(p.stateDir));
  const paused = await p.go([], { code: 3 });
  for (let n = 0; n < 3; n++) await p.go(["--approvals", "deny"]);
  {
    using db = new DatabaseSync(journalOf(p));
    db.exec(`UPDATE events SET at = at - ${31 * 86_400_000};
      UPDATE runs SET ended = ended - ${31 * 86_400_000}`);
  }
  const recent = await p.go(["--approvals", "deny"]);
  const size = () => Deno.statSync(journalOf(p)).size;
  const before = size();
  assert.equal((await prune("5w")).pruned, 0);
  assert.deepEqual(await prune("30d", "--dry-run"), { pruned: 3, unfinished: 1, freed_bytes: 0 });
  assert.equal(size(), before);

  const { pruned, freed_bytes } = await prune("30d");
  assert.equal(pruned, 3);
  assert.equal(freed_bytes, before - size());
  assert.ok(freed_bytes > 3 * 63_000);
  const left = await p.json(["agent", "history"]);
  assert.deepEqual(
    left.map((run) => run.parent_id ?? run.id),
    [recent, recent, paused, paused].map(({ id }) => id),
  );
  assert.equal((await p.resume(paused, ["--approve", "mark"])).output, "all done");

  await prune("0s");
  using db = new DatabaseSync(journalOf(p));
  for (const table of ["runs", "events", "blobs", "plans"]) {
    assert.equal(db.prepare(`SELECT count(*) AS n FROM ${table}`).get().n, 0, table);
  }
  for (const age of ["30", "soon", "1y"]) {
    await p.ok(["agent", "prune", "--older-than", age], { code: 2 });
  }
});

Deno.test("a journal grows in line with its run", async () => {
  const sizes = [];
  for (const length of [25, 100]) {
    const turns = [...Array(length).fill(call("workspace.read", { path: "page" })), "done"];
    using p = checkout(
      { dev: { tools: ["workspace.read"], turns, execution: { max_turns: 200 } } },
      {
        files: { page: "x".repeat(10_000) },
      },
    );
    assert.equal((await openWorkspace(locationsOf(p)).run("dev", "go")).status, "completed");
    sizes.push(Deno.statSync(journalOf(p)).size / length);
  }
  assert.ok(sizes[1] <= sizes[0] && sizes[1] < 15_000, `bytes for each turn: ${sizes}`);
});
