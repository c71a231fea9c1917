import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { gitWebUrl } from "../../lib/retrieval/connectors/urls.ts";
import { getDocument } from "../../lib/retrieval/mod.ts";
import { isAlive } from "../support/machine.ts";
import { until } from "../support/project.ts";
import { counts, indexed } from "./support.ts";

/** A project with a real repository in upstream/: Ada wrote two files, then Bo changed one. */
async function withRepository() {
  const p = indexed({ "upstream/docs/é b.md": "alpha", "upstream/docs/b.md": "old" }, "");
  const git = (...args) => p.ok(["-C", "upstream", ...args], { bin: "git" });
  const commit = async (name, date) => {
    await git("add", "-A");
    await git(
      "-c",
      `user.name=${name}`,
      "-c",
      "user.email=x@example.com",
      "commit",
      "-m",
      "x",
      `--date=${date}`,
    );
  };
  await git("init", "-b", "trunk");
  await commit("Ada", "2020-01-02T03:04:05Z");
  p.write({
    "upstream/docs/b.md": "beta",
    "upstream/top.md": "gamma",
    "upstream/docs/.env": "beta",
  });
  Deno.symlinkSync("../top.md", p.path("upstream/docs/link.md"));
  await commit("Bo", "2021-01-01T00:00:00Z");
  const configure = (keys) => p.write({ ".ctx/config.toml": `[connectors.git.up]\n${keys}` });
  const get = async (word) => getDocument(p.workspace(), (await p.search(word))[0].id);
  return Object.assign(p, { git, commit, configure, get });
}

const clones = (p, folder) => [...Deno.readDirSync(p.path(folder))].filter((e) => e.isDirectory);

Deno.test("a git source gives each file its author and date, and follows new commits", async () => {
  using p = await withRepository();
  p.configure('url = "upstream"\nroot = "docs"');
  assert.equal((await p.ok(["sync", "git"])).stdout, "git:up: 2 added\n");
  const { source_id, author, updated_at, source_url } = await p.get("alpha");
  assert.deepEqual([source_id, author, updated_at], ["é b.md", "Ada", "2020-01-02T03:04:05Z"]);
  assert.equal(Deno.readTextFileSync(new URL(source_url)), "alpha");
  assert.equal((await p.get("beta")).author, "Bo");
  assert.deepEqual(counts((await p.sync())[0]), { unchanged: 2 });

  await p.git("rm", "docs/b.md");
  p.write({ "upstream/docs/big.md": "delta ".repeat(60_000), "upstream/docs/empty.md": "" });
  await p.commit("Cy", "2022-01-01T00:00:00Z");
  assert.deepEqual(counts((await p.sync())[0]), { added: 2, unchanged: 1, removed: 1 });
  assert.equal((await p.get("delta")).body.length, 360_000);
});

Deno.test("a shallow clone of a branch lies in cache_dir and survives a rewritten history", async () => {
  using p = await withRepository();
  await p.git("branch", "first", "HEAD~");
  const url = pathToFileURL(p.path("upstream"));
  p.configure(`url = "${url}"\nbranch = "first"\nshallow = true\ncache_dir = "cache"`);
  await p.sync();
  assert.deepEqual(await p.find("old"), ["docs/b.md"]);
  assert.ok(p.exists(`cache/${clones(p, "cache")[0].name}/shallow`));
  await p.git("branch", "-f", "first", "trunk");
  assert.deepEqual(counts((await p.sync())[0]), { added: 1, updated: 1, unchanged: 1 });
  await p.git("branch", "-f", "first", "trunk~");
  assert.deepEqual(counts((await p.sync())[0]), { updated: 1, unchanged: 1, removed: 1 });
});

Deno.test("a git source that fails says why and loses nothing", async () => {
  using p = await withRepository();
  p.configure('url = "upstream"');
  await p.sync();
  const faults = {
    'url = "upstream"\nbranch = "nope"': /nope/,
    'url = "upstream"\nroot = "nope"': /no folder "nope"/,
    'url = "gone"': /git failed/,
    'url = "ext::true"': /not allowed/,
  };
  for (const [keys, message] of Object.entries(faults)) {
    p.configure(keys);
    assert.match((await p.sync({ trust: true }))[0].error.message, message);
    assert.deepEqual(await p.find("gamma"), ["top.md"]);
  }
});

Deno.test("a clone that came with the workspace is made anew, so its git config is never used", async () => {
  using p = await withRepository();
  p.configure('url = "upstream"');
  await p.sync();
  const clone = p.path(`.ctx/data/${clones(p, ".ctx/data")[0].name}`);
  Deno.renameSync(clone, p.path("shipped"));
  await p.ok(["-R", "shipped", clone], { bin: "cp" });
  p.write({ [`${clone}/config`]: "[planted]\nkey = 1" });
  assert.deepEqual(counts((await p.sync())[0]), { unchanged: 3 });
  assert.doesNotMatch(p.read(`${clone}/config`), /planted/);
});

Deno.test("web links hold no credentials", () => {
  const link = (remote) => gitWebUrl(remote, "c0", "a b#.md");
  assert.equal(link("git@github.com:o/r.git"), "https://github.com/o/r/blob/c0/a%20b%23.md");
  assert.equal(link("https://u:p@gitlab.com/o/r/"), "https://gitlab.com/o/r/-/blob/c0/a%20b%23.md");
});

/** Stands in for ssh: it leaves its pid, and a child in another session, and never answers. */
const SILENT_SSH = "setsid sleep 600 & echo $$ $! > tmp; mv tmp pids; exec sleep 600 #";
const sshPids = (p) => p.read("pids").trim().split(" ");

Deno.test("a git server that goes silent fails its source, over every transport", async () => {
  using silent = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  await Promise.all(["http", "git", "ssh"].map(async (scheme) => {
    const url = `${scheme}://127.0.0.1:${silent.addr.port}/r.git`;
    using p = indexed({}, `[connectors.git.g]\nurl = "${url}"`);
    const env = {
      GIT_HTTP_LOW_SPEED_TIME: "1",
      GIT_SSH_COMMAND: SILENT_SSH,
      GIT_SSH_VARIANT: "ssh",
    };
    const { stderr } = await p.ok(["sync", "--trust"], { env, code: 1 });
    assert.match(stderr, /git failed: .*(too slow|silent for 1 s)/);
    if (scheme === "ssh") assert.deepEqual(sshPids(p).filter(isAlive), []);
  }));
});

Deno.test("git's helpers end with a sync that is killed", async () => {
  using p = indexed({}, '[connectors.git.g]\nurl = "ssh://127.0.0.1/r.git"');
  const env = { GIT_SSH_COMMAND: SILENT_SSH, GIT_SSH_VARIANT: "ssh" };
  const live = p.start(["sync", "--trust"], { env });
  await until(() => p.exists("pids"));
  live.kill("SIGKILL");
  await until(() => !sshPids(p).some(isAlive));
});
