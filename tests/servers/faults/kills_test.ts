// Kills, and commands side by side. Runs, batches and edits are killed in the tests of their own areas.
import assert from "node:assert/strict";
import { editorOf, talker } from "../../conversations/support.ts";
import { logIn } from "../../mcp/oauth_client.ts";
import { protectedServer } from "../../mcp/oauth_server.ts";
import { agentProject, call } from "../../support/agents.ts";
import { until } from "../../support/project.ts";

const SOURCE = { connectors: { filesystem: { all: {} } } };
const pages = (word) =>
  Object.fromEntries(
    Array.from({ length: 400 }, (_, n) => [`docs/${n}.md`, `${word} ${n} `.repeat(500)]),
  );

async function kill(live) {
  live.kill("SIGKILL");
  assert.equal((await live.done).signal, "SIGKILL");
}

Deno.test("a conversation that is killed in a chat, a follow-up and an editor keeps every turn", async () => {
  await using p = talker();
  const stalled = (turn) => until(() => p.requests.length && p.heard().at(-1).includes(turn));
  const latest = async () => (await p.json(["agent", "history"]))[0].id;
  const chat = p.start(["agent", "chat", "a"], { stdin: "hello\nstall 1\n" });
  await stalled("stall 1");
  await kill(chat);

  const followUp = p.start(["agent", "continue", await latest(), "stall 2"]);
  await stalled("stall 2");
  await kill(followUp);

  await using editor = await editorOf(p);
  editor.sessionId = await latest();
  await editor.send("load");
  const said = assert.rejects(editor.say("stall 3"));
  await stalled("stall 3");
  editor.child.kill("SIGKILL");
  await said;
  await editor.quit();

  await p.ok(["agent", "chat", "a", "--continue", "last"], { stdin: "bye" });
  assert.match(p.heard().join(), /^hello[^]*stall 1[^]*stall 2[^]*stall 3[^]*bye/);
});

Deno.test("follow-ups, chats, batches and readers side by side lose and repeat nothing", async () => {
  await using collector = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => Response.json({}),
  );
  await using p = talker();
  p.write({
    "cases.jsonl": Array.from({ length: 20 }, (_, n) => `{"input":"case ${n}"}\n`).join(""),
  });
  const { id } = await p.go();
  const batch = "agent batch a cases.jsonl --key k --junit j.xml".split(" ");
  const commands = [
    `agent continue ${id} more`,
    `agent chat a --continue ${id}`,
    `agent export ${id} --output r.json`,
    `agent trace ${id} --endpoint http://127.0.0.1:${collector.addr.port}`,
    "agent usage",
    "doctor",
  ];
  await Promise.all([1, 2, 3].flatMap(() => [
    p.run(batch),
    ...commands.map((command) => p.ok(command.split(" "), { stdin: "hi" })),
  ]));
  assert.equal((await p.json(batch)).summary.passed, 20);
  assert.deepEqual([(await p.json(["agent", "usage"])).total.runs, p.requests.length], [27, 27]);
  assert.equal((await p.json(["agent", "import", "r.json"])).outcome, "unchanged");
  assert.match(p.read("j.xml"), /tests="20" failures="0"/);
});

Deno.test("of runs that edit, move and delete the same files at once, one wins whole", async () => {
  const files = Object.fromEntries(["d/1", "d/2", "d/e/3"].map((path) => [path, "old"]));
  const edits = Object.keys(files).map((path) => ({ path, old_text: "old", new_text: "new" }));
  const agent = (name, args) => ({
    tools: [name],
    permissions: { mode: "full" },
    turns: [call(name, args), "done"],
  });
  const agents = {
    patch: agent("workspace.patch", { edits }),
    left: agent("workspace.move", { from: "d", to: "left" }),
    right: agent("workspace.move", { from: "d", to: "right" }),
    remove: agent("workspace.delete", { path: "d" }),
  };
  for (let round = 0; round < 4; round++) {
    using p = agentProject(agents, { files });
    await Promise.all(
      Object.keys(agents).map((name) =>
        p.ok(["agent", "run", name, "go", "--approve", "workspace_write"])
      ),
    );
    const { stdout } = await p.ok(["-c", "grep -r '' d left right | sort"], { bin: "sh" });
    assert.match(stdout, /^$|^(\w+)\/1:(\w+)\n\1\/2:\2\n\1\/e\/3:\2\n$/);
  }
});

Deno.test("a watcher that is killed, and two side by side, leave the index as a sync would", async () => {
  using p = agentProject({ a: {} }, { config: SOURCE, files: pages("walrus") });
  const watchers = [1, 2].map(() => p.start(["sync", "--watch"]));
  await until(() => watchers.every(({ stderr }) => /Watching/.test(stderr)));
  p.write(pages("seal"));
  await until(() => watchers.some(({ stdout }) => /updated/.test(stdout)));
  await kill(watchers[0]);
  p.write(pages("otter"));
  const exported = async () => (await p.ok(["export"])).stdout;
  await until(async () => !/walrus|seal/.test(await exported()));
  await kill(watchers[1]);
  const watched = await exported();
  await p.ok(["sync", "--full"]);
  assert.ok(watched === await exported());
});

Deno.test("a login that is killed keeps the earlier one, and two at once leave one that works", async () => {
  await using server = protectedServer();
  using p = agentProject({ a: {} }, { config: { mcp_servers: { web: { url: server.url } } } });
  assert.deepEqual((await Promise.all([logIn(p), logIn(p)])).map(({ code }) => code), [0, 0]);
  const live = p.start(["tool", "login", "web"]);
  await until(() => /authorize/.test(live.stderr));
  await kill(live);
  await p.ok(["tool", "mcp", "web"]);
});
