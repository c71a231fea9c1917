// Past each limit comes a refusal, with a heap far smaller than the input.
import assert from "node:assert/strict";
import { agentProject, call } from "../support/agents.ts";
import { CTX_BIN } from "../support/project.ts";

function capped(agent = {}, options) {
  const p = agentProject({ a: agent }, options);
  p.env.DENO_V8_FLAGS = "--max-old-space-size=64";
  /** A sparse file of 64 GB, which nothing could read whole. */
  const huge = (path, start = "text ".repeat(4000)) => {
    p.write({ [path]: start });
    Deno.truncateSync(p.path(path), 64e9);
  };
  return Object.assign(p, { huge });
}

Deno.test("a resource file over 1 MiB, or nested past 64 levels, is refused", async () => {
  using p = capped({ output: { schema: "deep.json" } }, {
    files: {
      "deep.json": "[".repeat(400_000) + "]".repeat(400_000),
      ".ctx/tools/deep.toml": `a = ${"[".repeat(400_000)}${"]".repeat(400_000)}`,
      ".ctx/tools/dotted.toml": `${"a.".repeat(20_000)}a = 1`,
    },
  });
  p.huge(".ctx/agents/huge.toml");
  const { problems } = await p.json(["agent", "validate"], { code: 2 });
  assert.equal(problems.length, 4);
  [/deeper than 64/, /limit is 1 MiB/, /nest/, /deeper than 64/].forEach((cause, i) =>
    assert.match(problems[i].message, cause)
  );
});

Deno.test("endless input is refused at 1 MiB", async () => {
  using p = capped();
  const { stderr } = await p.ok(["-c", 'yes 2>/dev/null | "$0" agent run a -', CTX_BIN], {
    bin: "sh",
    code: 2,
  });
  assert.match(stderr, /limit of 1 MiB/);
});

Deno.test("a huge file is neither indexed nor read, and is named", async () => {
  using p = capped({
    tools: ["workspace.read"],
    turns: [call("workspace.read", { path: "huge.md" }), "done"],
  }, {
    config: { connectors: { filesystem: { all: {} } } },
  });
  p.huge("huge.md");
  assert.match(JSON.stringify(await p.json(["sync"])), /huge\.md/);
  assert.match((await p.calls())[0].output, /huge\.md is 64000000000 bytes; the limit is/);
});

Deno.test("a huge harness file or exported run is refused", async () => {
  using p = capped();
  p.huge(".rlm-mcp/harness/harness_state.json");
  p.huge("run.json");
  for (const args of [["harness", "get"], ["agent", "import", "run.json"]]) {
    const { code, stderr } = await p.run(args);
    assert.ok(code === 1 || code === 2);
    assert.match(stderr, /MiB[^]*hint: /);
  }
});

Deno.test("a program that prints for ever is cut at the bound", async () => {
  const endless = call("process.exec", { argv: ["yes"], timeout_seconds: 1 });
  using p = capped({
    tools: ["process.exec"],
    permissions: { mode: "full" },
    turns: [endless, "done"],
  });
  const [{ output }] = await p.calls(["--approve", "process.exec"]);
  assert.ok(output.length <= 65_536);
  assert.match(output, /y\\ny\\n[^]*\[cut/);
});

Deno.test("a huge AGENTS.md, attachment or line of a chat is refused", async () => {
  using p = capped();
  p.huge("AGENTS.md");
  const refused = async (command) =>
    assert.match(
      (await p.ok(["-c", command, CTX_BIN], { bin: "sh", code: 2 })).stderr,
      /limit[^]*hint: /,
    );
  await refused('"$0" agent run a go --attach AGENTS.md');
  await refused('tr -c x x </dev/zero 2>/dev/null | "$0" agent chat a');
  p.write({
    ".ctx/agents/a.toml": `${p.read(".ctx/agents/a.toml")}\nproject = true\nskills = true\n`,
  });
  await refused('"$0" agent run a go');

  p.write({ "AGENTS.md": "" });
  for (let n = 0; n < 2000; n++) Deno.mkdirSync(p.path(`.agents/skills/${n}`), { recursive: true });
  assert.match(
    (await p.ok(["agent", "run", "a", "go"])).stderr,
    /skills from .*999 on are left out/,
  );
});
