import assert from "node:assert/strict";
import { Consent } from "../../lib/config/consent.ts";
import { copyIndex } from "../../lib/retrieval/fresh/private_index.ts";
import { Refresher } from "../../lib/retrieval/fresh/refresher.ts";
import { SourceRefresher } from "../../lib/retrieval/fresh/source_refresher.ts";
import { TreeWatcher } from "../../lib/retrieval/fresh/tree_watcher.ts";
import { planWatches } from "../../lib/retrieval/fresh/watch_plan.ts";
import { search } from "../../lib/retrieval/mod.ts";
import { serve } from "../server/support.ts";
import { noNamespaces, READ_ONLY_INDEX, within } from "../support/namespace.ts";
import { until } from "../support/project.ts";
import { random } from "../support/random.ts";
import { embeddingServer } from "./embedding_server.ts";
import { indexed, PROJECT_SOURCE } from "./support.ts";

const TREE = {
  "a.md": "zebra",
  "src/deep/b.md": "zebra",
  "src/node_modules/x/c.md": "zebra",
  "lib/d.md": "zebra",
  ".git/objects/ab": "",
};

const ask = async (server, query, more) =>
  (await server.ask("/tools/search", { query, limit: 1000, ...more })).body;

/** Waits until `find` gives exactly these paths for "zebra". */
async function finds(find, paths) {
  const wanted = paths.toSorted().join();
  await until(async () => (await find("zebra")).sort().join() === wanted, `only ${wanted}`);
}

const onServer = (server) => async (query) =>
  (await ask(server, query)).results.map(({ source_id }) => source_id);

Deno.test("the server follows edits, moves, ignore rules and a lost index", async () => {
  using p = indexed(TREE);
  await using server = await serve(p);
  const find = onServer(server);
  const move = (from, to) => Deno.renameSync(p.path(from), p.path(to));
  assert.deepEqual((await find("zebra")).sort(), ["a.md", "lib/d.md", "src/deep/b.md"]);

  p.write({ "a.md": "horse", "new/er/e.md": "zebra", "lib-x.md": "zebra", ".env": "zebra" });
  await finds(find, ["lib/d.md", "lib-x.md", "new/er/e.md", "src/deep/b.md"]);
  // A folder is replaced, as a switch of branch does, and the new one has to be watched.
  Deno.removeSync(p.path("lib"), { recursive: true });
  move("new", "lib");
  await finds(find, ["lib-x.md", "lib/er/e.md", "src/deep/b.md"]);
  p.write({ "lib/er/f.md": "zebra", "src/.gitignore": "deep/" });
  await finds(find, ["lib-x.md", "lib/er/e.md", "lib/er/f.md"]);
  move("src/.gitignore", "src/was-ignore");
  await finds(find, ["lib-x.md", "lib/er/e.md", "lib/er/f.md", "src/deep/b.md"]);
  p.write({ "src/deep/b.md": "horse" });
  await finds(find, ["lib-x.md", "lib/er/e.md", "lib/er/f.md"]);
  Deno.removeSync(p.path(".ctx/data"), { recursive: true });
  assert.equal((await find("horse")).length, 2);
  assert.equal((await ask(server, "zebra")).warning, undefined);

  p.write({ ".ctx/config.toml": `${PROJECT_SOURCE}exclude_globs = ["a.md"]` });
  await p.sync();
  p.write({ "a.md": "zebra" });
  await until(async () => /stale.*config has changed/.test((await ask(server, "zebra")).warning));
  assert.ok(!(await find("zebra")).includes("a.md"), "what was excluded does not come back");
});

Deno.test("sync --watch ends where a sync would, through random changes and a burst", async () => {
  const inner = '[connectors.filesystem.inner]\nroot = "src"\nexclude_globs = ["x/"]';
  using p = indexed(TREE, PROJECT_SOURCE + inner);
  const watching = p.start(["sync", "--watch"]);
  await until(() => watching.stderr.includes("Watching"));
  const isCurrent = async () =>
    (await p.sync({ dryRun: true })).every((r) => r.added + r.updated + r.removed === 0);
  const { int, pick } = random(20);
  const folder = () =>
    Array.from({ length: 1 + int(3) }, () => pick(["src", "lib", "x"])).join("/");
  const changes = [
    () => p.write({ [`${folder()}/${int(3)}.md`]: `zebra ${int(1000)}` }),
    () => p.write({ [`${folder()}/${int(3)}.md`]: `horse ${int(1000)}` }),
    () => p.write({ [`${folder()}/.gitignore`]: pick(["x/", "1.md", ""]) }),
    () => p.write({ [`${folder()}/node_modules/a/b.md`]: "zebra" }),
    () => Deno.removeSync(p.path(folder()), { recursive: true }),
    () => Deno.renameSync(p.path(folder()), p.path(folder())),
  ];
  for (let round = 0; round < 20; round++) {
    for (let n = 1 + int(8); n > 0; n--) {
      try {
        pick(changes)();
      } catch {
        // The folder was not there, or was in the way.
      }
    }
    await until(isCurrent, `round ${round}`);
  }
  for (let n = 0; n < 1500; n++) p.write({ [`burst/${n % 30}/${n}.md`]: "okapi" });
  await until(isCurrent);
  p.write({ "burst/7/late.md": "giraffe" });
  await until(async () => (await p.find("giraffe")).length === 1);
  Deno.removeSync(p.path("burst/7/late.md"));
  await until(() => watching.stdout.endsWith("filesystem:project: 1 removed\n"));
  watching.kill("SIGINT");
  assert.equal((await watching.done).code, 0);
  assert.match((await p.ok(["sync", "--watch", "--limit", "1"], { code: 2 })).stderr, /--limit/);
});

Deno.test("sync --watch finds a file whose event the system dropped", async () => {
  using p = indexed(TREE);
  const watching = p.start(["sync", "--watch"]);
  await until(() => watching.stderr.includes("Watching"));
  p.write({ "lib/first.md": "okapi" });
  await until(async () => (await p.find("okapi")).length === 1);
  // While the watcher is stopped, these fill Linux's queue of 16,384 events.
  watching.kill("SIGSTOP");
  for (let n = 0; n < 6000; n++) Deno.writeTextFileSync(p.path("a.md"), "zebra");
  p.write({ "lib/late.md": "giraffe" });
  watching.kill("SIGCONT");
  await until(async () => (await p.find("giraffe")).length === 1);
});

Deno.test("a file is found that was saved while its folder ceased to be ignored", async () => {
  using p = indexed(TREE);
  const workspace = p.workspace();
  const options = { consent: new Consent(workspace, {}), signal: new AbortController().signal };
  const source = new SourceRefresher(workspace, "filesystem:project", options);
  let heard = 0;
  using watcher = new TreeWatcher(p.root, [source], {
    onChange: () => heard++,
    onBlind: assert.fail,
  });
  await source.refresh();
  await watcher.replan(source, ["lib"]);
  await source.refresh();

  // Events come in order, so once a.md is heard of, those of the ignored folder have been dropped.
  const before = heard;
  p.write({ "lib/new.md": "okapi", "a.md": "horse" });
  await until(() => heard > before);
  await watcher.replan(source, []);
  await source.refresh();
  assert.deepEqual(await p.find("okapi"), ["lib/new.md"]);
});

Deno.test("watches go around the folders that are not indexed", () => {
  using p = indexed(TREE);
  const leftOut = new Map([[".git", true], [".ctx", false], ["src/node_modules", true]]);
  assert.deepEqual(Object.fromEntries(planWatches(p.root, leftOut)), {
    "": false,
    "lib": true,
    "src": false,
    "src/deep": true,
  });
});

Deno.test("with no watches to be had, nothing falls behind", { ignore: noNamespaces }, async () => {
  using p = indexed(TREE);
  const starved = within(p, "echo 1 > /proc/sys/user/max_inotify_watches");
  {
    await using server = await serve(starved);
    await until(() => /cannot be watched, so it is checked before each search/.test(server.stderr));
    p.write({ "src/deep/new.md": "okapi" });
    assert.deepEqual(await onServer(server)("okapi"), ["src/deep/new.md"]);
  }
  const watching = starved.start(["sync", "--watch"]);
  await until(() => /so it is polled/.test(watching.stderr));
  p.write({ "src/deep/newer.md": "giraffe" });
  await until(async () => (await p.find("giraffe")).length === 1);
});

Deno.test(
  "on a read-only index the server answers, and warns",
  { ignore: noNamespaces },
  async () => {
    using p = indexed(TREE);
    await p.sync();
    await using server = await serve(within(p, READ_ONLY_INDEX));
    const { results, warning } = await ask(server, "zebra");
    assert.equal(results.length, 3);
    assert.match(warning, /may be stale: filesystem:project was not refreshed/);
  },
);

Deno.test("the server embeds new text only when a search by meaning needs it", async () => {
  await using embeddings = embeddingServer();
  using p = indexed(
    { "road.md": "The engine stalls." },
    `${PROJECT_SOURCE}[embedding]\nprovider = "ollama"\nmodel = "m"\nurl = "${embeddings.origin}"`,
  );
  await using server = await serve(p);
  p.write({ "pets.md": "A kitten sleeps." });
  await until(async () => (await ask(server, "kitten")).results.length === 1);
  assert.deepEqual(embeddings.inputs, []);
  assert.equal((await ask(server, "feline", { mode: "semantic" })).results[0].source_id, "pets.md");
});

Deno.test("a copy of the index follows a copy of the tree, and the real one does not", async () => {
  using real = indexed({ "a.md": "zebra", "b.md": "zebra", "c.md": "zebra" });
  using staged = indexed({ "a.md": "zebra", "b.md": "horse", "d.md": "zebra", "e.md": "zebra" });
  await real.sync();
  const workspace = staged.workspace();
  const consent = new Consent(workspace);
  await copyIndex(real.workspace().indexPath, workspace.indexPath);
  const sources = ["filesystem:project"];
  await using refresher = new Refresher(workspace, { sources, consent, isTold: true });
  refresher.touched(["b.md", "c.md", "d.md"].map(staged.path));
  assert.deepEqual(await refresher.refresh(), []);
  const found = await search(workspace, { query: "zebra" }, { consent });
  assert.deepEqual(found.map(({ source_id, stale }) => [source_id, stale]).sort(), [
    ["a.md", false],
    ["d.md", false],
  ]);
  refresher.touched();
  await refresher.refresh();
  assert.deepEqual((await staged.find("zebra")).sort(), ["a.md", "d.md", "e.md"]);
  assert.deepEqual((await real.find("zebra")).sort(), ["a.md", "b.md", "c.md"]);
});
