import { PostgresStore } from "../../../lib/journal/postgres/store.ts";
import { SqlJournal } from "../../../lib/journal/sql/journal.ts";
import { journalContract } from "../../journal/contract.ts";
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
