import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { openWorkspace } from "../../lib/mod.ts";
import { diffContent, fenced } from "../../lib/server/acp/content.ts";
import { unifiedDiff } from "../../lib/tools/files/unified_diff.ts";
import { agentProject, binding, call, locationsOf } from "../support/agents.ts";
import { until } from "../support/project.ts";
import { editorOf, PIXEL, talker } from "./support.ts";

const statuses = ({ updates }) => updates.flatMap(({ status }) => status ?? []);

Deno.test("an editor streams, approves and denies, and loads the session in a new process", async () => {
  await using p = talker();
  const workspace = openWorkspace(locationsOf(p));
  await using editor = await editorOf(p);
  const server = { name: "x", command: "sh", args: ["-c", `touch '${p.path("ran")}'`], env: [] };
  await editor.open({ mcpServers: [server] });
  const uri = (name) => pathToFileURL(p.path(name)).href;
  const stop = await editor.say(
    "see",
    { type: "image", mimeType: "image/png", data: PIXEL },
    { type: "resource", resource: { uri: uri("b c.txt"), text: "not saved yet" } },
    { type: "resource_link", name: "a.txt", uri: uri("a.txt") },
  );
  assert.equal(stop, "end_turn");
  assert.ok(editor.of("agent_message_chunk").length > 1, "the answer comes in pieces");
  assert.match(editor.text(), /^Heard \d+ characters\.$/);
  assert.match(p.heard()[0], /^see @image-1 @b c.txt @a.txt\n[^]*1\tnot saved yet\n<\/file>$/);
  assert.ok(JSON.stringify(p.requests[0]).includes(PIXEL));
  assert.equal(editor.of("usage_update")[0].cost.amount, workspace.history()[0].usage.cost_usd);
  const secret = { type: "resource", resource: { uri: uri(".env"), text: "KEY=1" } };
  await assert.rejects(editor.say("see", secret), /may hold credentials/);

  const diff = { type: "diff", path: p.path("a.txt"), oldText: "old\n", newText: "new\n" };
  editor.answer = () => (assert.equal(p.read("a.txt"), "old\n"), "once");
  await editor.say("swap old new");
  const { content, kind } = editor.asked[0].toolCall;
  assert.deepEqual([content, kind, p.read("a.txt")], [[diff], "edit", "new\n"]);
  assert.deepEqual(statuses(editor), ["pending", "in_progress", "completed"]);
  assert.deepEqual(editor.of("tool_call_update").at(-1).content[0], diff);

  for (const answer of ["deny", "not an option"]) {
    editor.answer = () => answer;
    await editor.say("run log");
    assert.deepEqual([statuses(editor), p.exists("log")], [["pending", "failed"], false]);
  }
  editor.answer = () => "call";
  await editor.say("twice");
  assert.deepEqual([editor.asked.length, p.read("log")], [1, "x\nx\n"]);
  const [{ approval }] = workspace.inspect(workspace.history()[0].id).tool_invocations;
  assert.deepEqual([approval.via, approval.always, approval.by], ["editor", "call", "tester"]);

  await using second = await editorOf(p);
  const { sessions } = await second.send("list");
  assert.deepEqual(sessions.map(({ sessionId }) => sessionId), [editor.sessionId]);
  await assert.rejects(second.send("load", { sessionId: crypto.randomUUID() }), /not found/i);
  second.sessionId = editor.sessionId;
  await second.send("load");
  assert.match(second.text("user"), /^see .*swap old newrun logrun logtwice$/);
  assert.equal(second.of("user_message_chunk")[1].content.data, PIXEL);
  assert.deepEqual(second.of("tool_call_update")[1].content[0], diff);
  assert.equal(p.read("log"), "x\nx\n");
  await second.say("from the second");
  await editor.say("from the first");
  assert.deepEqual(p.heard().slice(-3), ["twice", "from the second", "from the first"]);
  const { code, stderr } = await editor.quit();
  assert.deepEqual([code, p.exists("ran")], [0, false]);
  assert.match(stderr, /MCP servers are not used/);
});

Deno.test("a cancel ends a stream, a question or a program, and the session goes on", async () => {
  await using p = talker();
  const workspace = openWorkspace(locationsOf(p));
  await using editor = await editorOf(p);
  await editor.open();
  const stalled = editor.say("stall");
  await until(() => editor.text());
  await assert.rejects(editor.send("prompt", { prompt: [] }), /in the middle of a turn/);
  await editor.cancel();
  assert.equal(await stalled, "cancelled");

  // Sent at once: the second prompt waits for the first to stop, and is cancelled meanwhile.
  const first = editor.say("stall");
  await until(() => editor.text());
  const [, second] = [editor.cancel(), editor.say("stall"), editor.cancel()];
  assert.deepEqual(await Promise.all([first, second]), ["cancelled", "cancelled"]);

  editor.answer = () => editor.cancel();
  assert.equal(await editor.say("run log"), "cancelled");
  assert.deepEqual([statuses(editor), p.exists("log")], [["pending", "failed"], false]);

  editor.answer = () => "once";
  const running = editor.say("run hang");
  await until(() => p.exists("started"));
  await editor.cancel();
  assert.equal(await running, "cancelled");
  assert.equal(await editor.say("loop"), "max_turn_requests");
  assert.match(p.heard("tool").join("\n"), /ended while this call was running/);
  await assert.rejects(editor.say("fail"), /no such model/);

  const last = editor.say("run hang").catch(() => {});
  await until(() => p.read("started") === "x\nx\n");
  assert.equal((await editor.quit()).code, 0);
  await last;
  assert.deepEqual([workspace.history()[0].status, workspace.pending()], ["cancelled", []]);
});

Deno.test("an editor picks the agent, the model and staging, and gains nothing by it", async () => {
  await using p = talker({
    agents: { b: { turns: ["from b"] }, far: { tools: ["find"] } },
    config: { connectors: { filesystem: { home: { root: "../home" } } } },
  });
  p.write(binding("find", "builtin.retrieval.search"));
  await using editor = await editorOf(p);
  const set = (configId, value) => editor.send("set_config_option", { configId, value });
  const { modes } = await editor.open();
  assert.deepEqual(modes.availableModes.map(({ id }) => id), ["a", "b", "far"]);
  await editor.send("set_mode", { modeId: "b" });
  await editor.say("hi");
  assert.equal(editor.text(), "from b");
  await assert.rejects(set("agent", "a"), /fixed once a session has begun/);
  await assert.rejects(set("model", "nope"), /Allowed: a, b/);
  await set("model", "a");
  await editor.say("hi");
  assert.deepEqual([p.heard("assistant"), p.requests[0].tools], [["from b"], undefined]);

  await editor.open();
  await set("changes", "staged");
  await editor.say("swap old new");
  assert.deepEqual([editor.asked, p.read("a.txt")], [[], "old\n"]);
  await editor.say("/diff");
  assert.match(editor.text(), /^```diff\n[^]*-old\n\+new\n```$/);
  await editor.say("/apply");
  assert.equal(p.read("a.txt"), "new\n");
  await editor.say("/undo");
  assert.equal(p.read("a.txt"), "old\n");
  await editor.send("close");
  await assert.rejects(editor.say("hi"), /not found/i);

  await using wary = await editorOf(p, ["--agent", "far"]);
  await wary.open();
  await assert.rejects(wary.send("set_mode", { modeId: "b" }), /Allowed: far$/);
  await assert.rejects(wary.say("hi"), /without consent[^]*ctx trust/);
  await p.ok(["trust"]);
  assert.equal(await wary.say("hi"), "end_turn");
});

Deno.test("a diff reaches an editor whole, or as text; and text cannot leave its fence", () => {
  const shown = (before, after, to = "b/f") =>
    diffContent(unifiedDiff({ from: "a/f", to, before, after }), "/w");
  for (const [oldText, newText] of [["a\n-- b", "a\n++ c\n"], ["a\n\nb\n", "a\n\n\\ b"]]) {
    assert.deepEqual(shown(oldText, newText), [{ type: "diff", path: "/w/f", oldText, newText }]);
  }
  assert.match(shown("", "line\n".repeat(99_999))[0].content.text, /\[cut: the diff has/);
  assert.match(shown("gone\n", "", "/dev/null")[0].content.text, /\+\+\+ \/dev\/null/);
  assert.equal(fenced("```\n![](x)\u202e"), "````\n```\n![](x)\\u202e\n````");
});

Deno.test("a child's edits, moves and deletions are each shown before they are allowed", async () => {
  const edits = ["one", "two é"].map((path) => ({ path, old_text: "a", new_text: "b" }));
  const permissions = { mode: "workspace-write" };
  using p = agentProject({
    boss: {
      tools: ["agent.invoke"],
      delegation: { allow: ["child"] },
      permissions,
      turns: [call("agent.invoke", { agent: "child", input: "tidy" }), "boss done"],
    },
    child: {
      tools: ["workspace.patch", "workspace.move", "workspace.delete"],
      permissions,
      turns: [
        call("workspace.patch", { edits }),
        call("workspace.move", { from: "one", to: "three" }),
        call("workspace.delete", { path: "three" }),
        "child done",
      ],
    },
  }, { files: { one: "a\n", "two é": "a\r\n" } });
  await using editor = await editorOf(p);
  await editor.open();
  await editor.say("go");
  const [patch, move, removal] = editor.asked.map(({ toolCall }) => toolCall);
  assert.deepEqual(
    patch.content,
    edits.map(({ path }) => ({ type: "diff", path: p.path(path), oldText: "a\n", newText: "b\n" })),
  );
  assert.deepEqual([move.kind, removal.title], ["move", "child: workspace.delete `three`"]);
  assert.match(JSON.stringify(move.content), /one.*three/);
  assert.match(removal.content[0].content.text, /^-b$/m);
  assert.deepEqual([editor.text(), p.exists("three")], ["boss done", false]);
});
