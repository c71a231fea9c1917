import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { project, ROOT, snapshot } from "../support/project.ts";

export const FORMAT_2 = join(ROOT, "tests/fixtures/format-2");
const KEY = "made-up-key-0123456789";

/** The files of a folder, unpacked, by their paths under `to`. */
export function unpacked(folder, to = ".") {
  const paths = Object.keys(snapshot(folder)).filter((path) => Deno.statSync(path).isFile);
  return Object.fromEntries(paths.map((path) => {
    const bytes = Deno.readFileSync(path);
    const copy = join(to, relative(folder, path));
    return copy.endsWith(".gz") ? [copy.slice(0, -3), gunzipSync(bytes)] : [copy, bytes];
  }));
}

/** The workspace of format 2, with no journal yet. */
export function format2Project() {
  const p = project(unpacked(join(FORMAT_2, "workspace")));
  p.env.FIXTURE_KEY = KEY;
  return p;
}

/** Checks that the files are as the staged run and its follow-up left them. */
export function assertReleased(p) {
  assert.deepEqual(
    [
      ...["version.txt", "app.ini", "docs/café.md"].map(p.read),
      ...["draft.md", "old.txt"].map(p.exists),
    ],
    ["1.1\n", `debug = 0\nkey = ${KEY}\n`, "Café opens.\n", false, false],
  );
}

/** Checks, and goes on with, all that the journal of format 2 holds, in whichever store. */
export async function assertFormat2Journal(p) {
  const agent = (args, options) => p.json(["agent", ...args.split(" ")], options);
  const runs = Object.fromEntries((await agent("history")).map((run) => [run.input, run]));
  assert.deepEqual([runs.again.output, runs.again.continues], ["Still a pixel.", runs.look.id]);
  const { total } = await agent("usage");
  assert.deepEqual([total.runs, total.model_turns], [7, 10]);

  await agent(`export ${runs.again.id} --output ../again.json`);
  const blobs = Object.values(JSON.parse(p.read("../again.json")).blobs).map(atob).join();
  for (const text of ["PNG", "Be brief.", "opens."]) assert.ok(blobs.includes(text), text);

  const { results } = await agent("batch reader cases.jsonl --key first", { code: 1 });
  assert.deepEqual(
    results.map(({ run_id, outcome }) => [run_id, outcome]),
    [[runs["What?"].id, "passed"], [runs["Who?"].id, "failed"]],
  );

  // This makes the private copy again, from the stored list of the base's files.
  const fork = await agent(`continue ${runs.release.id} again`);
  const diff = async ({ id }) => (await p.ok(["agent", "diff", id])).stdout;
  assert.equal(await diff(fork), await diff(runs.tidy));
  await agent(`apply ${runs.tidy.id}`);
  assertReleased(p);
  await agent(`undo ${runs.tidy.id}`);

  assert.match(runs.pause.pending[0].diff, /^\+debug = 0$/m);
  await agent(`approve ${runs.pause.id}`);
  await agent(`resume ${runs.pause.id}`, { code: 3 });
  assert.equal(p.read("version.txt"), "1.1\n");
}
