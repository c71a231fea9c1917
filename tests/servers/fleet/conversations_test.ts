// The chat and editors on a shared journal, which goes away in the middle of a turn.
import assert from "node:assert/strict";
import { editorOf, talker } from "../../conversations/support.ts";
import { until } from "../../support/project.ts";
import { onTerminal } from "../../support/pty.ts";
import { sharedServer } from "./postgres.ts";

const pg = sharedServer();
const CUT_SHORT = /ended while this call was running/;

async function shared() {
  const p = talker();
  p.env.CTX_JOURNAL_URL = `${await pg.database()}?lease_seconds=5`;
  return p;
}

Deno.test("a chat keeps a turn that lost its journal, and the model hears of its call", async () => {
  await using p = await shared();
  const screen = onTerminal(p, ["agent", "chat", "a", "--approve", "process.exec"]);
  await screen.answer("> ", "run hang\r");
  await until(() => p.exists("started"));
  await pg.stop();
  await screen.answer("stopped here", "").finally(pg.start);
  await screen.answer("> ", "/resume\r");
  await screen.answer("may or may not", "what now?\r/exit\r");
  assert.equal((await screen.done).code, 0);
  assert.deepEqual([p.heard(), p.read("started")], [["run hang", "what now?"], "x\n"]);
  assert.match(p.heard("tool")[0], CUT_SHORT);
});

Deno.test("so does an editor's session, which another process then loads", async () => {
  await using p = await shared();
  await using editor = await editorOf(p);
  const { sessionId } = await editor.open();
  await editor.say("swap old new");
  const lost = assert.rejects(editor.say("run hang"), /stopped here/);
  await until(() => p.exists("started"));
  await pg.stop();
  await lost.finally(pg.start);
  assert.equal(await editor.say("what now?"), "end_turn");
  assert.match(p.heard("tool")[1], CUT_SHORT);

  await using later = Object.assign(await editorOf(p), { sessionId });
  await later.send("load");
  assert.equal(later.text("user"), "swap old newrun hangwhat now?");
  await later.say("/undo");
  assert.equal(p.read("a.txt"), "old\n");
});
