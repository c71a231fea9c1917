import assert from "node:assert/strict";
import { definitionsIn } from "../../lib/retrieval/code/definitions.ts";
import { roleOf } from "../../lib/retrieval/code/roles.ts";
import { symbolOf } from "../../lib/retrieval/code/symbols.ts";

// Each name that starts with "yes" (in any case) is defined, and no other is.
const SAMPLES = {
  "a.ts": `import { no1 } from "./x";
export default async function yes1(a) {
  const no2 = no3(a);
  if (no4) {
    describe("no5", function () {
}
export const yes2: Table = {};
export abstract class Yes3<T> extends No6 {
  private async yes4<U>(a: string, b = "x"): Promise<U> {
  get yes5() {
  yes6(
    a: string,
  ): void {
  yes7 = async (event) => {
type Yes8 = string;
Thing.prototype.yes9 = function () {`,
  "a.py":
    `YES1 = 3\nclass Yes2(No1):\n    async def yes3(self):\n        no2 = no3(1)\nyes4: int = 1`,
  "a.go": `type Yes1 struct {\nfunc (r *No1) Yes2(a int) {\n\tno2 := No3()\nconst (\n\tYes3 = iota`,
  "a.rs": `pub(crate) async fn yes1() {\n    let no1 = no2();\nimpl No3 for No4 {\nmod no5;
pub struct Yes2;\nconst YES3: u8 = 1;\nmacro_rules! yes4 {`,
  "a.c": `#define YES1 4\nint no1(int a);\nstatic const char*\nyes2(int (*no2)(void),\n     int b) {
  while (no3(a)) {\n  NO_EACH(a, b) {\n  return no4(a);\n}\ntypedef struct {\n} yes3;\nstruct no5;`,
  "a.cc": `class EXPORT Yes1 : public No1 {\nStatus Table::Yes2(const Key& key) const {`,
  "A.java": `public final class Yes1 {\n  private static final int YES2 = 1;
  public <T> List<T> yes3(Class<T> type) throws No1 {\n    final int no2 = no3(1);
    return new No4(a);\n  void yes4(int a);`,
  "A.cs":
    `    public sealed record Yes1\n        public string Yes2 { get; }\n        void Yes3()\n        {`,
  "a.rb": `module No1::Yes1\n  YES2 = 1\n  def self.yes3(a)\n    no2 = 1\n  def yes4?`,
  "a.php": `final class Yes1\n    public static function yes2($no1)`,
  "a.kt": `data class Yes1(val no1: Int)\nsuspend fun <T> No2.yes2() {\n    val no3 = 1`,
  "a.swift": `public protocol Yes1 {\n    mutating func yes2() {`,
  "a.ex": `defmodule App.Yes1 do\n  defp yes2(a) do`,
  "a.lua": `local function yes1()\nfunction M.yes2()`,
  "a.sh": `yes1() {\n  no1 "$1"\nfunction yes2 {`,
  "a.sql": `CREATE TABLE IF NOT EXISTS app.yes1 (\nSELECT * FROM no1`,
  "a.md": `class No1:\nfunction no2() {`,
};

Deno.test("definitions are told from uses, in each language", () => {
  for (const [path, text] of Object.entries(SAMPLES)) {
    const found = definitionsIn(text, path).map(({ name }) => name);
    assert.deepEqual(found, text.match(/\byes\d\??/gi) ?? [], path);
  }
});

Deno.test("a path gives its file's role", () => {
  const roles = {
    source: "src/app.ts latest.py contest.go src/main/java/com/example/App.java lib/history.js",
    test: "a_test.go tests/util.py a.spec.ts src/AppTest.java test_a.py App.Tests/A.cs spec/a.rb",
    doc: "README.md docs/guide.rst spec/protocol.md notes.pdf LICENSE",
    example: "examples/a.js docs/conf.py",
    changelog: "CHANGELOG.md HISTORY.rst changelog/12.bugfix.rst",
    config: "pyproject.toml .github/workflows/ci.yml Makefile package.json",
    data: "locales/de.json pkg/testdata/a.go",
    declaration: "index.d.ts",
    vendored: "third_party/zlib/inflate.c",
    generated: "api.pb.go app.min.js Cargo.lock",
  };
  for (const [role, paths] of Object.entries(roles)) {
    for (const path of paths.split(" ")) assert.equal(roleOf(path), role, path);
  }
});

Deno.test("a query is a symbol only when it asks for nothing else", () => {
  const symbols = {
    "parse": "parse",
    "Parser.parse()": "parse",
    "net::Socket": "Socket",
    "where is parse_args defined?": "parse_args",
    "class Session": "Session",
    "what is `run`?": "run",
    "how do I install?": undefined,
    "config.json": undefined,
    "parse_args drops flags": undefined,
  };
  for (const [query, name] of Object.entries(symbols)) assert.equal(symbolOf(query), name, query);
});
