import assert from "node:assert/strict";
import { withLineEndsOf } from "../../lib/tools/files/line_ends.ts";
import { unifiedDiff } from "../../lib/tools/files/unified_diff.ts";
import { binding } from "../support/agents.ts";
import { snapshot } from "../support/project.ts";
import { random } from "../support/random.ts";
import { acting, APPROVED } from "./support.ts";

const patch = (path, old_text, new_text) => ["workspace.patch", { path, old_text, new_text }];
const write = (path, content = "new\n") => ["workspace.write", { path, content }];
const bytes = (text, encoding) => new Uint8Array(Buffer.from(text, encoding));

Deno.test("edits keep the mode, the BOM, the encoding and each line's end", async () => {
  const forms = {
    "crlf.txt": (word) => bytes(`\ufeffé\r\n${word}\r\nz`, "utf8"),
    "mixed.txt": (word) => bytes(`é\n${word}\r\nz\r\ny\r`, "latin1"),
    "le.txt": (word) => bytes(`\ufeffé\r\n${word}\r\nz`, "utf16le"),
    "be.txt": (word) => new Uint8Array(Buffer.from(`\ufeffé\n${word}\nz`, "utf16le").swap16()),
    "latin.txt": (word) => bytes(`é\n${word}\nz`, "latin1"),
  };
  const names = Object.keys(forms);
  const whole = (name) => name === "mixed.txt" ? "é\n$&\nz\ny\n" : "é\n$&\nz";
  const files = names.flatMap((name) =>
    ["p", "w"].map((to) => [`${to}/${name}`, forms[name]("b")])
  );
  using p = acting([
    ...names.map((name) => patch(`p/${name}`, "é\nb\nz", "é\n$&\nz")),
    ...names.map((name) => write(`w/${name}`, whole(name))),
    write("deep/new/file.txt", "a\r\nb\n"),
  ], { config: { workspace: { encoding: "latin1" } }, files: Object.fromEntries(files) });
  for (const [path] of files) Deno.chmodSync(p.path(path), 0o775);
  await p.go(APPROVED);
  for (const [path] of files) {
    assert.deepEqual(Deno.readFileSync(p.path(path)), forms[path.slice(2)]("$&"), path);
    assert.equal(Deno.statSync(p.path(path)).mode & 0o777, 0o775);
  }
  assert.equal(p.read("deep/new/file.txt"), "a\r\nb\n");
});

Deno.test("lines that an edit leaves keep their ends, however those are mixed", () => {
  const { int, pick } = random(7);
  for (let round = 0; round < 500; round++) {
    const lines = Array.from({ length: 2 + int(9) }, (_, at) => at + pick(["\n", "\r\n", "\r"]));
    const kept = lines.filter(() => int(4));
    const edited = kept.map((line) => `${int(3) ? "" : "new\n"}${parseInt(line)}\n`).join("");
    const saved = withLineEndsOf(lines.join(""), edited, "\r\n");
    assert.equal(saved.replace(/\r\n?/g, "\n"), edited);
    assert.equal(saved.replace(/new(\r\n?|\n)/g, ""), kept.join(""));
  }
});

Deno.test("an edit that cannot work says why, asks nobody and changes nothing", async () => {
  const cases = [
    [patch("a.txt", "nowhere", "x"), /does not occur/],
    [patch("a.txt", "aa", "x"), /more than once/],
    [patch("missing.txt", "a", "x"), /does not exist/],
    [patch("latin.txt", "caf", "日本"), /line 1 has bytes that are not UTF-8.*mix.*`encoding`/],
    [write("latin.txt", "th\ufffd caf"), /would take their place/],
    [patch("frozen.txt", "a", "b"), /read-only/],
    [write("frozen.txt"), /read-only/],
    [patch("lf.txt", "a\r\n", "a\n"), /with these line ends/],
    [write(".ctx-edit.tmp"), /own data/],
    [write("image.png"), /binary/],
    [write("docs"), /not a regular file/],
    [write("new/"), /folder/],
    [write("a.txt/b/c"), /a\.txt is a file, not a folder/],
    [write("../outside.txt"), /outside/],
    [write("out/file.txt"), /outside/],
    [write("dangling"), /outside/],
    [write(".git/hooks/pre-commit"), /\.git/],
    [write(".env"), /credentials/],
    ...[
      ".ctx/agents/new.toml",
      ".CTX/x",
      "alias/config.toml",
      "lua/sync.lua",
      "turns.json",
      "server.js",
      "global/agents/new.toml",
      "memory/harness_state.json",
      ".rlm-mcp/harness/harness_state.json",
      "shared/tool.toml",
      "check.sh",
    ].map((path) => [write(path), /its own config/]),
    [["check", {}], /denied/],
  ];
  using p = acting(cases.map(([made]) => made), {
    config: {
      connectors: { script: { sync: { path: "lua/sync.lua" } } },
      models: { other: { provider: "fake", script: "turns.json" } },
      mcp_servers: { docs: { command: "node", args: ["server.js"] } },
    },
    files: {
      "a.txt": "aaa",
      "latin.txt": bytes("café", "latin1"),
      "frozen.txt": "a",
      "lf.txt": "a\n",
      "image.png": new Uint8Array([1, 0, 2]),
      "docs/a.md": "",
      "server.js": "",
      "turns.json": "[]",
      "check.sh": "true",
      "shared/tool.toml": '[tool]\nname = "s"\nimplementation = "builtin.workspace.read"',
      ...binding("check", "builtin.command", { config: { argv: ["sh", "-e", "check.sh"] } }),
    },
  });
  Deno.chmodSync(p.path("frozen.txt"), 0o444);
  Deno.symlinkSync(p.env.HOME, p.path("out"));
  Deno.symlinkSync(`${p.base}/nothing`, p.path("dangling"));
  Deno.symlinkSync(".ctx", p.path("alias"));
  Deno.symlinkSync("../../shared/tool.toml", p.path(".ctx/tools/linked.toml"));
  Object.assign(p.env, { CTX_CONFIG_DIR: p.path("global"), CONTINUAL_HARNESS_DIR: "memory" });
  const before = snapshot(p.root);
  const calls = await p.calls(["--approve", "workspace_write", "--approvals", "deny"]);
  for (const [at, [made, expected]] of cases.entries()) {
    assert.match(calls[at].output, expected, JSON.stringify(made));
    if (made[0] !== "check") assert.equal(calls[at].approval, null);
  }
  assert.deepEqual(snapshot(p.root), before);
});

Deno.test("[restrictions] paths takes a file, a new folder and a glob", async () => {
  const paths = ["notes.md", "gen/deep/a.txt", "src/a.ts", "src/a.js", "other.md"];
  using p = acting(paths.map((path) => ["save", { path, content: "x" }]), {
    files: binding("save", "builtin.workspace.write", {
      restrictions: { paths: ["notes.md", "gen/deep", "src/*.ts"] },
    }),
  });
  await p.go(APPROVED);
  assert.deepEqual(paths.filter(p.exists), paths.slice(0, 3));
});

Deno.test("an approval shows the diff, and is asked again if the file changed since", async () => {
  using p = acting([write("a.txt", "one\n2\n")], { files: { "a.txt": "one\ntwo\n" } });
  const run = await p.go([], { code: 3 });
  const diffs = async () =>
    (await p.inspect(run)).events.filter((event) => event.diff).map((event) => event.diff);
  assert.deepEqual(await diffs(), ["--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"]);
  await p.ok(["agent", "approve", run.id]);
  p.write({ "a.txt": "mine\n" });
  await p.resume(run, [], { code: 3 });
  assert.match((await diffs())[1], /^-mine$/m);
  assert.equal(p.read("a.txt"), "mine\n");
});

Deno.test("a file keeps a secret that the model sees only as a mark", async () => {
  const secret = "first-line-of-it\nsecond-line-of-it";
  using p = acting([
    write("app.ini", "key=[redacted:TOKEN]\nport=2\n"),
    write("app.ini", "port=2\n"),
    write("copy.ini", "key=[redacted:TOKEN]\n"),
    patch("app.ini", "key=[redacted:TOKEN]", "k=[redacted:TOKEN]"),
    patch("app.ini", "key=f", "key=f "),
    patch("app.ini", "port=1", "port=2"),
    write("doc.md", "It shows as [redacted:NAME]."),
  ], {
    config: { server: { token_env: "TOKEN" } },
    files: { "app.ini": `key=${secret}\nport=1\n` },
  });
  p.env.TOKEN = secret;
  const seen = await p.inspect(await p.go(APPROVED));
  assert.deepEqual(
    seen.tool_invocations.map(({ status }) => status),
    ["error", "error", "error", "error", "error", "ok", "ok"],
  );
  assert.equal(p.read("app.ini"), `key=${secret}\nport=2\n`);
  assert.doesNotMatch(JSON.stringify(seen), /line-of-it/);
});

Deno.test("the diff of two large, unrelated texts is bounded and says that it is cut", () => {
  const text = (word) => Array.from({ length: 60_000 }, (_, at) => `${word} ${at}\n`).join("");
  const diff = unifiedDiff({ from: "a", to: "b", before: text("old"), after: text("new") });
  assert.ok(diff.length < 270_000);
  assert.match(diff, /^\+new 0$[^]*\[cut: the diff has \d+ more lines/m);
});

Deno.test("a file that root edits keeps its owner", { ignore: Deno.uid() !== 0 }, async () => {
  using p = acting([patch("a.txt", "a", "b")], { files: { "a.txt": "a" } });
  Deno.chownSync(p.path("a.txt"), 1234, 5678);
  await p.go(["--approve", "workspace_write"]);
  const { uid, gid } = Deno.statSync(p.path("a.txt"));
  assert.deepEqual([p.read("a.txt"), uid, gid], ["b", 1234, 5678]);
});
