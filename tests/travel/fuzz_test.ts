import assert from "node:assert/strict";
import { InputError, openWorkspace, RunRefused } from "../../lib/mod.ts";
import { formatRunFile } from "../support/run_file.ts";
import { locationsOf } from "../support/agents.ts";
import { random } from "../support/random.ts";
import { checkout } from "./support.ts";

Deno.test("fuzz: a forged file is refused cleanly, or causes no side effect by itself", async () => {
  using a = checkout();
  using b = checkout();
  const run = await a.go(["--approve", "mark"]);
  const original = Deno.readTextFileSync(await a.export(run));
  const { int, pick } = random(8);
  const odd = [null, true, false, -1, 1e308, "", "__proto__", "runtime.x", "call_3_1", [], {}];
  const mutate = (value) => {
    const key = pick(Object.keys(value));
    if (typeof value[key] === "object" && value[key] && int(3)) return mutate(value[key]);
    if (int(4)) value[key] = structuredClone(pick(odd));
    else delete value[key];
  };
  const changes = [
    (events) => events.splice(1 + int(events.length)),
    (events) => events.splice(1 + int(events.length)),
    (events) => events.splice(int(events.length), 1),
    (events, all) => events.splice(1 + int(events.length), 0, structuredClone(pick(all))),
    (events, all) => events.push(structuredClone(pick(all))),
    (events) => events.length && mutate(pick(events)),
  ];
  const counts = { refused: 0, imported: 0, stoppedAtApproval: 0 };
  for (let round = 0; round < 150; round++) {
    const history = JSON.parse(original);
    const all = history.runs.flatMap(({ events }) => events);
    for (const { events } of history.runs) {
      for (let n = 1 + int(2); n > 0; n--) pick(changes)(events, all);
      if (int(20)) events.forEach((event, at) => event.sequence = at + 1);
    }
    if (!int(3)) history.runs.pop();
    b.write({ "in.json": formatRunFile(history) });
    const library = openWorkspace({ ...locationsOf(b), stateDir: `${b.base}/state/${round}` });
    try {
      await library.importRun("in.json");
    } catch (error) {
      assert.ok(error instanceof InputError, `round ${round}: ${error.stack}`);
      assert.deepEqual(library.history(), []);
      counts.refused++;
      continue;
    }
    counts.imported++;
    assert.equal((await library.importRun("in.json")).outcome, "unchanged", `round ${round}`);
    library.inspect(run.id);
    const resumed = await library.resume(run.id).catch((error) => {
      assert.ok(error instanceof RunRefused, `round ${round}: ${error.stack}`);
      return error.record;
    });
    if (resumed.status === "waiting_approval") counts.stoppedAtApproval++;
    assert.deepEqual(b.effects(), [], `round ${round}`);
  }
  assert.ok(Object.values(counts).every((n) => n >= 8), JSON.stringify(counts));
});
