// However a staged run ends, its private copy keeps no configured secret.
import assert from "node:assert/strict";
import { snapshot } from "../support/project.ts";
import { fixer, OUTSIDE, outside, patch, read } from "./support.ts";

const secret = "s3cr3t-value-0123456789";

/** The run edits `app.ini` and reads `local` before its `last` turn. A follow-up joins all three. */
function withSecrets({ old, local, ignored, last }) {
  const turns = [patch("app.ini", "= 1", "= 2"), read(local), last];
  const p = fixer([...turns, outside(`cat app.ini ${old} ${local} > all`)], {
    "app.ini": `${secret} = 1`,
    [old]: secret,
    [local]: secret,
    ".gitignore": ignored,
  }, { config: { server: { token_env: "TOKEN" } } });
  p.env.TOKEN = secret;
  return p;
}

const isStored = (p) => Object.values(snapshot(p.stateDir)).join().includes(secret);

async function assertFollowUpIsWhole(p, id) {
  const second = await p.json(["agent", "continue", id, "more", ...OUTSIDE]);
  assert.ok(!isStored(p));
  await p.apply(second);
  assert.equal(p.read("all"), `${secret} = 2${secret}${secret}`);
}

Deno.test("an ended run's copy holds no secret, and a follow-up has the files whole", async () => {
  using p = withSecrets({ old: "old.ini", local: "local.yml", ignored: "local.yml", last: "one" });
  const { id } = await p.stage();
  assert.ok(!isStored(p));
  p.write({ "new.ini": secret });
  await assertFollowUpIsWhole(p, id);
});

Deno.test("the copy of a paused run holds no secret once that is cancelled", async () => {
  const last = outside("true");
  using p = withSecrets({ old: "src/old.ini", local: "conf/local.yml", ignored: "conf/", last });
  const { id } = await p.stage([], { code: 3 });
  assert.ok(isStored(p));
  await p.ok(["agent", "cancel", id]);
  assert.ok(!isStored(p));
  await assertFollowUpIsWhole(p, id);
});
