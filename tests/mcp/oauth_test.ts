import assert from "node:assert/strict";
import { dirname } from "node:path";
import { agentProject, call } from "../support/agents.ts";
import { snapshot } from "../support/project.ts";
import { follow, logIn } from "./oauth_client.ts";
import { protectedServer } from "./oauth_server.ts";
import { APPROVE } from "./support.ts";

function client({ url }, headers = {}) {
  const tools = ["mcp.web.whoami", "workspace.read"];
  const turns = [call("mcp.web.whoami"), call("workspace.read", { path: "note.txt" }), "done"];
  return agentProject(
    { worker: { tools, turns, permissions: { mode: "full" } } },
    { config: { mcp_servers: { web: { url, headers } } }, files: { "note.txt": "" } },
  );
}

const refusal = async (p) => (await p.json(["tool", "mcp", "web"], { code: 1 })).error;

Deno.test("a login is kept private, used, renewed, hidden and deleted", async () => {
  await using server = protectedServer();
  const { state } = server;
  using p = client(server);
  const { error } = await p.go(APPROVE, { code: 1 });
  assert.deepEqual([error.code, error.hint], ["login_required", "run `ctx tool login web`"]);

  assert.equal((await logIn(p)).stdout, "Logged in to web.\n");
  const holders = () =>
    Object.entries(snapshot(p.stateDir))
      .filter(([, text]) => state.issued.some((token) => text.includes(token)))
      .map(([path]) => path);
  const [file] = holders();
  const modeOf = (path) => Deno.statSync(path).mode & 0o777;
  assert.deepEqual([modeOf(file), modeOf(dirname(file))], [0o600, 0o700]);

  p.write({ "note.txt": state.issued[1] });
  state.access.clear();
  const [whoami, note] = await p.calls(APPROVE);
  assert.equal(whoami.output, "you sent Bearer [redacted:login]");
  assert.match(note.output, /\[redacted:login\]/);
  assert.deepEqual(holders(), [file]);

  state.access.clear();
  await Promise.all([1, 2, 3].map(() => p.ok(["tool", "mcp", "web"])));
  assert.equal(state.renewals, 2);

  using clone = client(server);
  clone.env.CTX_STATE_DIR = p.stateDir;
  assert.match((await refusal(clone)).message, /needs a login/);

  state.access.clear();
  state.refresh.clear();
  assert.match((await refusal(p)).message, /could not be renewed: .*invalid_grant/);
  await p.ok(["tool", "logout", "web"]);
  assert.deepEqual(holders(), []);
});

Deno.test("a login takes only the answer to its own request, from its own issuer", async () => {
  await using server = protectedServer();
  using p = client(server, { "X-Team": "a" });
  const answer = (page, fields) => {
    const query = new URLSearchParams({ state: page.searchParams.get("state"), ...fields });
    return follow(`${page.searchParams.get("redirect_uri")}?${query}`);
  };
  const denied = await logIn(p, [], (page) => answer(page, { error: "access_denied" }));
  assert.match(denied.stderr, /cannot log in to web: access_denied/);
  const mixed = await logIn(p, [], (page) => answer(page, { code: "c", iss: "http://127.0.0.1" }));
  assert.match(mixed.stderr, /cannot log in to web: .*issuer/i);
  assert.deepEqual([denied.code, mixed.code, server.state.issued], [1, 1, []]);

  const { code } = await logIn(p, [], async (page) => {
    await answer(page, { code: "forged", state: "guess" });
    await follow(page);
  });
  assert.equal(code, 0);
  server.state.access.clear();
  await p.ok(["tool", "mcp", "web"]);
  assert.deepEqual(server.state.foreign, []);
});

Deno.test("a registered client logs in, and is told of the scope that it lacks", async () => {
  const registered = { client_id: "ours", client_secret: "s3cret-of-the-client" };
  await using server = protectedServer({ client: registered, needsScope: "write" });
  using p = client(server);
  p.env.SECRET = registered.client_secret;
  assert.match((await logIn(p)).stderr, /give --client-id/);
  const flags = ["--client-id", "ours", "--client-secret-env", "SECRET"];
  assert.equal((await logIn(p, flags)).code, 0);
  assert.equal((await refusal(p)).hint, "run `ctx tool login web --scope 'read write'`");
  await logIn(p, [...flags, "--scope", "read write"]);
  server.state.access.clear();
  assert.equal((await p.json(["tool", "mcp", "web"]))[0].name, "mcp.web.whoami");
});
