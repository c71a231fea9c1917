import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { openWorkspace } from "../../lib/mod.ts";
import { unruly } from "../mcp/support.ts";
import { binding, call, locationsOf } from "../support/agents.ts";
import { isAlive } from "../support/machine.ts";
import { until } from "../support/project.ts";
import { onTerminal } from "../support/pty.ts";
import { PIXEL, talker } from "./support.ts";

const [UP, LEFT, CTRL_C, CTRL_D] = ["\x1b[A", "\x1b[D", "\x03", "\x04"];
const pasted = (text) => `\x1b[200~${text}\x1b[201~`;
const chatOn = (p, ...flags) => onTerminal(p, ["agent", "chat", "a", ...flags]);
const runsOf = (p) => openWorkspace(locationsOf(p)).history({ limit: 99 }).reverse();

Deno.test("a chat edits lines, takes pastes and files, and recalls them in the next chat", async () => {
  await using p = talker();
  p.write({ "my notes.txt": "port 4711\n", "dot.png": Uint8Array.fromBase64(PIXEL) });
  const code = `/undo\r\tif x:\r\x1b[2J${"\r  é line".repeat(5000)}`;
  const screen = chatOn(p);
  await screen.answer("> ", `dropped${CTRL_C}helo${LEFT}l\r`);
  await screen.answer("Heard 5 characters.", "");
  await screen.answer("> ", `${pasted(code)} why?\r`);
  await screen.answer("so far", "one\\\rtwo\x1b\rthree\r");
  await screen.answer("so far", "/atta\t");
  await screen.answer("/attach ", "my\t");
  await screen.answer("notes.txt", " 'dot.png'\r");
  await screen.answer("2 files will go", "/cots\r");
  await screen.answer('did you mean "/cost"', "/usr/bin/x fails\r");
  await screen.answer("so far", `/cost\r${CTRL_D}`);
  const { code: exit, stdout } = await screen.done;
  assert.equal(exit, 0, stdout);
  const whole = `${code.replaceAll("\r", "\n")} why?`;
  const heard = p.heard();
  assert.deepEqual(heard.slice(0, 3), ["hello", whole, "one\ntwo\nthree"]);
  assert.match(heard[3], /^\/usr\/bin\/x fails\n\n<file path="my notes.txt">\n1\tport 4711/);
  assert.match(JSON.stringify(p.requests.at(-1)), /data:image\/png;base64/);
  assert.ok(!stdout.includes("\x1b[2J") && stdout.length < 9000, "a paste is shown as a label");
  assert.ok(stdout.trimEnd().includes("\x1b[?2004l"), "the terminal is put back");
  const runs = runsOf(p);
  assert.deepEqual(runs.map((run) => run.continues), [null, ...runs.slice(0, 3).map((r) => r.id)]);
  const cost = runs.reduce((sum, { usage }) => sum + usage.cost_usd, 0);
  assert.match(stdout, new RegExp(`4 runs: 4 turns, .*\\$${cost.toFixed(4)}`));

  const again = chatOn(p, "--continue", "last");
  await again.answer("After 4 turns", "");
  await again.answer("> ", `${UP}${UP}${UP}\r`);
  await again.answer("so far", CTRL_C);
  await again.answer("Ctrl-C again", CTRL_C);
  assert.equal((await again.done).code, 0);
  assert.deepEqual([p.heard().length, p.heard().at(-1)], [5, whole]);
});

Deno.test("Ctrl-C stops a stream, a question or a program, and the chat goes on", async () => {
  await using p = talker();
  const screen = chatOn(p);
  await screen.answer("> ", "stall\r");
  await screen.answer("Thinking", `never sent\r${CTRL_C}`);
  await screen.answer("interrupted", "run log\r");
  await screen.answer("Approve?", CTRL_C);
  await screen.answer("interrupted", "/approve process.exec\rrun hang\r");
  await until(() => p.exists("started"));
  await screen.answer("hang.sh", CTRL_C);
  // The same call is asked about, though the tool is approved.
  await screen.answer("may or may not", "run hang\r");
  await screen.answer("Approve?", "n it hangs\r");
  await screen.answer("completed", "loop\r");
  await screen.answer("fresh budgets", "fail\r");
  await screen.answer("no such model", "/back\rfine\r/exit\r");
  assert.equal((await screen.done).code, 0);
  assert.deepEqual([p.exists("log"), p.read("started")], [false, "x\n"]);
  assert.match(
    p.heard("tool").join("\n"),
    /did not run[^]*ended while this call was running[^]*refused this call: it hangs/,
  );
  assert.doesNotMatch(p.heard().join("\n"), /^(never sent|fail)/m);
  assert.equal(runsOf(p).at(-1).status, "completed");
  assert.deepEqual(openWorkspace(locationsOf(p)).pending(), []);
});

Deno.test("each choice at an approval is recorded, and nothing typed early answers one", async () => {
  await using p = talker();
  const screen = chatOn(p);
  await screen.answer("> ", "twice\ry\r");
  await screen.answer("Approve?", "\r");
  await screen.answer("Approve?", "y\r");
  await screen.answer("Heard 1 characters", "twice\r");
  await screen.answer("Approve?", "c\r");
  await screen.answer("completed", "twice\r");
  await screen.answer("Approve?", "a\r");
  await screen.answer("completed", "run log\r");
  await screen.answer("Approve?", "p\r");
  await screen.answer("waiting_approval", "/resume\r");
  await screen.answer("Approve?", "yes\r");
  await screen.answer("completed", CTRL_D);
  assert.equal((await screen.done).code, 0);
  const workspace = openWorkspace(locationsOf(p));
  const decisions = runsOf(p).flatMap(({ id }) => workspace.inspect(id).tool_invocations)
    .map(({ approval: { approved, via, always } }) => `${approved} ${via} ${always ?? "once"}`);
  assert.deepEqual(decisions, [
    "false prompt once",
    "true prompt once",
    "true prompt call",
    "true always once",
    "true prompt tool",
    "true always once",
    "true prompt once",
  ]);
  assert.equal(p.read("log"), "x\n".repeat(6));
});

Deno.test("/undo walks back, /apply forward, and the model hears of an undo", async () => {
  await using p = talker();
  const chat = (lines, flags, options) =>
    p.ok(["agent", "chat", "a", ...flags], { stdin: lines.join("\r\n"), ...options });
  const inPlace = await chat(
    ["swap old mid", "swap mid new", "hi", "/diff", "/undo --dry-run", "/undo", "/undo", "/apply"]
      .concat("so?", "and?"),
    ["--approve", "workspace_write"],
  );
  assert.match(inPlace.stdout, /^-mid\n\+new$/m);
  assert.equal(p.read("a.txt"), "mid\n");
  assert.match(p.heard().at(-2), /^so\?\n\n\[ctx: The user undid .*a\.txt/);
  assert.equal(p.heard().at(-1), "and?");

  const staged = await chat(["swap mid one", "swap one two", "/diff"], ["--staged"]);
  assert.match(staged.stdout, /^-mid\n\+two$/m);
  assert.equal(p.read("a.txt"), "mid\n");
  await chat(["/apply"], ["--continue", "last"]);
  assert.equal(p.read("a.txt"), "two\n");

  await chat([], [], { stdin: Buffer.from("\ufeffcafé\r\nthé\rend", "utf16le") });
  assert.deepEqual(p.heard(), ["café", "thé", "end"]);
  assert.match(
    (await chat([], [], { stdin: Buffer.from("café", "latin1") })).stderr,
    /invalid bytes/,
  );

  // With nobody to ask, a script stops at the first turn that does not complete.
  const paused = await chat(["hi", "run log", "never"], ["--json"], { code: 3 });
  const statuses = paused.stdout.trim().split("\n").map((line) => JSON.parse(line).status);
  assert.deepEqual(statuses, ["completed", "waiting_approval"]);
});

Deno.test("each turn has today's agent and today's files in its index", async () => {
  await using p = talker({
    agents: {
      b: {
        tools: ["find"],
        turns: [1, 2].flatMap(() => [
          { tool_calls: [{ name: "find", arguments: { query: "zebra" } }] },
          "looked",
        ]).concat("last"),
      },
    },
    config: { connectors: { filesystem: { all: { root: ".", include_globs: ["*.md"] } } } },
  });
  p.write(binding("find", "builtin.retrieval.search"));
  const workspace = openWorkspace(locationsOf(p));
  await using conversation = await workspace.conversation("b");
  const found = async () => workspace.inspect((await conversation.say("look")).id);
  assert.doesNotMatch(JSON.stringify((await found()).tool_invocations), /stripes/);
  p.write({ "zoo.md": "A zebra has stripes." });
  assert.match(JSON.stringify((await found()).tool_invocations), /stripes/);
  const file = ".ctx/agents/b.toml";
  p.write({ [file]: p.read(file).replace('model = "b"', 'model = "nowhere"') });
  await assert.rejects(conversation.say("go on"), /nowhere/);
  p.write({ [file]: p.read(file).replace("nowhere", "b").replace("Do the task.", "Be new.") });
  const last = await conversation.say("go on");
  assert.deepEqual([last.output, conversation.turns.length], ["last", 3]);
});

Deno.test("an MCP server is approved once, outlives a bad message, and ends with the chat", async () => {
  const echo = call("mcp.s.echo");
  using p = unruly(["echo"], [echo, "one", echo]);
  const screen = onTerminal(p, ["agent", "chat", "worker"]);
  await screen.answer("> ", "go\r");
  await screen.answer("Approve?", "y\r");
  await screen.answer("Approve?", "y\r");
  p.write({ "bad.bin": "\0" });
  await screen.answer("completed", "/attach bad.bin\rlook\r");
  await screen.answer("binary data", "/attach\ragain\r");
  await screen.answer("asks to run mcp.s.echo", "");
  await screen.answer("Approve?", "y\r");
  await screen.answer("completed", CTRL_D);
  assert.equal((await screen.done).code, 0);
  assert.deepEqual([p.heard("tools/call").length, p.pids().map(isAlive)], [2, [false]]);
});
