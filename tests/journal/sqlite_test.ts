import { SqlJournal } from "../../lib/journal/sql/journal.ts";
import { SqliteStore } from "../../lib/journal/sqlite/store.ts";
import { project } from "../support/project.ts";
import { journalContract } from "./contract.ts";

journalContract("SQLite", () => {
  const p = project();
  return {
    open: () => new SqlJournal(new SqliteStore(p.stateDir)),
    [Symbol.dispose]: p[Symbol.dispose],
  };
});
