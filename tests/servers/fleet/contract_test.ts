import assert from "node:assert/strict";
import { fingerprint } from "../../../lib/base/hash.ts";
import { PostgresStore } from "../../../lib/journal/postgres/store.ts";
import { SqlJournal } from "../../../lib/journal/sql/journal.ts";
import { add, journalContract, ONE, row, sequences } from "../../journal/contract.ts";
import { project } from "../../support/project.ts";
import { sharedServer } from "./postgres.ts";

const pg = sharedServer();
let database;

// All in one database, so each test also shows that it sees no other workspace's runs.
journalContract("PostgreSQL", async () => {
  const url = database ??= await pg.database();
  const p = project();
  const open = () => new SqlJournal(PostgresStore.open(url, p.root, p.path(crypto.randomUUID())));
  return { open, [Symbol.dispose]: p[Symbol.dispose] };
});

Deno.test("the server refuses the append of an owner that does not know it was replaced", async () => {
  using p = project();
  const url = await pg.database();
  const [here, there] = ["a", "b"]
    .map((machine) => new SqlJournal(PostgresStore.open(url, "w", p.path(machine))));
  await add(here, ONE);
  const old = await here.own(ONE);
  await pg.sql(`UPDATE ctx_${fingerprint("w")}.owners SET expires = now()`, url);
  await using successor = await there.own(ONE);
  const batch = { runs: [{ id: ONE, rows: [row(2)] }] };
  await assert.rejects(old.append(batch), { code: "run_lost" });
  await old[Symbol.asyncDispose]();
  assert.deepEqual([await sequences(there, ONE), (await here.read(ONE)).owned], [[1], true]);
  assert.equal(await successor.append(batch), true);
});
