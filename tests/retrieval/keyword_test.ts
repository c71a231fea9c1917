import assert from "node:assert/strict";
import { IndexReader } from "../../lib/retrieval/reader.ts";
import { random } from "../support/random.ts";
import { indexed } from "./support.ts";

const FILES = {
  "camel.ts": "export function parseHTTPHeader(rawLine) {}",
  "snake.py": "def load_user_profile(): pass",
  "words.md": "The user may load a profile, and parse a header.",
  "new.md": "Released v2.10.3 today.",
  "old.md": "Released 3.10.2 and 2.10 before, 3 times.",
  "src/net/socket_pool.rs": "struct Thing;",
  "cafe.md": "Le café de Zürich, and a ﬁnal ligature.",
  "zh.md": "我们使用数据库保存用户的猫。",
  "zh2.md": "根据数字",
  "ja.md": "東京でラーメンを食べました。",
  "ko.md": "서울에서 데이터베이스를 만들었습니다.",
  "th.md": "ฉันชอบกินข้าวผัด",
  "hi.md": "यह किताब अच्छी है",
  "hamlet.md": "to be or not to be",
};

Deno.test("words are found as people type them", async () => {
  using p = indexed(FILES);
  await p.sync();
  const first = {
    "parseHTTPHeader": "camel.ts",
    "parse_http_header": "camel.ts",
    "raw line": "camel.ts",
    "load_user_profile()": "snake.py",
    "loadUserProfile": "snake.py",
    "2.10.3": "new.md",
    "v2.10.3": "new.md",
    "3.10.2": "old.md",
    "net/socket_pool.rs": "src/net/socket_pool.rs",
    "cafe zurich": "cafe.md",
    "CAFE\u0301": "cafe.md",
    "final": "cafe.md",
    "to be or not": "hamlet.md",
    "किताब": "hi.md",
  };
  for (const [query, path] of Object.entries(first)) {
    const [best] = await p.search(query);
    assert.equal(best?.source_id, path, query);
    assert.ok(best.highlights.length > 0 || path.startsWith("src/"), query);
  }
  assert.deepEqual(await p.find("2.10.3"), ["new.md"]);
  assert.deepEqual(await p.find('"load a profile"'), ["words.md"]);
});

Deno.test("nothing in a pasted report filters every file out", async () => {
  using p = indexed(
    {
      "a/upload.py": "def retry_upload(): pass  # uploads are retried after a timeout",
      "b/log.md": "It is giving up now",
    },
    '[connectors.filesystem.a]\nroot = "a"\n[connectors.filesystem.b]\nroot = "b"',
  );
  await p.sync();
  const noise = Array.from({ length: 900 }, (_, i) => `0x7f${i}zz`).join(" ");
  const reports = [
    'The upload is not retried after a timeout and the log only says "giving up now"',
    "The upload is not retried after a timeout and the log only says “no such words”",
    'upload "no such words"',
    '"timeout upload"',
    '"retried after" "giving up"',
    'File "/srv/app/main.py", line 3, in retry_upload',
    '{"error": "timeout", "op": "upload"}',
    '"""Retry the upload.""" on a 27" screen',
    "-upload +missing NOT timeout AND site:example.com path:nowhere/* ^x",
    `${noise} retry_upload`,
  ];
  for (const report of reports) assert.ok((await p.find(report)).includes("upload.py"), report);
  assert.deepEqual(await p.find('upload "giving up"'), ["log.md"]);
  assert.deepEqual(await p.find('upload "giving up"', { sources: ["filesystem:a"] }), [
    "upload.py",
  ]);
});

Deno.test("short words are found inside sentences without spaces", async () => {
  using p = indexed(FILES);
  await p.sync();
  const only = { 数据: "zh", 猫: "zh", 東京: "ja", ラーメン: "ja", 서울: "ko", ข้าว: "th" };
  for (const [word, name] of Object.entries(only)) {
    const results = await p.search(word);
    assert.deepEqual(results.map((r) => r.source_id), [`${name}.md`], word);
    const { snippet, highlights } = results[0];
    assert.ok(highlights.some(([a, b]) => snippet.slice(a, b) === word), word);
  }
});

Deno.test("no query text is an error", async () => {
  using p = indexed(FILES);
  await p.sync();
  const pieces = [
    ..."\"'*^:(){}[]+-.,\\/%_ \0\n“猫é\u0301😀",
    "\ud800",
    "AND",
    "NEAR(",
    "text:",
    "user",
  ];
  const { int, pick } = random(7);
  for (let i = 0; i < 300; i++) {
    const query = Array.from({ length: int(8) }, () => pick(pieces)).join("");
    for (const { score } of await p.search(query, { explain: true })) {
      assert.ok(score >= 0 && score <= 1, query);
    }
  }
  assert.ok((await p.find("user ".repeat(50_000))).includes("words.md"));
});

Deno.test("filters apply before the candidate cut, and cover get", async () => {
  const loud = Array.from({ length: 20 }, (_, i) => [`a/${i}.md`, "needle needle"]);
  using p = indexed(
    { ...Object.fromEntries(loud), "b/quiet.md": `needle ${"hay ".repeat(200)}` },
    `[retrieval]\ncandidate_k_keyword = 2
    [connectors.filesystem.a]\nroot = "a"\n[connectors.filesystem.ab]\nroot = "b"`,
  );
  Deno.utimeSync(p.path("b/quiet.md"), new Date("2090-01-02"), new Date("2090-01-02"));
  await p.sync();
  assert.deepEqual(await p.find("needle", { sources: ["filesystem:ab"] }), ["quiet.md"]);
  assert.deepEqual(await p.find("needle", { since: "2090-01-02" }), ["quiet.md"]);
  assert.deepEqual(await p.find("needle", { sources: [] }), []);
  assert.equal((await p.find("needle", { sources: ["filesystem"], limit: 50 })).length, 21);
  await assert.rejects(p.find("needle", { since: "2026-02-30" }), /not a date/);
  await assert.rejects(p.find("needle", { sources: ["git"] }), /no source "git"/);
  const [{ id }] = await p.search("hay");
  using reader = IndexReader.open(p.workspace().indexPath);
  assert.equal(reader.get(id, ["filesystem:a"]), undefined);
  assert.equal(reader.get(id, ["filesystem"]).source_id, "quiet.md");
});

Deno.test("without embeddings, hybrid falls back only when asked to", async () => {
  using p = indexed(FILES);
  await p.sync();
  const code = "embeddings_disabled";
  await assert.rejects(p.search("user", { mode: "hybrid" }), { code });
  await assert.rejects(p.search("user", { mode: "semantic" }, { fallback: true }), { code });
  assert.equal((await p.search("user", { mode: "hybrid" }, { fallback: true })).length, 2);
});

Deno.test("C++ and C# are not the letter C", async () => {
  using p = indexed({
    "a.md": "C, and more C, and C",
    "b.md": "The engine is written in C++, for speed",
    "d.md": "The editor is written in C#, for comfort",
  });
  await p.sync();
  for (const [query, path] of [["c++", "b.md"], ["C#?", "d.md"], ["C", "a.md"]]) {
    assert.equal((await p.find(query))[0], path);
  }
});
