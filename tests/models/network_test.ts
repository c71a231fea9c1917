// Where a request goes and whom it trusts: Azure's addresses, proxies and certificates.
import assert from "node:assert/strict";
import { apiRoot } from "../../lib/config/providers.ts";
import { embeddingServer } from "../retrieval/embedding_server.ts";
import { indexed, PROJECT_SOURCE } from "../retrieval/support.ts";
import { chunk, mockChat } from "../support/mock_chat.ts";
import { ask, researcherProject } from "./agent_project.ts";

const LOOPBACK = { hostname: "127.0.0.1", port: 0, onListen() {} };
const hello = () => new Response(chunk({ content: "Hello" }, "stop"));
const chatAt = (base_url, more) => ({ provider: "openai-chat", model: "m", base_url, ...more });

Deno.test("Azure's versioned API gets its key and version, and a bare resource its path", async () => {
  const seen = [];
  await using server = Deno.serve(LOOPBACK, ({ url, headers }) => {
    seen.push([url, headers.get("api-key"), headers.get("authorization")]);
    return hello();
  });
  const deployment = `http://127.0.0.1:${server.addr.port}/openai/deployments/d`;
  const whole = `${deployment}/chat/completions?api-version=2024-10-21`;
  using p = researcherProject({
    key: chatAt(`${deployment}?api-version=2024-10-21`, { api_key_env: "KEY" }),
    entra: chatAt(whole, { api_key_env: "TOKEN" }),
  });
  Object.assign(p.env, { KEY: "0123456789abcdef", TOKEN: "eyJ0.made.up", CTX_TRUST: "1" });
  for (const alias of ["key", "entra"]) await p.ok(ask(alias));
  assert.deepEqual(seen, [[whole, p.env.KEY, null], [whole, null, `Bearer ${p.env.TOKEN}`]]);
  assert.equal(apiRoot("https://r.openai.azure.com/"), "https://r.openai.azure.com/openai/v1");
});

Deno.test("a model, an embedding server and a script's host on loopback are reached past HTTP_PROXY", async () => {
  const proxied = [];
  await using proxy = Deno.serve(LOOPBACK, ({ url }) => (proxied.push(url), hello()));
  const env = {
    HTTP_PROXY: `http://127.0.0.1:${proxy.addr.port}`,
    NO_PROXY: "",
    no_proxy: "",
    CTX_TRUST: "1",
  };
  await using mock = mockChat(["direct"]);
  using p = researcherProject({
    number: chatAt(mock.url),
    name: chatAt(mock.url.replace("127.0.0.1", "localhost")),
    // The proxy answers for this name, which is never looked up.
    far: chatAt("http://model.invalid/v1"),
  });
  Object.assign(p.env, env);
  for (const alias of ["number", "name"]) assert.equal((await p.json(ask(alias))).output, "direct");

  await using vectors = embeddingServer();
  using q = indexed(
    { "a.md": "cat" },
    `${PROJECT_SOURCE}[embedding]\nprovider = "ollama"\nmodel = "m"\nurl = "${vectors.origin}"`,
  );
  Object.assign(q.env, env);
  await q.ok(["sync"]);
  assert.deepEqual(vectors.inputs, ["cat"]);

  await using near = Deno.serve(LOOPBACK, () => new Response("direct"));
  q.write({
    "t.lua": `tool = { name = "t", description = "d", parameters = {} }
      function tool.execute() return http.get("http://127.0.0.1:${near.addr.port}").body end`,
  });
  assert.match((await q.ok(["tool", "test", "t.lua"])).stdout, /direct/);
  assert.deepEqual(proxied, []);
  assert.equal((await p.json(ask("far"))).output, "Hello");
});

Deno.test("a company's authority is trusted from the system's store, or else the hint says how", async () => {
  using p = researcherProject({});
  const certify = (name, ...more) =>
    p.ok([
      ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2".split(" "),
      ...[
        "-keyout",
        p.path(`${name}.key`),
        "-out",
        p.path(`${name}.pem`),
        "-subj",
        `/CN=${name}`,
        ...more,
      ],
    ], { bin: "openssl" });
  await certify("ca");
  await certify("server", ...[
    "-CA",
    p.path("ca.pem"),
    "-CAkey",
    p.path("ca.key"),
    "-addext",
    "subjectAltName=IP:127.0.0.1",
    "-addext",
    "basicConstraints=CA:FALSE",
  ]);
  const [cert, key] = ["pem", "key"].map((end) => Deno.readTextFileSync(p.path(`server.${end}`)));
  await using server = Deno.serve({ ...LOOPBACK, cert, key }, hello);
  using q = researcherProject({ inside: chatAt(`https://127.0.0.1:${server.addr.port}/v1`) });

  q.write({
    "get.lua": `tool = { name = "get", description = "d", parameters = {} }
      function tool.execute() return http.get("https://127.0.0.1:${server.addr.port}").body end`,
  });

  // A store that cannot be read is no failure by itself.
  q.env.SSL_CERT_FILE = p.path("missing.pem");
  const { stderr } = await q.ok(ask("inside"), { code: 1 });
  assert.match(stderr, /UnknownIssuer\nhint: .*NODE_EXTRA_CA_CERTS/);
  assert.doesNotMatch(stderr, /trying again/);
  const refused = await q.ok(["tool", "test", "get.lua", "--trust"], { code: 1 });
  assert.match(refused.stderr, /invalid peer certificate: UnknownIssuer; .*NODE_EXTRA_CA_CERTS/);
  for (const variable of ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"]) {
    q.env[variable] = p.path("ca.pem");
    assert.equal((await q.json(ask("inside"))).output, "Hello");
    assert.match((await q.ok(["tool", "test", "get.lua", "--trust"])).stdout, /Hello/);
    delete q.env[variable];
  }
});
