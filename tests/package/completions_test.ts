import assert from "node:assert/strict";
import { candidates } from "../../lib/cli/completions/candidates.ts";
import { COMMANDS } from "../../lib/cli/tree.ts";
import { project } from "../support/project.ts";
import { checkCompletions } from "./shell.ts";

async function offered(line) {
  const found = await candidates(COMMANDS, line.split(" "), (kind) => [[`a-${kind}`, ""]]);
  return Array.isArray(found) ? found.map(([value]) => value) : found;
}

Deno.test("every command, flag and choice can be completed", async () => {
  for (const { name, flags = {} } of COMMANDS.filter(({ deprecated }) => !deprecated)) {
    assert.ok((await offered(name)).includes(name.split(" ").at(-1)), name);
    for (const [flag, { choices }] of Object.entries(flags)) {
      assert.ok((await offered(`${name} --`)).includes(`--${flag}`), `${name} --${flag}`);
      if (choices) assert.deepEqual(await offered(`${name} --${flag} `), choices);
    }
  }
});

Deno.test("a word is completed by its place", async () => {
  for (
    const [line, expected] of Object.entries({
      "--json agent -c file run ": ["a-agent"],
      "agent run --model m ": ["a-agent"],
      "agent run --model ": ["a-model"],
      "agent run name ": [],
      "agent new ": [],
      "agent run -- --": [],
      "agent run --events --ev": [],
      "agent run --approve x --approve": ["--approve"],
      "tool bindings show ": ["a-binding"],
      "sync ": ["all", "a-source"],
      "schema ": ["config", "agent", "tool"],
      "help sy": ["sync"],
      "tool test ": ":files",
      "export -o ": ":files",
    })
  ) assert.deepEqual(await offered(line), expected, line);
});

Deno.test("completing offers only sound names, and never fails", async () => {
  const agent = (name) => `[agent]\nname = "${name}"\n[prompt]\nsystem = "x"`;
  using p = project({
    "other/config.toml": "not toml",
    "other/agents/a.toml": agent("good"),
    "other/agents/b.toml": agent("$(bad)"),
  });
  const answer = async (...words) => (await p.ok(["completions", "bash", "--", ...words])).stdout;
  assert.equal(await answer("-c", "other/config.toml", "agent", "run", ""), "good\t\n");
  assert.equal(await answer("agent", "run", ""), "");
  assert.equal(await answer("nonsense", ""), "");
  assert.match((await p.ok(["completions", "bsh"], { code: 2 })).stderr, /did you mean "bash"/);
});

// tests/servers has zsh and fish.
Deno.test("Tab works in bash", () =>
  checkCompletions("bash --norc", `eval "$(ctx completions bash)"; PS1=READY'>'`));
