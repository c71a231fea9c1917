import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { BUNDLE_FLAGS, RELEASE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { snapshot } from "../support/project.ts";
import { crashMatrix } from "./crash_matrix.ts";

const KILLABLE = [
  "run",
  ...RELEASE_FLAGS,
  ...BUNDLE_FLAGS,
  join(import.meta.dirname, "killed_at_commit.js"),
];

crashMatrix("SQLite", {
  runKilled: (p, args, when, commit) =>
    p.run([...KILLABLE, ...args], { bin: Deno.execPath(), env: { KILL_AT: `${when}:${commit}` } }),
  checkIntact(p, point) {
    using db = new DatabaseSync(
      Object.keys(snapshot(p.stateDir)).find((path) => path.endsWith("runs.sqlite")),
    );
    assert.equal(db.prepare("PRAGMA integrity_check").get().integrity_check, "ok", point);
  },
});
