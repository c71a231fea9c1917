import assert from "node:assert/strict";
import { accessOf } from "../../lib/server/access.ts";
import { httpApp } from "../../lib/server/http.ts";
import { listen, parseAddress } from "../../lib/server/listen.ts";
import { isAlive } from "../support/machine.ts";
import { until } from "../support/project.ts";
import { childrenOf, luaTool, serve, site } from "./support.ts";

const TOKEN = "a-token-that-is-long-enough";

/** The routes in this process, with no socket, where a request can carry any Host. */
function app(access, tools = [], log = () => {}) {
  const offer = { tools, profiles: [], redact: (text) => text, warn: log };
  const routes = httpApp(offer, { address: { loopback: true }, origins: [], ...access });
  return (headers, path = "/tools/list", method = "GET") =>
    routes.fetch(
      new Request(`http://127.0.0.1:7331${path}`, {
        method,
        headers: { host: "127.0.0.1:7331", ...headers },
      }),
    );
}

Deno.test("only our own names and the allowed origins pass", async () => {
  const ask = app({ origins: ["https://app.example"] });
  for (const host of ["localhost:7331", "[::1]:7331", "127.0.0.1:9000", "app.example"]) {
    assert.equal((await ask({ host })).status, 200, host);
  }
  for (
    const host of ["other.example", "127.0.0.1.other.example", "x@localhost", "0.0.0.0:7331", ""]
  ) {
    for (const path of ["/health", "/mcp"]) {
      assert.equal((await ask({ host }, path)).status, 403, host);
    }
  }
  for (
    const origin of ["null", "http://localhost:3000", "http://app.example", "https://app.example.x"]
  ) {
    const { status, headers } = await ask({ origin });
    assert.deepEqual([status, headers.get("access-control-allow-origin")], [403, null], origin);
  }
  assert.equal((await ask({ origin: "http://localhost:7331" })).status, 200);
});

Deno.test("an allowed page gets CORS headers, on its preflight and on errors too", async () => {
  const origin = "https://app.example";
  const ask = app({ origins: [origin], token: TOKEN });
  for (
    const [answer, status] of [
      [await ask({ origin }, "/mcp", "OPTIONS"), 204],
      [await ask({ origin }), 401],
      [await ask({ origin, authorization: `Bearer ${TOKEN}` }), 200],
    ]
  ) {
    assert.deepEqual([answer.status, answer.headers.get("access-control-allow-origin")], [
      status,
      origin,
    ]);
  }
});

Deno.test("beyond loopback any name passes, but only with the token", async () => {
  const ask = app({ address: { loopback: false }, token: TOKEN });
  assert.equal((await ask({ host: "ctx.example" })).status, 401);
  assert.equal((await ask({ host: "ctx.example", authorization: `bearer ${TOKEN}` })).status, 200);
});

Deno.test("a bug's details go to the log, not to the client", async () => {
  const logged = [];
  const execute = () => Promise.reject(new TypeError("private detail"));
  const ask = app({}, [{ name: "bug", execute }], (line) => logged.push(line));
  assert.deepEqual(await (await ask({}, "/tools/bug", "POST")).json(), {
    error: { code: "internal", message: "internal error; see the server's log" },
  });
  assert.match(logged[0], /private detail\n +at /);
});

Deno.test("settings that would open the server, or cannot work, are refused", () => {
  const access = (server) =>
    accessOf({ bind: "127.0.0.1:0", allowed_origins: [], ...server }, () => {});
  for (const bind of ["0.0.0.0:7331", "[::]:7331", "ctx.example:80", "0:7331"]) {
    assert.throws(() => access({ bind }), { code: "token_required" });
  }
  for (const bind of ["7331", "localhost", "127.0.0.1:70000", "http://localhost:1"]) {
    assert.throws(() => access({ bind }), /not an address/);
  }
  for (const origin of ["localhost:3000", "https://a.example/app", "https://*.example"]) {
    assert.throws(() => access({ allowed_origins: [origin] }), /is no origin/);
  }
  assert.throws(() => access({ token_env: "CTX_TEST_UNSET" }), { code: "missing_secret" });
  assert.deepEqual(access({ allowed_origins: ["HTTPS://A.example:443/"] }).origins, [
    "https://a.example",
  ]);
});

Deno.test("the running server wants its token, bounds bodies, and names a port in use", async () => {
  using p = site('[server]\ntoken_env = "TOKEN"');
  Object.assign(p.env, { TOKEN: TOKEN, CTX_TRUST: "1" });
  await using server = await serve(p);
  const headers = { authorization: `Bearer ${TOKEN}` };
  assert.equal((await server.ask("/health")).status, 200);
  for (const path of ["/mcp", "/tools/sources", "/profiles/triage/prompt"]) {
    for (const wrong of [{}, { authorization: `Bearer ${TOKEN}x` }]) {
      const refusal = await server.ask(path, {}, { headers: wrong });
      assert.deepEqual([refusal.status, refusal.headers.get("www-authenticate")], [401, "Bearer"]);
    }
    const huge = " ".repeat((4 << 20) + 1);
    for (const body of [huge, new Blob([huge]).stream()]) {
      assert.equal((await server.ask(path, {}, { headers, body })).status, 413);
    }
  }
  assert.equal((await server.ask("/tools/sources", "{}".padEnd(4 << 20), { headers })).status, 200);

  const { stderr } = await p.ok(["serve", "mcp", "--bind", new URL(server.url).host], { code: 1 });
  assert.match(stderr, /cannot listen on 127\.0\.0\.1:\d+: the port is already in use\nhint: /);
});

Deno.test("SIGTERM lets an open request finish, and leaves no process", async () => {
  const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const gate = listen(parseAddress("127.0.0.1:0"), () => {
    arrived.resolve();
    return released.promise;
  });
  using p = site('[tools.script.wait]\npath = "wait.lua"', {
    "wait.lua": luaTool(`return http.get("${gate.url}").body`),
  });
  await using server = await serve(p, { flags: ["--trust"] });
  const open = server.ask("/tools/wait", {});
  await arrived.promise;
  const children = childrenOf(server.child.pid);
  server.kill("SIGTERM");
  await until(() => server.stderr.includes("Finishing open requests"));
  released.resolve(new Response("in time"));
  assert.deepEqual((await open).body, { result: "in time" });
  assert.equal((await server.done).code, 0);
  assert.equal(children.length, 1);
  await until(() => !children.map(String).some(isAlive));
  await gate.drain();
});
