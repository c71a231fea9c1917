// What git ignores, and what holds credentials, reaches the model through no tool.
import assert from "node:assert/strict";
import { agentFiles, binding, call, together, wholeLine } from "../support/agents.ts";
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
