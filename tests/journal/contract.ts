// What every store of the journal has to do. `store()` gives an empty one: disposable, with an
// `open()` that connects to it anew, as another process would.
import assert from "node:assert/strict";

const PLAN = { hash: "p", identity: { workspace: "w", agents: {}, tools: {} } };
const row = (sequence, data = {}) => ({
  sequence,
  type: sequence === 1 ? "run_started" : "note",
  at: 1000 + sequence,
  active_ms: sequence,
  data: JSON.stringify({ plan: PLAN.hash, ...data }),
});
const RUNNING = { agent: "a", status: "running" };
const stopped = (id, status, ended) => ({ agent: "a", status, record: { id, status }, ended });
const uuid = (n) => `${String(n).padStart(8, "0")}-0000-4000-8000-000000000000`;
const [ONE, TWO, CHILD] = [uuid(1), uuid(2), uuid(30)];

async function add(journal, id, summary = RUNNING, more = {}) {
  await using lease = await journal.own(id);
  return await lease.append({ runs: [{ id, rows: [row(1)], summary }], plan: PLAN, ...more });
}

const sequences = async (journal, id) =>
  (await journal.read(id)).runs.find((run) => run.id === id).rows.map(({ sequence }) => sequence);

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
      tree.runs.map(({ id, rows }) => [id, rows.map((each) => ({ ...each }))]),
      [[ONE, [row(1), odd]], [CHILD, [row(1)]]],
    );
    assert.deepEqual({ ...await other.find({ id: CHILD }) }, { id: CHILD, root: ONE });
    for (const id of ["9", "", "%"]) assert.equal(await other.find({ id }), undefined);
    await assert.rejects(async () => await other.read("000"), { code: "ambiguous" });
    await assert.rejects(async () => await other.read("9"), { code: "not_found" });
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

  test("a prune takes ended trees, and the blobs that no other tree has", async (journal) => {
    const blobs = (...names) => ({
      blobs: new Map(names.map((name) => [name, new Uint8Array([0, 7])])),
    });
    await add(journal, ONE, stopped(ONE, "completed", 5), blobs("own", "shared"));
    await add(journal, TWO, stopped(TWO, "completed", 50), blobs("shared"));
    await add(journal, CHILD);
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
