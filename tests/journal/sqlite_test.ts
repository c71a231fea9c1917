import { SqliteJournal } from "../../lib/journal/sqlite/store.ts";
import { project } from "../support/project.ts";
import { journalContract } from "./contract.ts";

journalContract("SQLite", () => {
  const p = project();
  return { open: () => new SqliteJournal(p.stateDir), [Symbol.dispose]: p[Symbol.dispose] };
});
