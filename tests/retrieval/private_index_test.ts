// The index is its owner's alone, and text that leaves it leaves its bytes.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { INDEX_FORMAT } from "../../lib/retrieval/schema.ts";
import { snapshot } from "../support/project.ts";
import { random } from "../support/random.ts";
import { embeddingServer } from "./embedding_server.ts";
import { indexed, PROJECT_SOURCE } from "./support.ts";

const INDEX = ".ctx/data/ctx.sqlite";
const bytesOf = (p) => Object.values(snapshot(p.path(".ctx/data"))).join("\n");

Deno.test("the index, its log and its sidecar are private, also those that were not", async () => {
  await using server = embeddingServer();
  const embedding = `[embedding]\nprovider = "ollama"\nmodel = "m"\nurl = "${server.origin}"`;
  using p = indexed({ "a.md": "a kitten" }, PROJECT_SOURCE + embedding);
  await p.ok(["sync"]);
  // A reader keeps the log and the shared memory in place.
  using reader = new DatabaseSync(p.path(INDEX));
  reader.exec("SELECT * FROM documents");
  const paths = [...Deno.readDirSync(p.path(".ctx/data"))].map(({ name }) => `.ctx/data/${name}`);
  const modes = () => paths.map((path) => Deno.statSync(p.path(path)).mode & 0o777);
  assert.deepEqual(modes(), Array(4).fill(0o600));
  for (const path of paths) Deno.chmodSync(p.path(path), 0o644);
  await p.ok(["sync"]);
  assert.deepEqual(modes(), Array(4).fill(0o600));
});

Deno.test("no word of a deleted, ignored or rewritten file stays in the index's bytes", async () => {
  const { int, pick } = random(8);
  // FTS5 stores a word without the start that it shares with the one before, so look for its end.
  const word = () => Array.from({ length: 16 }, () => pick([..."bcdfghjkmpqvwxz"])).join("");
  const words = new Map();
  using p = indexed();
  const write = (name) => {
    words.set(name, word());
    p.write({ [name]: `${words.get(name)} and so on\n`.repeat(1 + int(pick([5, 40, 300]))) });
  };
  for (let i = 0; i < 300; i++) write(`${i}.md`);
  await p.sync();
  using reader = new DatabaseSync(p.path(INDEX), { readOnly: true });
  reader.exec("SELECT * FROM documents");
  const gone = [];
  let ignored = "";
  for (let round = 0; round < 15; round++) {
    for (let i = 0; i < 15; i++) {
      const name = pick([...words.keys()]);
      gone.push(words.get(name));
      words.delete(name);
      if (round % 3 === 0) write(name);
      else if (round % 3 === 1) Deno.removeSync(p.path(name));
      else p.write({ ".gitignore": ignored += `${name}\n` });
    }
    await p.sync();
    const found = new Set(bytesOf(p).match(/[b-z]{10}(?![b-z])/g));
    assert.deepEqual(gone.filter((word) => found.has(word.slice(6))), [], `round ${round}`);
    assert.ok(words.values().every((word) => found.has(word.slice(6))));
  }
});

Deno.test("what format 1 left of deleted files goes at the first sync", async () => {
  using p = indexed({ "a.md": "kept", ".ctx/data/.keep": "" });
  {
    using db = new DatabaseSync(p.path(INDEX));
    db.exec(`PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF; ${INDEX_FORMAT.migrations[0]};
      PRAGMA application_id = ${INDEX_FORMAT.applicationId}; PRAGMA user_version = 1;
      INSERT INTO chunks VALUES (1, 1, 1, 1, 0, printf('%.40000c', ' ') || 'xylophonist');
      INSERT INTO chunks VALUES (2, 1, 1, 1, 0, printf('%.900c', ' ') || 'xylophonist' || printf('%.900c', ' '));
      INSERT INTO chunk_words (rowid, text) VALUES (1, 'xylophonist');
      DELETE FROM chunks WHERE doc = 1; DELETE FROM chunk_words`);
  }
  assert.match(bytesOf(p), /ylophonist/);
  await p.ok(["sync"]);
  assert.doesNotMatch(bytesOf(p), /ylophonist/);
});

Deno.test("a large index drops a deleted file's words too, and keeps its neighbours", async () => {
  const text = (word) => `${word} and so on\n`.repeat(2000);
  using p = indexed({ "a.md": text("aardvark"), "b.md": text("xylophonist"), "c.md": text("cat") });
  await p.sync();
  using db = new DatabaseSync(p.path(INDEX));
  db.exec("CREATE TABLE ballast AS SELECT zeroblob(33000000)");
  const kept = () => db.prepare("SELECT * FROM chunks WHERE text NOT LIKE '%xylo%'").all();
  const before = kept();
  Deno.removeSync(p.path("b.md"));
  await p.sync();
  assert.deepEqual([kept(), await p.find("aardvark")], [before, ["a.md"]]);
  assert.doesNotMatch(bytesOf(p), /ylophonist/);
});
