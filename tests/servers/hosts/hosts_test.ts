// The makers' Claude Code and Codex, found on PATH, set up with the very blocks of the docs.
import assert from "node:assert/strict";
import { join } from "node:path";
import { CONTINUAL, LOCAL } from "../../harness/support.ts";
import { blocksOf, putOnPath } from "../../package/markdown.ts";
import { project, ROOT } from "../../support/project.ts";

/** Each namespace has a loopback of its own, so the port is always free. */
const MODEL_PORT = "7400";
const MODEL_URL = `http://127.0.0.1:${MODEL_PORT}`;
const NO_NETWORK = "--unshare-net --unshare-pid --die-with-parent --dev-bind / / --proc /proc";

const documented = (page, words) => blocksOf(page).find(({ text }) => text.includes(words));
const HOOKS = documented("docs/harness.md", "SessionStart").text;

const SERVER_PAGE = Deno.readTextFileSync(join(ROOT, "docs/server.md"));

const HOSTS = {
  "Claude Code": {
    env: {
      ANTHROPIC_BASE_URL: MODEL_URL,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
    },
    files: () => ({
      ".mcp.json": documented("docs/harness.md", "mcpServers").text,
    }),
    hooks: ["../home/.claude/settings.json", ".claude/settings.json"],
    addStdio: documented("docs/server.md", "claude mcp add").text,
    addHttp: `claude mcp remove ctx && ${/claude mcp add --transport[^`]+/.exec(SERVER_PAGE)}`,
    ask: (prompt) => ["claude", "-p", prompt, "--allowedTools", "mcp__ctx", "mcp__continual"],
  },
  Codex: {
    files: (p) => ({
      "../home/.codex/config.toml": `model = "mock"
model_provider = "mock"
${/mcp_optional_startup_grace_ms[^`]+/.exec(SERVER_PAGE)}
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.mock = { name = "mock", base_url = "${MODEL_URL}/v1" }
projects.${JSON.stringify(p.root)}.trust_level = "trusted"
${documented("docs/harness.md", "[mcp_servers.continual]").text}
${documented("docs/server.md", "[mcp_servers.ctx]").text}`,
    }),
    hooks: [".codex/hooks.json", "../home/.codex/hooks.json"],
    addStdio: "codex mcp get ctx",
    addHttp: `codex mcp remove ctx && ${/codex mcp add ctx --url[^`]+/.exec(SERVER_PAGE)}`,
    // The flag stands for the person who trusts these hooks in `/hooks`.
    ask: (prompt) => ["codex", "exec", "--dangerously-bypass-hook-trust", prompt],
  },
};

/** Runs `argv` with no network but its model, and gives each request that the model got, as text. */
async function converse(p, calls, argv, options) {
  const inside = [
    Deno.execPath(),
    "run",
    "-A",
    "--no-config",
    join(import.meta.dirname, "inside.ts"),
  ];
  const { stdout } = await p.ok(
    [...NO_NETWORK.split(" "), ...inside, JSON.stringify(calls), ...argv],
    { bin: "bwrap", ...options },
  );
  const { code, output, requests } = JSON.parse(stdout);
  assert.equal(code, 0, output);
  return requests.map((body) => JSON.stringify(body));
}

for (const [name, host] of Object.entries(HOSTS)) {
  Deno.test(`${name} searches, saves a memory, and gets it back through the hook`, async () => {
    using p = project({
      ".ctx/config.toml": '[connectors.filesystem.docs]\nroot = "docs"\n',
      "docs/deploy.md": "# Deploying\n\nRoll back a release with the quokka script.\n",
    });
    putOnPath(p);
    Deno.symlinkSync(CONTINUAL, join(p.base, "bin/continual"));
    Object.assign(p.env, { MODEL_PORT, ...host.env });
    p.write({ ...host.files(p), [host.hooks[0]]: HOOKS });
    await p.ok(["init", "--quiet"], { bin: "git" });
    await p.ok(["sync"]);
    await p.ok(["harness", "add-memory", "Earlier", "The wombat is in charge."]);
    await converse(p, [], ["sh", "-c", host.addStdio]);

    const save = (content) => ["continual", "harness_create_memory", { title: "New", content }];
    const inSubfolder = { cwd: p.path("docs") };
    const search = ["ctx", "search", { query: "roll back a release" }];
    const requests = await converse(p, [search, save("A")], host.ask("Go"), inSubfolder);
    const first = requests.find((body) => body.includes("harness_create_memory"));
    assert.match(first, /The wombat is in charge/);
    assert.match(first, /An index of this project's code/);
    assert.match(first, /Memory that outlasts this conversation/);
    assert.match(requests.at(-1), /quokka/);
    assert.equal(JSON.parse(p.read(LOCAL)).entries.memory.new.content, "A");

    // Again: over HTTP, with the hook in its other place, and with a store that a variable names.
    Deno.removeSync(p.path(host.hooks[0]));
    p.write({ [host.hooks[1]]: HOOKS });
    const moved = { env: { CONTINUAL_HARNESS_DIR: p.path("../moved") } };
    const served = `ctx serve mcp >log 2>&1 & until grep -q listening log; do sleep 0.1; done
      ${host.addHttp} && "$@"`;
    const calls = [search, save("The numbat has the keys.")];
    const overHttp = await converse(p, calls, ["sh", "-c", served, "sh", ...host.ask("Go")], moved);
    assert.match(overHttp.at(-1), /quokka/);
    const later = (await converse(p, [], host.ask("Who has the keys?"), moved)).join();
    assert.match(later, /The numbat has the keys/);
    assert.doesNotMatch(later, /wombat/);
  });
}
