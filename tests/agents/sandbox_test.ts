import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { SandboxWorker } from "../../lib/sandbox/worker.ts";
import { agentProject, binding, call, together } from "../support/agents.ts";
import { ROOT } from "../support/project.ts";

const FILES = {
  ...binding("docs", "builtin.scoped_file_read", { config: { root: "docs" } }),
  "docs/guide.md": "one\ntwo\nthree\n",
  "docs/.env.local": "PRIVATE",
  "docs/server.pem": "PRIVATE",
  "notes.txt": "PRIVATE to docs",
  ".git/config": "PRIVATE",
  ".ctx/data/ctx.sqlite-wal": "PRIVATE",
};

/** The results of `calls`, all made in one turn by an agent with the tools that they name. */
async function results(calls, files = {}, setUp = () => {}) {
  const turn = together(...calls);
  const tools = [...new Set(turn.tool_calls.map(({ name }) => name))];
  using p = agentProject({ a: { tools, turns: [turn, "done"] } }, {
    files: { ...FILES, ...files },
  });
  await setUp(p);
  return await p.calls();
}

Deno.test("inside a Worker with a plan's grants, Deno refuses all but the granted read", async () => {
  using p = agentProject({ a: { tools: ["docs"] } }, { files: FILES });
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { grants } = await p.json(["tool", "bindings", "show", "docs"]);
  const { signal } = new AbortController();
  const probe = new SandboxWorker(new URL("./sandbox_probe.js", import.meta.url), grants.worker);
  assert.equal(await probe.call("read", p.path("docs/guide.md"), signal), "one\ntwo\nthree\n");
  for (
    const [attempt, target] of [
      ["write", p.path("docs/new.md")],
      ["spawn", Deno.execPath()],
      ["connect", listener.addr.port],
      ["read", p.path("notes.txt")],
      ["env", "PATH"],
    ]
  ) assert.equal(await probe.call(attempt, target, signal), "NotCapable", attempt);
  probe.close();

  // The shipped Worker, told that its root is the whole workspace, is still held to docs/.
  const shipped = new SandboxWorker(
    pathToFileURL(join(ROOT, "dist/lib/builtin.worker.js")),
    grants.worker,
  );
  const fence = {
    root: p.root,
    allowed: [{ base: p.root }],
    indexPath: "none",
    hidden: [],
    readOnly: [],
  };
  const read = (path) => shipped.call("readFile", { fence, args: { path }, maxBytes: 999 }, signal);
  assert.match((await read("docs/guide.md")).text, /^one/);
  await assert.rejects(read("notes.txt"), /outside what the sandbox may read/);
  shipped.close();
});

Deno.test("`..`, absolute paths, symlinks, .git, credentials and ctx's data are refused", async () => {
  const scoped = [
    "../notes.txt",
    "sub/../../notes.txt",
    "file-link",
    "folder-link/notes.txt",
    "dangling",
    "loop",
    "env-link",
    ".env.local",
    "server.pem",
    "a\0b",
    ROOT,
  ];
  const whole = [
    "../home",
    ".git/config",
    ".GIT/config",
    "docs/../.git/config",
    "git-link/config",
    ".ctx/data/ctx.sqlite-wal",
    "docs/.env.local",
  ];
  const refused = await results(
    [
      ...scoped.map((path) => call("docs", { path })),
      ...whole.map((path) => call("workspace.read", { path })),
      call("workspace.list", { path: ".git" }),
      call("workspace.search", { query: "x", path: ".." }),
    ],
    {},
    (p) => {
      const links = {
        "file-link": "../notes.txt",
        "folder-link": "..",
        dangling: "../gone",
        loop: "loop",
        "env-link": ".env.local",
        "../git-link": ".git",
      };
      for (const [name, target] of Object.entries(links)) {
        Deno.symlinkSync(target, p.path(`docs/${name}`));
      }
    },
  );
  for (const { requested, status, output } of refused) {
    assert.equal(status, "error", requested);
    assert.match(output, /^error: cannot read /, requested);
    assert.doesNotMatch(output, /PRIVATE/);
  }
});

Deno.test("list and search show the project's files and nothing hidden", async () => {
  const outputs = (await results([
    call("workspace.list", { path: "docs" }),
    call("workspace.list", { glob: "*.txt" }),
    call("workspace.search", { query: "PRIVATE" }),
    call("workspace.search", { query: "t", path: "docs", limit: 1 }),
    call("workspace.search", { query: ".*" }),
  ], { ".gitignore": "build/\n", "build/out.txt": "PRIVATE", ".ctx/.gitignore": "*.json" })).map((
    { output },
  ) => output);
  assert.deepEqual(outputs, [
    "docs/guide.md\n",
    "notes.txt\n",
    "notes.txt:1: PRIVATE to docs",
    "docs/guide.md:2: two\n[cut: truncated; 1 more line in docs/guide.md (1); narrow the search, or go on with offset=1]",
    "[no matches; for a pattern, set regex]",
  ]);
});

Deno.test("reads give ranges and pages of text, however the file was saved", async () => {
  const outputs = (await results([
    call("workspace.read", { path: "docs/guide.md", start_line: 2, end_line: 2 }),
    call("workspace.read", { path: "wide.txt" }),
    call("docs", { path: "é.md", offset: 1, max_bytes: 3 }),
    call("docs", { path: "inside" }),
    call("workspace.read", { path: "blob" }),
    call("workspace.read", { path: "pipe" }),
    call("workspace.read", { path: "docs/guide.md", start_line: 9 }),
  ], {
    "wide.txt": new Uint8Array([0xff, 0xfe, 0xe9, 0, 13, 0, 10, 0]),
    "docs/é.md": "aééb",
    "blob": new Uint8Array([1, 0, 2]),
  }, async (p) => {
    Deno.symlinkSync("guide.md", p.path("docs/inside"));
    await p.ok(["pipe"], { bin: "mkfifo" });
  })).map(({ output }) => output);
  assert.deepEqual(outputs.slice(0, 4), [
    "2\ttwo\n[lines 2-2 of 3]",
    "1\té\n[lines 1-1 of 1]",
    "é\n[cut: 3 more bytes; go on with offset=3]",
    "one\ntwo\nthree\n",
  ]);
  assert.match(outputs[4], /binary/);
  assert.match(outputs[5], /not a regular file/);
  assert.match(outputs[6], /has 3/);
});

Deno.test("a paths restriction narrows the root, by folder or by glob", async () => {
  const narrow = binding("narrow", "builtin.scoped_file_read", {
    config: { root: "docs" },
    restrictions: { paths: ["docs/public", "*.md"] },
  });
  const paths = ["public/a.txt", "guide.md", "inner/b.md", "public-not/c.txt"];
  const files = Object.fromEntries(paths.map((path) => [`docs/${path}`, "text"]));
  const found = await results(paths.map((path) => call("narrow", { path })), {
    ...narrow,
    ...files,
  });
  assert.deepEqual(found.map(({ status }) => status), ["ok", "ok", "error", "error"]);
});

Deno.test("a source restriction covers search, and get with an id from another source", async () => {
  const restricted = { restrictions: { sources: ["filesystem:open"] } };
  using p = agentProject({ a: { tools: ["find", "open", "search", "get"] } }, {
    config: { connectors: { filesystem: { open: { root: "open" }, closed: { root: "closed" } } } },
    files: {
      ...binding("find", "builtin.retrieval.search", restricted),
      ...binding("open", "builtin.retrieval.get", restricted),
      "open/a.md": "walrus in public",
      "closed/b.md": "walrus in PRIVATE",
    },
  });
  await p.ok(["sync"]);
  const [{ id }] = (await p.json(["search", "walrus", "--source", "filesystem:closed"])).results;
  const filtered = call("search", { query: "walrus", filters: { source: "filesystem:closed" } });
  p.write({
    ".ctx/a.json": JSON.stringify([
      together(
        call("find", { query: "walrus" }),
        call("open", { id }),
        call("get", { id }),
        filtered,
      ),
      "done",
    ]),
  });
  const [found, refused, direct, narrowed] = await p.calls();
  const paths = ({ output }) =>
    JSON.parse(output).results.map(({ path }) => path.split("/").at(-1));
  assert.deepEqual([paths(found), paths(narrowed)], [["a.md"], ["b.md"]]);
  assert.match(refused.output, /^error: no document/);
  assert.equal(JSON.parse(direct.output).body, "walrus in PRIVATE");
});
