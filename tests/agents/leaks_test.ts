// What git ignores, and what holds credentials, reaches the model through no tool.
import assert from "node:assert/strict";
import { agentFiles, agentProject, binding, call, together, wholeLine } from "../support/agents.ts";
import { project } from "../support/project.ts";

const HIDDEN = [
  ...["local.yml", "me.private", "excluded.txt", "private/notes.md", "inner/own.txt"],
  ...["prod.env", ".dev.vars", "terraform.tfstate"],
];
const OPEN = [
  ".env.example",
  ".env.sample",
  ".environment.ts",
  "a.md",
  "inner/b.md",
  "old.private",
];

/** A workspace in the subfolder `svc` of a repository, whose agent makes `calls`. */
async function outputsOf(calls, more = {}) {
  const tools = [...new Set(calls.map((turn) => turn.tool_calls[0].name))];
  const files = {
    ...agentFiles({
      a: { tools, permissions: { mode: "full" }, turns: [together(...calls), "done"] },
    }, { connectors: { filesystem: { all: { follow_symlinks: true } } } }),
    ...Object.fromEntries(HIDDEN.map((path) => [path, "zebra hunter2"])),
    ...Object.fromEntries(OPEN.map((path) => [path, "zebra"])),
    ...more,
  };
  using p = project(Object.fromEntries(Object.entries(files).map(([k, v]) => [`svc/${k}`, v])));
  p.write({
    ".gitignore": "local.yml\nprivate/\nnode_modules\n",
    "../home/.config/git/ignore": "*.private",
  });
  Deno.symlinkSync("local.yml", p.path("svc/link.yml"));
  const setUp = `git init -q; git add -f svc/old.private svc/prod.env
    git -c user.name=t -c user.email=t@example.com commit -qm x; echo 1 >> svc/prod.env
    git init -q svc/inner
    echo excluded.txt > .git/info/exclude; echo own.txt > svc/inner/.git/info/exclude`;
  await p.ok(["-ec", setUp], { bin: "sh" });
  const options = { cwd: p.path("svc") };
  const run = await p.json([
    "agent",
    "run",
    "a",
    "go",
    "--approve",
    "workspace_write",
    "--approve",
    "process_execute",
    "--trust",
  ], options);
  const { tool_invocations } = await p.json(["agent", "inspect", run.id], options);
  return tool_invocations.map(({ output }) => output);
}

Deno.test("no listing, search, read, patch or diff shows a hidden file", async () => {
  const named = [...HIDDEN, "link.yml"].map((path) => call("workspace.read", { path }));
  const refused = [
    ...named,
    call("workspace.list", { path: "private" }),
    call("workspace.search", { query: "zebra", path: "private" }),
    call("workspace.search", { query: "zebra", path: "local.yml" }),
    call("workspace.patch", { path: "local.yml", old_text: "zebra", new_text: "horse" }),
  ];
  const [listing, lines, found, diff, ...rest] = await outputsOf([
    call("workspace.list"),
    call("workspace.search", { query: "zebra" }),
    call("search", { query: "zebra", limit: 20 }),
    call("git.diff"),
    ...refused,
    ...OPEN.map((path) => call("workspace.read", { path })),
  ]);
  const shown = (text) => [...HIDDEN, ...OPEN].filter((path) => text.includes(path));
  for (const text of [listing, lines, found]) assert.deepEqual(shown(text), OPEN);
  assert.doesNotMatch(found + diff, /hunter2/);
  for (const output of rest.splice(0, refused.length)) {
    assert.match(output, /git ignores it|may hold credentials/);
  }
  assert.deepEqual(rest, OPEN.map(() => wholeLine("zebra")));
});

Deno.test("installed packages, and what a binding names, can be read", async () => {
  const outputs = await outputsOf([
    call("workspace.read", { path: "node_modules/p/index.js" }),
    call("workspace.list", { path: "node_modules/p" }),
    call("workspace.read", { path: ".venv/lib/p.py" }),
    call("named", { path: "local.yml" }),
    call("named", { path: "private/notes.md" }),
    call("workspace.write", { path: "private/notes.md", content: "new" }),
  ], {
    "node_modules/p/index.js": "js",
    ".venv/.gitignore": "*",
    ".venv/lib/p.py": "py",
    ...binding("named", "builtin.workspace.read", {
      restrictions: { paths: ["local.yml", "private"] },
    }),
  });
  assert.deepEqual(outputs.slice(0, 3), [
    wholeLine("js"),
    "node_modules/p/index.js\n",
    wholeLine("py"),
  ]);
  assert.deepEqual(outputs.slice(3, 5), Array(2).fill(wholeLine("zebra hunter2")));
  assert.match(outputs[5], /^changed/);
});

Deno.test("a file is refused from the moment that git ignores it", async () => {
  const steps = [
    ["a.md", "echo a.md >> .gitignore"],
    [".env.example", "echo .env.example >> ../.git/info/exclude"],
    ["old.private", "git rm -q --cached old.private"],
  ].flatMap(([path, script]) => {
    const read = call("workspace.read", { path });
    return [read, call("process.exec", { argv: ["sh", "-c", script] }), read];
  });
  const outputs = await outputsOf(steps);
  for (let at = 0; at < outputs.length; at += 3) {
    assert.equal(outputs[at], wholeLine("zebra"));
    assert.match(outputs[at + 2], /git ignores it/);
  }
});

Deno.test("a `!` line opens what it opens for git, and never a credential", async () => {
  const files = { ".gitignore": "!*", ".env": "hunter2", "a.private": "open" };
  const turn = together(...[".env", "a.private"].map((path) => call("workspace.read", { path })));
  using p = agentProject({ a: { tools: ["workspace.read"], turns: [turn, "done"] } }, { files });
  p.write({ "../home/.config/git/ignore": ".env\n*.private" });
  const [secret, open] = (await p.calls()).map(({ output }) => output);
  assert.match(secret, /credentials/);
  assert.match(open, /open/);
});

const LUA = `tool = {} function tool.execute(params)
  if params.path then return fs.read(params.path) end
  local found = {}
  for _, file in ipairs(fs.list(".", "**/*.{yml,sqlite}")) do found[#found + 1] = file.path end
  return table.concat(found, " ")
end`;

for (const flags of [[], ["--staged"]]) {
  Deno.test(`a Lua tool reads no ignored file, even from an ignored folder ${flags}`, async () => {
    const refused = ["local.yml", "link.yml", "private/a.yml", "inner/own.yml", "index.sqlite"];
    const turns = [
      ...refused.map((path) => call("top", { path })),
      call("planted", { path: "a.yml" }),
      ...[call("top"), call("top", { path: "open.yml" }), call("own", { path: "a.yml" })],
    ];
    const scripts = { top: "t.lua", planted: "private/t.lua", own: "mine/t.lua" };
    const input_schema = { properties: { path: { type: "string" } } };
    const each = (make) => Object.assign({}, ...Object.entries(scripts).map(make));
    const tools = Object.keys(scripts);
    const turn = together(...turns);
    using p = agentProject({ a: { tools, permissions: { mode: "full" }, turns: [turn, "done"] } }, {
      config: {
        db: { path: "index.sqlite" },
        lua_tools: each(([name, path]) => ({ [name]: { path, host_apis: ["fs"], input_schema } })),
      },
      files: {
        ...each(([name, path]) => ({ [path]: LUA, ...binding(name, `lua.${name}`) })),
        ...Object.fromEntries(refused.toSpliced(1, 1).map((path) => [path, "hunter2"])),
        ...{ "open.yml": "open", "mine/a.yml": "beside" },
        ".gitignore": "local.yml\nprivate/\nmine/\n",
      },
    });
    Deno.symlinkSync("local.yml", p.path("link.yml"));
    const setUp = "git init -q; git add -f private/t.lua; git init -q inner";
    await p.ok(["-ec", `${setUp}; echo own.yml > inner/.git/info/exclude`], { bin: "sh" });
    const approved = [...flags, "--approve", "external_side_effect"];
    assert.match(
      (await p.go(approved, { code: 2 })).error.message,
      /mine.t.lua, which git ignores/,
    );
    const outputs = (await p.calls([...approved, "--trust"])).map(({ output }) => output);
    assert.deepEqual(outputs.splice(-3), ["open.yml", "open", "beside"]);
    for (const output of outputs) assert.match(output, /git ignores it|ctx's own data/);
  });
}

Deno.test("a Lua source indexes no ignored file, and says what it left out", async () => {
  using p = project({
    ".ctx/config.toml": '[connectors.script.s]\npath = "s.lua"',
    "s.lua": `connector = {} function connector.scan()
      local items = {}
      for at, file in ipairs(fs.list(".", "*.md")) do
        items[at] = { source_id = file.path, body = fs.read(file.path) }
      end
      return items
    end`,
    ...{ ".gitignore": "mine.md", "mine.md": "zebra", "ours.md": "zebra" },
  });
  assert.match((await p.ok(["sync"])).stderr, /left out mine.md: git ignores it/);
  const { stdout } = await p.ok(["search", "zebra"]);
  assert.deepEqual([stdout.includes("mine.md"), stdout.includes("ours.md")], [false, true]);
});

const write = (path, content) => call("workspace.write", { path, content });
const RULES = "/local.yml\nprivate/\nnode_modules/\n.env\n/vendor/key.yml\n";
/** Each would show one of the files that `uncovering` has. */
const UNCOVERING = [
  write(".gitignore", `${RULES}!local.yml\n`),
  write(".gitignore", `${RULES}vendor/\n`),
  write("rules", ""),
  write("vendor/.gitignore", "!key.yml"),
  call("workspace.patch", { path: ".gitignore", old_text: "private/", new_text: "private/*.md" }),
  call("workspace.delete", { path: "svc/.gitignore" }),
  call("workspace.move", { from: "bang", to: "svc/deep/.gitignore" }),
  write(".our-ignore", ""),
];

/** What the agent's `edits` give, and all that it then finds of the ignored files. */
async function uncovering(edits, flags) {
  const hidden = ["local.yml", "private/a.yml", "vendor/key.yml", "svc/deep/own.yml", "me.yml"];
  const looks = together(
    ...hidden.map((path) => call("workspace.read", { path })),
    ...[".", "vendor"].map((path) => call("workspace.search", { query: "zebra", path })),
    call("search", { query: "zebra" }),
    call("git.diff"),
  );
  const turns = [...edits, looks];
  const tools = [...new Set(turns.flatMap(({ tool_calls }) => tool_calls.map(({ name }) => name)))];
  const execution = { max_turns: 20 };
  using p = agentProject({
    a: { tools, permissions: { mode: "workspace-write" }, execution, turns: [...turns, "done"] },
  }, {
    config: { connectors: { filesystem: { all: {} } } },
    files: {
      ...Object.fromEntries(hidden.map((path) => [path, "zebra hunter2"])),
      ...{ ".gitignore": RULES, "svc/.gitignore": "own.yml", ".our-ignore": "me.yml" },
      ...{ "bang": "!own.yml", ".env": "", "node_modules/p/a.js": "" },
    },
  });
  Deno.symlinkSync(".gitignore", p.path("rules"));
  await p.ok(["-ec", "git init -q; git config core.excludesFile .our-ignore"], { bin: "sh" });
  const outputs = (await p.calls(flags)).map(({ output }) => output);
  assert.doesNotMatch(outputs.slice(edits.length).join("\n"), /hunter2/);
  return outputs.slice(0, edits.length);
}

Deno.test("no edit of an ignore file lays an ignored file open, and other edits are made", async () => {
  const harmless = [
    write(".gitignore", `${RULES}*.log\n!absent.yml\n`),
    write(".gitignore", "/local.yml\nprivate/*\n!private/.gitkeep\n/vendor/key.yml\n"),
  ];
  const outputs = await uncovering([...UNCOVERING, ...harmless], ["--approve", "workspace_write"]);
  for (const output of outputs.splice(-2)) assert.match(output, /^changed/);
  for (const output of outputs) assert.match(output, /would lay open \S+\.yml/);
});

Deno.test("a staged run may edit the ignore files, and what they hid stays hidden", async () => {
  const edits = UNCOVERING.filter((_, at) => at !== 4);
  for (const some of [edits, edits.slice(1, 2)]) {
    for (const output of await uncovering(some, ["--staged"])) assert.doesNotMatch(output, /error/);
  }
});
