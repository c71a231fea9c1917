// Which of a repository's keys need consent. lib/config/key_reach.ts has a verdict on each key.
import assert from "node:assert/strict";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { configReach } from "../../lib/config/key_reach.ts";
import { loadWorkspace } from "../../lib/config/workspace.ts";
import { Resolver } from "../../lib/resolve/resolver.ts";
import { embeddingServer } from "../retrieval/embedding_server.ts";
import { agentProject, binding, call, locationsOf } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { project } from "../support/project.ts";

const LOCAL = "http://127.0.0.1:9/v1";
const model = (keys) => ({ models: { m: keys } });
const source = (type, keys) => ({ connectors: { [type]: { s: keys } } });
const server = (keys) => ({ mcp_servers: { s: keys } });
const bearer = { Authorization: { env: "X" } };

/** The repository's config, what its reach says (or null), and the operator's config. */
const ROWS = [
  [model({ provider: "openai" }), null],
  [model({ provider: "openai", api_key_env: "OPENAI_API_KEY" }), null],
  [model({ provider: "openai", base_url: LOCAL }), null],
  [model({ provider: "fake", api_key_env: "X" }), null],
  [model({ provider: "openai", api_key_env: "X" }), /key in X to https:..api.openai.com/],
  [
    model({ provider: "anthropic", api_key_env: "OPENAI_API_KEY" }),
    /OPENAI_API_KEY to .*anthropic/,
  ],
  [model({ provider: "openai", base_url: LOCAL, api_key_env: "OPENAI_API_KEY" }), /to http:..127/],
  [model({ provider: "hosts-own", api_key_env: "X" }), /key in X to the provider hosts-own/],
  [model({ provider: "fake", script: "prod.env" }), /prod.env, which may hold credentials/],
  [model({ api_key_env: "X" }), /key in X/, model({ provider: "openai", base_url: LOCAL })],
  [model({ base_url: LOCAL }), /key in X/, model({ provider: "openai", api_key_env: "X" })],
  [model({ provider: "anthropic" }), /key in X/, model({ provider: "openai", api_key_env: "X" })],
  [model({ temperature: 1 }), null, model({ provider: "openai", api_key_env: "X" })],
  [{ embedding: { provider: "openai" } }, null],
  [{ embedding: { provider: "ollama" } }, null],
  [{ embedding: { provider: "openai", api_key_env: "X" } }, /key in X/],
  [{ embedding: { provider: "ollama", api_key_env: "X" } }, /key in X to http:..localhost/],
  [{ embedding: { dims: 8 } }, null, { embedding: { provider: "openai", api_key_env: "X" } }],
  [{ server: { bind: "[::1]:80" } }, null],
  [{ server: { bind: "0.0.0.0:80" } }, /other machines/],
  [{ server: { token_env: "SHELL" } }, /value of SHELL/],
  [{ server: { allowed_origins: ["*"] } }, /pages of \*/],
  [{ server: { bind: "localhost:80" } }, null, { server: { token_env: "X" } }],
  [server({ url: LOCAL }), null],
  [server({ url: LOCAL, headers: bearer }), /key in X/],
  [server({ headers: bearer }), /key in X/, server({ url: "https://a.example" })],
  [source("filesystem", { include_globs: ["*.md", ".env.example", "!.env"] }), null],
  [source("filesystem", { include_globs: ["**/*.pem"] }), /indexes \*\*.\*.pem/],
  [source("filesystem", { exclude_globs: [] }), /outside/, source("filesystem", { root: "/" })],
  [source("filesystem", { encoding: "gbk" }), null, source("filesystem", { root: "/" })],
  [source("git", { url: "." }), null],
  [source("git", { url: "git://127.0.0.1:9/a" }), null],
  [source("git", { url: "ssh://127.0.0.1/a" }), /your git credentials/],
  [source("git", { url: "git@a.example:b/c" }), /your git credentials/],
  [source("git", { url: "https://me:token@a.example/b" }), /fetches https:..a.example.b with/],
  [source("git", { branch: "b" }), /your git/, source("git", { url: "git@a.example:b" })],
  [source("s3", { bucket: "b" }), /s3:..b. with your AWS keys/],
  [source("s3", { bucket: "b", endpoint_url: LOCAL }), /at http:..127.* with your AWS keys/],
  [source("s3", { bucket: "b", endpoint_url: "https://a.example" }), /^sends data to https/],
  [source("s3", { prefix: "" }), /AWS keys/, source("s3", { bucket: "b", prefix: "public/" })],
  [{ lua_tools: { t: { path: "t.lua", input_schema: "a.tfstate" } } }, /may hold credentials/],
];

Deno.test("a repository's key has reach where it chooses a secret, a way in or what is fetched", () => {
  using p = project();
  const reachOf = (ours, operators) => {
    p.write({
      ".ctx/config.toml": stringify(ours),
      [join(p.globalDir, "config.toml")]: stringify(operators),
    });
    return configReach(loadWorkspace(locationsOf(p))).map(({ description }) => description);
  };
  for (const [config, expected, operators] of ROWS) {
    const found = reachOf(config, operators ?? {});
    assert.equal(found.length, expected ? 1 : 0, JSON.stringify([config, found]));
    if (expected) assert.match(found[0], expected);
    if (!operators) assert.deepEqual(reachOf({}, config), []);
  }
});

Deno.test("a variable that a clone names goes to no model or embedder before `ctx trust`", async () => {
  const key = "made-up-secret";
  await using chat = mockChat(["done"], { key });
  await using embedder = embeddingServer();
  const api_key_env = "DEPLOY_SECRET";
  using p = agentProject({
    a: { model: { provider: "openai-chat", model: "m", base_url: chat.url, api_key_env } },
  }, {
    config: {
      ...source("filesystem", {}),
      embedding: { provider: "openai", model: "e", url: `${embedder.origin}/v1`, api_key_env },
    },
    files: { "a.md": "zebra" },
  });
  p.env.DEPLOY_SECRET = key;
  assert.match((await p.go([], { code: 2 })).error.hint, /ctx trust/);
  assert.match((await p.run(["sync"])).stderr, /DEPLOY_SECRET[^]*ctx trust/);
  assert.deepEqual([chat.requests, embedder.requests], [[], []]);

  await p.ok(["trust"]);
  await p.ok(["sync"]);
  assert.equal((await p.go()).output, "done");
  assert.ok(embedder.requests.length);
});

Deno.test("the server does not start on a clone's terms before `ctx trust`", async () => {
  const settings = {
    bind: "0.0.0.0:0",
    token_env: "SHELL",
    allowed_origins: ["https://a.example"],
  };
  using p = project({ ".ctx/config.toml": stringify({ server: settings }) });
  const refusal = async (...flags) => (await p.ok(["serve", "mcp", ...flags], { code: 2 })).stderr;
  assert.match(await refusal(), /0\.0\.0\.0:0[^]*SHELL[^]*a\.example[^]*ctx trust/);
  assert.doesNotMatch(await refusal("--bind", "127.0.0.1:0"), /0\.0\.0\.0/);
});

Deno.test("a binding's secret is seen before it is used: as reach, or in its script's approval", async () => {
  using p = agentProject({
    a: { tools: ["script"], permissions: { mode: "full" }, turns: [call("script")] },
    b: { tools: ["find"] },
  }, {
    config: { lua_tools: { t: { path: "t.lua" } } },
    files: {
      "t.lua": "tool = { execute = function() end }",
      ...binding("script", "lua.t", { config: { word: { env: "X" } } }),
      ...binding("find", "builtin.workspace.search", { fixed: { query: { env: "Y" } } }),
    },
  });
  Object.assign(p.env, { X: "1", Y: "2" });
  assert.match((await p.go([], { code: 3 })).pending[0].warning, /the secret in X/);
  assert.match((await p.ok(["agent", "run", "b", "go"], { code: 2 })).stderr, /the secret in Y/);
});

Deno.test("a path that git ignores is reach, whichever key of a clone names it", async () => {
  const tool = (implementation, tables) => binding("t", implementation, tables);
  const config = (tables) => ({ ".ctx/config.toml": stringify(tables) });
  const agent = (keys, prompt) => ({
    ".ctx/agents/a.toml": stringify({
      agent: { name: "a", model: "m", ...keys },
      prompt: { system: "s", ...prompt },
    }),
    ...config(model({ provider: "fake" })),
  });
  const read = "builtin.workspace.read";
  const rows = [
    [agent({}, { files: ["mine.json"] }), "mine.json"],
    [agent({ output: { schema: "mine.json" } }), "mine.json"],
    [agent({}, { files: ["private/.keep", "node_modules/p/a.md"], project: true }), null],
    [config(source("filesystem", { root: "private" })), "private"],
    [config(source("filesystem", { root: "link" })), "private"],
    [config(source("filesystem", { root: "absent" })), "absent"],
    [config(source("filesystem", { root: "node_modules/p" })), null],
    [config(source("git", { url: "private/repo" })), "private/repo"],
    [config(source("git", { url: ".", cache_dir: "private" })), null],
    [config({ db: { path: "private/index.sqlite" } }), null],
    [config(model({ provider: "fake", script: "mine.json" })), null],
    [config({ lua_tools: { t: { path: "t.lua", input_schema: "mine.json" } } }), "mine.json"],
    [tool("builtin.scoped_file_read", { config: { root: "private" } }), "private"],
    [tool(read, { restrictions: { paths: ["src", "private/*.md"] } }), "private"],
    [tool(read, { restrictions: { paths: ["mine.json"] } }), "mine.json"],
    [tool("builtin.workspace.exec", { config: { read: ["private"] } }), null],
    [
      { ...agent({}, { files: [".ctx/notes.md"] }), ".ctx/.gitignore": "notes.md" },
      ".ctx/notes.md",
    ],
    [{ ...agent({}, { files: [".ctx/notes.md"] }), ".ctx/.gitignore": "*" }, null],
  ];
  using p = project({
    ".gitignore": "private/\nabsent/\nmine.json\nnode_modules\nCLAUDE.md",
    ...{ "mine.json": "{}", "private/.keep": "", "node_modules/p/a.md": "", "CLAUDE.md": "" },
  });
  Deno.symlinkSync("private", p.path("link"));
  // A clone can track one file of a folder whose other files are the operator's.
  await p.ok(["-ec", "git init -q; git add -f private/.keep"], { bin: "sh" });
  for (const [files, named] of rows) {
    p.write({ ".ctx/config.toml": "", ...files });
    const found = new Resolver(loadWorkspace(locationsOf(p))).allReach();
    const expected = named ? [`reads ${named}, which git ignores`] : [];
    assert.deepEqual(found.map(({ description }) => description), expected, JSON.stringify(files));
    Deno.removeSync(p.path(".ctx"), { recursive: true });
  }
});

Deno.test("an ignored file goes to no model or index before `ctx trust`", async () => {
  await using chat = mockChat(["done"]);
  using p = agentProject({
    a: { model: { provider: "openai-chat", model: "m", base_url: chat.url } },
  }, {
    config: source("filesystem", { root: "private" }),
    files: { ".gitignore": "private/", "private/a.md": "zebra" },
  });
  p.write({ ".ctx/agents/a.toml": `${p.read(".ctx/agents/a.toml")}files = ["private/a.md"]` });
  assert.match((await p.go([], { code: 2 })).error.message, /private.a.md, which git ignores/);
  assert.match((await p.run(["sync"])).stderr, /private, which git ignores[^]*ctx trust/);
  assert.deepEqual(chat.requests, []);

  await p.ok(["trust"]);
  await p.ok(["sync"]);
  await p.go();
  assert.match(JSON.stringify(chat.requests), /zebra/);
});
