// Today's program, on copies of the files of format 2. See ../fixtures/README.md.
import assert from "node:assert/strict";
import { join } from "node:path";
import { fingerprint } from "../../lib/base/hash.ts";
import { protectedServer } from "../mcp/oauth_server.ts";
import { agentProject } from "../support/agents.ts";
import {
  assertFormat2Journal,
  assertReleased,
  format2Project,
  FORMAT_2,
  unpacked,
} from "./support.ts";

const fixture = (name) => Deno.readTextFileSync(join(FORMAT_2, name));

/** With `key` in the file at `path` raised, the command is refused and leaves the file alone. */
async function assertNewerRefused(p, path, key, args) {
  const known = p.read(path);
  const newer = known.replace(new RegExp(`"${key}": ?\\d+`), `"${key}":99`);
  p.write({ [path]: newer });
  assert.equal(JSON.parse((await p.run([...args, "--json"])).stdout).error.code, "newer_format");
  assert.equal(p.read(path), newer);
  p.write({ [path]: known });
}

Deno.test("the journal shows its runs and their blobs, and each goes on", async () => {
  using p = format2Project();
  p.write(unpacked(join(FORMAT_2, "state"), p.stateDir));
  await assertFormat2Journal(p);
});

Deno.test("the lock holds, and the exported staged run imports and applies", async () => {
  using p = format2Project();
  await p.ok(["agent", "lock", "--check"]);
  p.write({ "../run.json": fixture("run.json") });
  const command = ["agent", "import", "../run.json"];
  await assertNewerRefused(p, "../run.json", "version", command);
  await p.ok(["agent", "apply", (await p.json(command)).run.id]);
  assertReleased(p);
});

Deno.test("an apply that was killed is finished by the next run", async () => {
  using p = format2Project();
  const folder = join(
    p.stateDir,
    "workspaces",
    fingerprint("format-2"),
    "applying",
    fingerprint(p.root),
  );
  p.write(unpacked(join(FORMAT_2, "applying"), folder));
  const command = ["agent", "run", "reader", "go"];
  await assertNewerRefused(p, join(folder, "plan.json"), "format", command);
  assert.equal(p.read("version.txt"), "1.0\n");
  assert.match((await p.ok(command)).stderr, /is now finished/);
  assertReleased(p);
});

Deno.test("the login is renewed with its stored token", async () => {
  await using server = protectedServer({ client: { client_id: "fixture" } });
  using p = agentProject({ a: {} }, { config: { mcp_servers: { web: { url: server.url } } } });
  const { tokens, discovery } = JSON.parse(fixture("login.json"));
  server.state.refresh.set(tokens.refresh_token, tokens.scope);
  // The servers have other ports each time.
  const moved = {
    [tokens.issuer]: server.issuer,
    [new URL(discovery.resourceMetadataUrl).origin]: new URL(server.url).origin,
  };
  const path = join(p.stateDir, "logins", fingerprint(p.root), `${fingerprint(server.url)}.json`);
  p.write({ [path]: fixture("login.json").replace(/http:[/\d.:]+\d/g, (origin) => moved[origin]) });
  await assertNewerRefused(p, path, "format", ["tool", "login", "web"]);
  await p.ok(["tool", "mcp", "web"]);
  assert.equal(server.state.renewals, 1);
});
