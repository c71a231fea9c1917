import assert from "node:assert/strict";
import { project } from "../support/project.ts";
import { boxed, engine, LINUX } from "./support.ts";

async function found(p, options) {
  const { checks } = await p.json(["doctor"], options);
  return Object.fromEntries(checks.map(({ name, ...rest }) => [name, rest]));
}

Deno.test("ctx doctor follows a workspace from nothing to ready, and shows no key", async () => {
  using p = project({ "a.md": "alpha" });
  assert.match((await found(p)).config.hint, /ctx init/);
  await p.ok(["init"]);
  const fresh = await found(p);
  assert.deepEqual(Object.keys(fresh), ["config", "sandbox", "git", "state", "keys", "index"]);
  assert.deepEqual([fresh.keys.detail, fresh.index.hint], [
    "not set: OPENAI_API_KEY",
    "run `ctx sync`",
  ]);
  assert.equal(/starts/.test(fresh.sandbox.detail), Boolean(engine));
  await p.ok(["sync"]);
  const { stdout } = await p.ok(["doctor"], { env: { OPENAI_API_KEY: "made-up-key" } });
  assert.match(
    stdout,
    /git +ok +git version[^]*keys +ok +set: OPENAI_API_KEY\nindex +ok +1 document/,
  );

  p.write({ ".ctx/data/ctx.sqlite": "not a database".repeat(99) });
  const broken = await found(p, { env: { CTX_STATE_DIR: p.path("a.md/state") }, code: 1 });
  assert.deepEqual([broken.state.status, broken.index.status], ["failed", "failed"]);
});

Deno.test(
  "what is missing fails ctx doctor only if an agent needs it",
  { ignore: !LINUX },
  async () => {
    using p = boxed(["true"]);
    const { sandbox, git } = await found(p, { env: { PATH: p.base }, code: 1 });
    assert.deepEqual([sandbox.status, git.status], ["failed", "warning"]);
    assert.match(sandbox.hint, /install bubblewrap/);
  },
);
