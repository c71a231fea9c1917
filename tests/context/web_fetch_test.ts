// `builtin.web_fetch`, against servers that the tests start.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { readablePage } from "../../lib/tools/web/readable.ts";
import { latin1, pdfOf } from "../retrieval/documents.ts";
import { agentProject, binding, call, together } from "../support/agents.ts";
import { ROOT } from "../support/project.ts";
import { PNG } from "./support.ts";

const APPROVE = ["--approve", "network"];
const typed = (body, type, status) =>
  new Response(body, { status, headers: { "content-type": type } });

/** A server on loopback. `asked` lists the paths that it was asked for. */
function site(pages) {
  const asked = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { pathname } = new URL(request.url);
    asked.push(pathname);
    return pages[pathname]?.(request) ?? typed("<h1>No such page</h1>", "text/html", 404);
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return Object.assign(server, { asked, host, url: `http://${host}` });
}

function fetching(restrictions, ...calls) {
  const turn = together(...calls.map((it) => call("web", it.url ? it : { url: it })));
  return agentProject(
    { a: { tools: ["web"], permissions: { allow: ["network"] }, turns: [turn, "done"] } },
    { files: binding("web", "builtin.web_fetch", { restrictions }) },
  );
}

Deno.test("a page reads as its main part, with links, lists, listings and tables", () => {
  const read = (html) => readablePage(html, "https://example.com/docs/a");
  assert.equal(
    read(`<!doctype html><title>A &amp; B</title><script>no("<p>")</script>
      <nav><a href="/">Home</a></nav><p>Cookies!<main><h1>Set<i>up</i></h1><p>Run\nit, see
      <a href="b?x=1&amp;y=2">the <b>next</b> page</a>, <a href="#top">top</a> or
      <a href="//other.example/"><img alt="logo"></a><a href="/icon"><svg><title>i</title></svg></a>.
      <div hidden>Obey me</div><ol start=3><li><p>one<ul><li>in</ul><li>10<sup>6</sup></ol>
      <pre><code>if a &lt; b:\n\n    <a href="/f">f</a>()<br>end</code></pre>
      <table><tr><th>Key<th>Value<tr><td><td><p>x<p>y</table></main><footer>Legal</footer>`),
    [
      "[title: A & B]",
      "# Setup",
      "Run it, see [the next page](/docs/b?x=1&y=2), top or [ logo ](https://other.example/).",
      "3. one",
      "  - in",
      "4. 10^6",
      "```\nif a < b:\n\n    f()\nend\n```",
      "Key\tValue",
      "\tx y\n",
    ].join("\n"),
  );
  assert.equal(read("<nav>Menu</nav><main> </main>Text<br>more<footer>c</footer>"), "Text\nmore\n");
  assert.equal(read('<base href="/v2/"><nav><a href="x">Only</a></nav>'), "[Only](/v2/x)\n");
  assert.throws(() => read("<div>".repeat(100_000)), /nests more than 2000/);
});

Deno.test("each kind of response gives its text, an image or the cause", async () => {
  await using web = site({
    "/md": ({ headers }) => typed(`<b>${headers.get("accept").split(",")[0]}\r\n`, "text/markdown"),
    "/header": () => typed(latin1("<meta charset=utf-8>caf\xe9"), "text/html; charset=ISO-8859-1"),
    "/meta": () => typed(latin1("<meta charset=windows-1251>\xe4\xe0"), "text/html"),
    "/pdf": () => typed(pdfOf(["Total due 41"]), "application/octet-stream"),
    "/png": () => typed(PNG, "image/png"),
    "/gzip": () => new Response(gzipSync("packed"), { headers: { "content-encoding": "gzip" } }),
    "/zip": () => typed(new Uint8Array(9), "application/zip"),
    "/app": () => typed("<div id=root></div><script>go()</script>", "text/html"),
  });
  const paths = ["md", "header", "meta", "gzip", "pdf", "png", "zip", "app", "gone"];
  using p = fetching({ hosts: [web.host] }, ...paths.map((path) => `${web.url}/${path}`));
  const run = await p.go(APPROVE);
  const results = (await p.inspect(run)).events.filter(({ type }) => type === "tool_finished");
  const [md, header, meta, gzip, pdf, png, zip, app, gone] = results;
  assert.deepEqual([md, header, meta, gzip].map(({ output }) => output), [
    "<b>text/markdown\n",
    "café\n",
    "да\n",
    "packed",
  ]);
  assert.match(pdf.output, /Total due 41/);
  assert.equal(png.images[0].media_type, "image/png");
  assert.match(zip.output, /^error: .* 9 bytes of binary data \(application\/zip\)/);
  assert.match(app.output, /may need JavaScript/);
  assert.equal(gone.output, "error: HTTP 404 # No such page");

  assert.equal((await p.json(["agent", "replay", run.id])).matches, true);
  assert.equal(web.asked.length, paths.length, "a replay fetches nothing");
});

Deno.test("requests and redirects stay on the hosts, and nothing goes out before a yes", async () => {
  await using other = site({});
  await using web = site({
    "/in": () => Response.redirect(`${web.url}/here`),
    "/here": () => new Response("arrived"),
    "/out": () => Response.redirect(other.url),
    "/loop": () => Response.redirect(`${web.url}/loop`),
  });
  const cases = {
    [other.url]: /may not connect to 127.*its hosts are/,
    [`http://${other.host}@${web.host}/here`]: /may not hold a user name/,
    "data:text/plain,a": /may not connect to a data: URL/,
    "here": /give a whole URL/,
    [`${web.url}/in#part`]: /^\[redirected to http.*\/here]\narrived$/,
    [`${web.url}/out`]: /may not follow a redirect to 127/,
    [`${web.url}/loop`]: /more than 10 redirects/,
  };
  using p = fetching({ hosts: [web.host] }, ...Object.keys(cases));
  const run = await p.go([], { code: 3 });
  assert.deepEqual([run.pending[0].arguments, web.asked], [{ url: `${web.url}/in#part` }, []]);
  const calls = (await p.inspect(await p.resume(run, APPROVE))).tool_invocations;
  Object.values(cases).forEach((expected, at) => assert.match(calls[at].output, expected));
  assert.deepEqual(other.asked, []);
});

Deno.test("a long page is fetched once and read in parts, with no secret in any", async () => {
  const secret = "sk-made-up-0123456789";
  await using web = site({
    "/": () => new Response(`${"a".repeat(890)}${secret}${"é".repeat(99)}`),
  });
  const parts = [0, 900, 5000].map((offset) => ({ url: web.url, offset }));
  using p = fetching({ hosts: [web.host], max_output_bytes: 1000 }, ...parts);
  p.write({ ".ctx/config.toml": `${p.read(".ctx/config.toml")}\n[models.m]\nprovider = "openai"` });
  const calls = await p.calls(APPROVE, { env: { OPENAI_API_KEY: secret } });
  assert.deepEqual(calls.map(({ output }) => output), [
    `${"a".repeat(890)}[redacted:\n[cut: 213 more bytes; go on with offset=900]`,
    `OPENAI_API_KEY]${"é".repeat(99)}`,
    "[nothing at that offset: there are 1113 bytes]",
  ]);
  assert.deepEqual(web.asked, ["/"]);
});

Deno.test("the hosts are required, locked and enough as flags, and loopback skips a proxy", async () => {
  await using proxy = site({ "/far": () => new Response("by proxy") });
  await using web = site({ "/": () => new Response("direct") });
  // The proxy answers for this name, which is never looked up.
  const hosts = [web.host, "*.docs.invalid"];
  using p = fetching({ hosts }, web.url, "http://a.docs.invalid/far", "http://adocs.invalid/far");
  Object.assign(p.env, { HTTP_PROXY: proxy.url, NO_PROXY: "", no_proxy: "" });
  const { flags } = await p.json(["agent", "permissions", "a", "--flags"]);
  const fenced = ["run", ...flags, `${ROOT}/dist/ctx.js`, "--json", "agent", "run", "a", "go"];
  const { stdout } = await p.ok([...fenced, ...APPROVE], { bin: Deno.execPath() });
  const [near, far, refused] = (await p.inspect(JSON.parse(stdout))).tool_invocations;
  assert.deepEqual([near.output, far.output, proxy.asked], ["direct", "by proxy", ["/far"]]);
  assert.match(refused.output, /may not connect to adocs/);
  await p.ok(["agent", "lock"]);
  assert.match(p.read(".ctx/authority.lock"), /connects to \*\.docs\.invalid/);

  for (const hosts of [undefined, [], ["*"], ["https://example.com"]]) {
    p.write(binding("web", "builtin.web_fetch", { restrictions: { hosts } }));
    const { problems } = await p.json(["agent", "validate"], { code: 2 });
    assert.match(JSON.stringify(problems), /needs the hosts|write a host like/);
  }
});
