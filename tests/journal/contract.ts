// What every store of the journal has to do. `store()` gives an empty one: disposable, with an
// `open()` that connects to it anew, as another process would.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { eventsOf } from "../../lib/journal/rows.ts";

const PLAN = { hash: "p", identity: { workspace: "w", agents: {}, tools: {} } };
export const row = (sequence, data = {}) => ({
  sequence,
  type: sequence === 1 ? "run_started" : "note",
  at: 1000 + sequence,
  active_ms: sequence,
  data: JSON.stringify({ plan: PLAN.hash, ...data }),
});
const listing = { model: "m", started: 1001, text: "" };
const RUNNING = { agent: "a", status: "running", listing };
const stopped = (id, status, ended) => ({ ...RUNNING, status, record: { id, status }, ended });
const uuid = (n) => `${String(n).padStart(8, "0")}-0000-4000-8000-000000000000`;
export const [ONE, TWO, CHILD] = [uuid(1), uuid(2), uuid(30)];

export async function add(journal, id, summary = RUNNING, more = {}) {
  await using lease = await journal.own(id);
  return await lease.append({ runs: [{ id, rows: [row(1)], summary }], plan: PLAN, ...more });
}

export const sequences = async (journal, id) =>
  (await journal.read(id)).runs.find((run) => run.id === id).events.map(({ sequence }) => sequence);

export function journalContract(name, store) {
  const test = (title, body) =>
    Deno.test(`${name}: ${title}`, async () => {
      await using place = await store();
      await using first = await place.open();
      await using second = await place.open();
      await body(first, second);
    });

  test("a tree is read whole, by any run's id or its start", async (journal, other) => {
    await using lease = await journal.own(ONE);
    const odd = row(2, { text: "nul \0, lone \ud800, é" });
    await lease.append({
      runs: [
        { id: ONE, rows: [row(1), odd], summary: RUNNING },
        { id: CHILD, rows: [row(1)], summary: RUNNING },
      ],
      plan: PLAN,
    });
    const tree = await other.read("0000003");
    assert.deepEqual([tree.id, tree.plan, tree.owned], [CHILD, PLAN.identity, true]);
    assert.deepEqual(
      tree.runs,
      [{ id: ONE, events: eventsOf([row(1), odd]) }, { id: CHILD, events: eventsOf([row(1)]) }],
    );
    assert.deepEqual({ ...await other.find({ id: CHILD }) }, { id: CHILD, root: ONE });
    for (const id of ["9", "", "%"]) assert.equal(await other.find({ id }), undefined);
    await assert.rejects(async () => await other.read("000"), { code: "ambiguous" });
    await assert.rejects(async () => await other.read("9"), { code: "not_found" });
  });

  test("a large batch is stored all or none, and read without its outputs", async (journal) => {
    await using lease = await journal.own(ONE);
    const output = "x".repeat(30_000);
    const result = (_, at) => ({ ...row(at + 2, { output }), type: "tool_finished" });
    const rows = [row(1), ...Array.from({ length: 300 }, result)];
    const batch = { runs: [{ id: ONE, rows, summary: RUNNING }], plan: PLAN };
    const blobs = { keys: () => ["a"], get: () => assert.fail("unreadable") };
    await assert.rejects(async () => await lease.append({ ...batch, blobs }), /unreadable/);
    assert.equal(await journal.find({ id: ONE }), undefined);
    assert.equal(await lease.append(batch), true);
    assert.equal(await lease.append(batch), false);
    const { runs: [{ events }] } = await journal.read(ONE, (text) => String(text.length));
    assert.deepEqual(events.slice(1).map((it) => it.output), Array(300).fill("30000"));
  });

  test("a large blob comes back whole, as its first writer gave it", async (journal) => {
    const bytes = (size) => Uint8Array.from({ length: size }, (_, at) => (at + size) % 251);
    const room = new Uint8Array(900_000);
    // Each is given in the same place, as an import does.
    const blobs = (sizes) => ({
      keys: () => Object.keys(sizes),
      get: (hash) => (room.set(bytes(sizes[hash])), room.subarray(0, sizes[hash])),
    });
    const first = { a: 524_288, b: 600_000, c: 0, d: 262_145 };
    await add(journal, ONE, RUNNING, { blobs: blobs(first) });
    await add(journal, TWO, RUNNING, { blobs: blobs({ a: 900_000, b: 600_000, c: 300_000 }) });
    for (const [hash, size] of Object.entries(first)) {
      assert.ok(Buffer.from(await journal.blob(hash)).equals(bytes(size)), hash);
    }
    assert.equal((await journal.size(TWO)).blobs, 1_124_288);
  });

  test("a tree has one owner at a time", async (journal, other) => {
    await add(journal, ONE);
    {
      await using _lease = await journal.own(ONE);
      assert.equal(await other.own(ONE), undefined);
      await using unrelated = await other.own(TWO);
      assert.ok(unrelated);
    }
    assert.equal((await other.read(ONE)).owned, false);
    await using next = await other.own(ONE);
    assert.ok(next);
  });

  test(
    "of two writers that append to one run, the later stores nothing",
    async (journal, other) => {
      await add(journal, ONE);
      await using lease = await journal.own(ONE);
      const outcome = await other.amend(ONE, (tree) => [
        { runs: [{ id: ONE, rows: [row(2, { by: "outsider" })] }] },
        tree.owned,
      ]);
      assert.equal(outcome, true);
      const late = (sequence) => ({
        runs: [{ id: CHILD, rows: [row(1)], summary: RUNNING }, { id: ONE, rows: [row(sequence)] }],
        blobs: new Map([["h", new Uint8Array([1])]]),
      });
      assert.equal(await lease.append(late(2)), false);
      assert.equal(await lease.append(late(4)), false, "nor may it leave a gap");
      assert.deepEqual([await other.find({ id: CHILD }), await other.blob("h")], [
        undefined,
        undefined,
      ]);
      assert.deepEqual((await lease.rowsAfter(ONE, 1)).map(({ data }) => JSON.parse(data).by), [
        "outsider",
      ]);
      assert.equal(await lease.append(late(3)), true);
      assert.deepEqual(await sequences(other, ONE), [1, 2, 3]);
    },
  );

  test("an amendment replaces later rows, and one that throws changes nothing", async (journal) => {
    await add(journal, ONE);
    const amend = (...rows) => journal.amend(ONE, () => [{ runs: [{ id: ONE, rows }] }]);
    await amend(row(2), row(3), row(4));
    await amend(row(3));
    await assert.rejects(async () => await journal.amend(ONE, () => assert.fail("no")), /no/);
    assert.deepEqual(await sequences(journal, ONE), [1, 2, 3]);
  });

  test("a run key belongs to one run", async (journal, other) => {
    const keyed = { ...RUNNING, runKey: "k" };
    assert.deepEqual([await add(journal, ONE, keyed), await add(other, TWO, keyed)], [true, false]);
    assert.equal((await other.find({ runKey: "k" })).id, ONE);
    assert.equal(await other.find({ id: TWO }), undefined);
  });

  test("the first request to cancel reaches the owner", async (journal, other) => {
    await add(journal, ONE);
    await using lease = await journal.own(ONE);
    assert.equal(await lease.cancelledBy(), undefined);
    for (const by of ["first", "second"]) await other.requestCancel(ONE, by);
    assert.equal(await lease.cancelledBy(), "first");
  });

  test("a list has records, newest first, and the trees of running runs", async (journal) => {
    await add(journal, ONE, stopped(ONE, "completed", 5));
    await add(journal, TWO, { ...stopped(TWO, "waiting_approval"), agent: "b" });
    await add(journal, CHILD);
    const listed = async (filter) =>
      (await journal.list(filter)).map((it) => "runs" in it ? `tree ${it.id}` : it.id);
    assert.deepEqual(await listed({}), [`tree ${CHILD}`, TWO, ONE]);
    assert.deepEqual(await listed({ limit: 1 }), [`tree ${CHILD}`]);
    assert.deepEqual(await listed({ agent: "b" }), [TWO]);
    assert.deepEqual(await listed({ status: "completed", limit: 1 }), [`tree ${CHILD}`, ONE]);
    assert.deepEqual(await listed({ unfinishedRoots: true }), [`tree ${CHILD}`, TWO]);
  });

  test("a list is narrowed by model, start, batch and text, and pages", async (journal) => {
    const done = (id, more) => ({
      ...stopped(id, "completed", 5),
      listing: { ...listing, ...more },
    });
    await add(journal, ONE, done(ONE, { started: 10, text: "100% 東京\nA_B", batch: "b" }));
    await using lease = await journal.own(TWO);
    const store = (sequence, text) =>
      lease.append({
        runs: [
          {
            id: TWO,
            rows: [row(sequence)],
            summary: { ...done(TWO, { started: 20, text }), continues: ONE },
          },
          {
            id: CHILD,
            rows: [row(sequence)],
            summary: { ...done(CHILD, { started: 30, model: "n" }), ended: undefined },
          },
        ],
      });
    await store(1, "BEFORE");
    await store(2, `${"X ".repeat(50_000)}AXB`);
    for (
      const [filter, ids] of [
        [{ model: "n" }, [CHILD]],
        [{ batch: "b" }, [ONE]],
        [{ since: 20 }, [TWO, CHILD]],
        [{ until: 20 }, [ONE]],
        ...["%", "_", "京", "A_B"].map((search) => [{ search }, [ONE]]),
        ...["*", "\\", "BEFORE", "axb"].map((search) => [{ search }, []]),
        [{ search: "X AXB", status: "completed", agent: "a" }, [TWO]],
        [{ search: ["AXB", "X X"] }, [TWO]],
        [{ search: ["AXB", "京"] }, []],
        [{ search: [], limit: 1 }, [TWO]],
        [{ continues: ONE }, [TWO]],
        [{ unfinished: true }, [CHILD]],
        [{ after: TWO }, [CHILD, ONE]],
        [{ after: TWO, limit: 1 }, [CHILD]],
        [{ after: "0000003" }, [ONE]],
        [{ after: ONE }, []],
      ]
    ) {
      const found = await journal.list(filter);
      assert.deepEqual(found.map(({ id }) => id), ids, JSON.stringify(filter));
    }
    await assert.rejects(async () => await journal.list({ after: "9" }), { code: "not_found" });
  });

  test("usage is summed by agent, model and day, and each run counts once", async (journal) => {
    const DAY = 86_400_000;
    const tokens = { input_tokens: 3e9, cached_input_tokens: 2, output_tokens: 5 };
    const spent = (at, runs, cost_usd) => ({
      at,
      runs,
      usage: { model_turns: 1, ...tokens, cost_usd },
    });
    const paused = (id, ...spending) => ({ ...stopped(id, "interrupted"), spending });
    await add(journal, ONE, { ...paused(ONE, spent(5, 1, 0.25), spent(DAY, 0, null)), ended: 1 });
    await add(journal, TWO, paused(TWO, spent(7, 1, null)));
    const sums = async (filter = {}) =>
      (await journal.usage(filter)).map(({ id, day, runs, usage: u }) =>
        id ?? [day, runs, u.model_turns, u.input_tokens, u.cost_usd, u.unpriced_turns].map(String)
          .join(" ")
      ).sort();
    const second = "1 0 1 3000000000 null 1";
    assert.deepEqual(await sums(), ["0 2 2 6000000000 0.25 1", second]);
    assert.deepEqual(await sums({ since: DAY, agent: "a", model: "m" }), [second]);
    for (const none of [{ until: 5 }, { agent: "b" }, { model: "n" }]) {
      assert.deepEqual(await sums(none), []);
    }
    await journal.amend(TWO, () => [{ runs: [{ id: TWO, rows: [row(2)], summary: RUNNING }] }]);
    assert.deepEqual(await sums(), ["0 1 1 3000000000 0.25 0", TWO, second]);
    await journal.prune(10);
    assert.deepEqual(await sums(), [TWO]);
  });

  test(
    "of writes that come together, each is stored or refused by itself",
    async (journal, other) => {
      await using one = await journal.own(ONE);
      await using two = await journal.own(TWO);
      await using three = await journal.own(CHILD);
      const start = async (lease, id, summary) =>
        await lease.append({ runs: [{ id, rows: [row(1)], summary }], plan: PLAN });
      const keyed = { ...RUNNING, runKey: "k" };
      const [a, b, broken] = await Promise.allSettled([
        start(one, ONE, keyed),
        start(two, TWO, keyed),
        start(three, CHILD, { ...RUNNING, agent: null }),
      ]);
      assert.deepEqual([[a.value, b.value].sort(), broken.status], [[false, true], "rejected"]);
      assert.deepEqual((await other.list({})).map(({ id }) => id), [a.value ? ONE : TWO]);
    },
  );

  test("a batch has its runs' verdicts, which a later summary leaves", async (journal, other) => {
    const of = (batch) => ({ ...RUNNING, listing: { ...listing, batch } });
    for (const [id, batch] of [[ONE, "x"], [TWO, "y"], [CHILD, "x"]]) {
      await add(journal, id, of(batch));
    }
    const verdict = (passed) => ({ passed, failures: passed ? [] : ["nul \0"], of: "h" });
    for (const [id, passed] of [[ONE, true], [ONE, false], [TWO, true]]) {
      await journal.judge(id, verdict(passed));
    }
    await journal.amend(ONE, () => [{ runs: [{ id: ONE, rows: [row(2)], summary: of("x") }] }]);
    assert.deepEqual([...await other.verdicts("x")], [[ONE, verdict(false)]]);
    assert.deepEqual(await other.batches(9), [
      { id: "x", agent: "a", started: 1001, runs: 2, passed: 0, failed: 1 },
      { id: "y", agent: "a", started: 1001, runs: 1, passed: 1, failed: 0 },
    ]);
    assert.equal((await other.batches(1)).length, 1);
  });

  test(
    "a revision changes with an event and with the owner, and only then",
    async (journal, other) => {
      await add(journal, ONE);
      const both = async () => [await other.revision(), await other.revision(ONE)];
      const seen = [await both()];
      assert.deepEqual(await both(), seen[0]);
      await using lease = await journal.own(ONE);
      seen.push(await both());
      await lease.append({ runs: [{ id: ONE, rows: [row(2)] }] });
      seen.push(await both());
      assert.deepEqual([0, 1].map((at) => new Set(seen.map((pair) => pair[at])).size), [3, 3]);
    },
  );

  test("a prune keeps every tree that a later one goes on from", async (journal) => {
    const chain = [[1, 5], [2, 5], [3, 50], [4, 5]].map(([n, ended]) => ({ n, ended }));
    for (const { n, ended } of chain) {
      await add(journal, uuid(n), {
        ...stopped(uuid(n), "completed", ended),
        continues: n > 1 ? uuid(n - 1) : undefined,
      });
    }
    assert.equal((await journal.prune(10)).pruned, 1);
    assert.deepEqual((await journal.list({})).map(({ id }) => id), [3, 2, 1].map(uuid));
    assert.equal((await journal.prune(100, { dryRun: true })).pruned, 3);
    assert.equal((await journal.prune(100)).pruned, 3);
  });

  test("a prune takes ended trees, and the blobs that no other tree has", async (journal) => {
    const blobs = (...names) => ({
      blobs: new Map(names.map((name) => [name, new Uint8Array([0, 7])])),
    });
    await add(journal, ONE, stopped(ONE, "completed", 5), blobs("own", "shared"));
    await add(journal, TWO, stopped(TWO, "completed", 50), blobs("shared"));
    await add(journal, CHILD);
    const events = row(1).data.length;
    assert.deepEqual({ ...await journal.size(ONE) }, { events, blobs: 4 });
    assert.deepEqual({ ...await journal.size(CHILD) }, { events, blobs: 0 });
    const counts = async (options) => {
      const { pruned, unfinished } = await journal.prune(10, options);
      return [pruned, unfinished];
    };
    assert.deepEqual([await counts({ dryRun: true }), await counts(), await counts()], [[1, 1], [
      1,
      1,
    ], [0, 1]]);
    assert.equal(await journal.blob("own"), undefined);
    assert.deepEqual([...await journal.blob("shared")], [0, 7]);
    assert.deepEqual((await journal.read(TWO)).plan, PLAN.identity);
  });
}
