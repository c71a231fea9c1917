import assert from "node:assert/strict";
import { loadWasm } from "../../lib/lua/load_wasm.ts";
import { workerRunner } from "../../lib/lua/worker_runner.ts";
import { evaluate, Halt } from "../../lib/lua/vm/evaluate.ts";
import { project } from "../support/project.ts";
import { job, listener, never } from "./support.ts";

function vmTest(name, body) {
  Deno.test(name, async () => {
    await using runner = workerRunner();
    await body((text, options, host) => runner.run(job(text, options), host), runner);
  });
}

vmTest("scripts get plain tables, integers, nil and byte strings", async (run) => {
  const args = { list: [1, 2.5, "é"], none: null, text: "a\0é", empty: [], nested: { a: {} } };
  const result = await run(
    `local kinds = {}
    for _, item in ipairs(params.list) do kinds[#kinds + 1] = math.type(item) or type(item) end
    return { kinds = kinds, size = #params.list, type = type(params), absent = params.none == nil,
      bytes = #params.text, half = base64.encode(params.text:sub(3, 3)), same = params,
      sum = "5" + 1, shown = string.format("%d %.2f", params.list[1], params.list[1]) }`,
    { args },
  );
  const { none: _, ...same } = args;
  assert.deepEqual(result, {
    ...{ kinds: ["integer", "float", "string"], size: 3, type: "table", absent: true },
    ...{ bytes: 4, half: "ww==", same, sum: 6, shown: "1 1.00" },
  });
});

vmTest("results become JSON, or say why they cannot", async (run) => {
  assert.deepEqual(
    await run(`return { { 1, nil, 3 }, { [10] = "x" }, 0/0, math.maxinteger, "\\xc3", false }`),
    [[1, null, 3], { 10: "x" }, null, "9223372036854775807", "\ufffd", false],
  );
  assert.equal(await run("return"), null);
  assert.deepEqual(Object.keys(await run("return { __proto__ = { a = 1 } }")), ["__proto__"]);
  await assert.rejects(run("local t = {} t.t = t return t"), /t\.lua: .*contains itself/);
  await assert.rejects(run("return { print }"), /a function cannot be turned into JSON/);
  await assert.rejects(
    run(`local t = { ("x"):rep(1e6) } for i = 1, 40 do t = { t, t } end return t`),
    /too large/,
  );
});

vmTest("json, base64 and crypto give the standard answers", async (run) => {
  const text = '{"a":[],"id":9007199254740993,"o":{},"s":"é\\u0000"}';
  assert.deepEqual(
    await run(
      `return { json.encode(json.parse(params.text)), base64.decode("/wA=") == "\\xff\\0",
        crypto.sha256("abc"), crypto.hmac_sha256("Jefe", "what do ya want for nothing?"),
        (pcall(json.parse, "{")), (pcall(base64.decode, "!")), (pcall(crypto.sha256)) }`,
      { args: { text } },
    ),
    [
      text,
      true,
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
      "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
      false,
      false,
      false,
    ],
  );
});

vmTest("os keeps its clock and calendar", async (run) => {
  const [now, ...rest] = await run(
    `return { os.time(), os.date("!%Y-%m-%dT%H:%M:%SZ", 1609632245), os.date("!%c|%j %U %W %G-%V %I%p %%", 1609632245),
      os.date("%F %T", os.time({ year = 2024, month = 2, day = 30, hour = 7 })), math.type(os.clock()) }`,
  );
  assert(Math.abs(now - Date.now() / 1000) < 600);
  assert.deepEqual(rest, [
    "2021-01-03T00:04:05Z",
    "Sun Jan  3 00:04:05 2021|003 01 00 2020-53 12AM %",
    "2024-03-01 07:00:00",
    "float",
  ]);
});

vmTest("what reaches outside is absent, and so is an API that is not listed", async (run) => {
  const body =
    `return { io, require, debug, package, dofile, loadfile, os.execute, os.getenv, os.exit,
    os.remove, http, fs, env, log, sleep, base64, crypto, context.search, (load(string.dump(function() end))) }`;
  assert.deepEqual(await run(body, { access: { apis: ["json"] } }), {});
  assert.equal(
    await run(`x = 2 return load("return x")() + load("return x", "n", "t", { x = 3 })()`),
    5,
  );
  assert.equal(await run("return x"), null, "a VM is never used twice");
});

vmTest("errors name the file and the line", async (run, runner) => {
  for (
    const [body, message] of [
      ['error("no")', "t.lua:2: no"],
      ['\nerror("no", 0)', "t.lua:3: no"],
      ['assert(false, "no")', "t.lua:2: no"],
      ["error({ status = 7 })", 't.lua:2: {"status":7}'],
      ['error(setmetatable({}, { __tostring = function() return "no" end }))', "t.lua:2: no"],
      ["return params.a.b", /^t\.lua:2: attempt to index a nil value/],
      ['json.parse("{")', /^t\.lua:2: invalid JSON/],
      ["base64.encode({})", /^t\.lua:2: bad argument #1 to 'encode'/],
      ["local = 1", /^t\.lua:2: <name> expected/],
      ["local function f() return 1 + f() end return f()", /^t\.lua:2: stack overflow/],
      ['local function f() return ("x"):gsub(".", f) end f()', /^t\.lua:2: C stack overflow/],
    ]
  ) await assert.rejects(run(body), { code: "tool_error", message });
  const file = `${"deep/".repeat(20)}t.lua`;
  await assert.rejects(run('error("no")', { file }), { message: `${file}:2: no` });
  await assert.rejects(run("local = 1", { file }), { message: new RegExp(`^${file}:2: <name>`) });
  const whole = (source) =>
    runner.run({ ...job(""), script: { file: "t.lua", folder: "/", source } });
  await assert.rejects(whole(""), /must define a global table named tool/);
  await assert.rejects(whole("tool = {}"), /must define the function tool.execute/);
  assert.equal(await whole("#!/usr/bin/lua\nreturn { execute = function() return 1 end }"), 1);
});

vmTest("memory is capped", async (run) => {
  const body = `local t = {} while true do t[#t + 1] = ("x"):rep(1000):rep(10000) end`;
  await assert.rejects(run(body), /t\.lua: not enough memory: a script may use 256 MiB/);
  assert.equal(await run("return 1"), 1);
});

vmTest("nothing that a script does can swallow a stop", async (run) => {
  await using server = listener();
  const access = { hosts: [server.host] };
  const spin = "function() log.info('in') while true do end end";
  for (
    const body of [
      `while true do pcall(${spin}) http.get(params.url) end`,
      `xpcall(${spin}, function() http.get(params.url) end) return 1`,
      `while true do coroutine.resume(coroutine.create(${spin})) end`,
      `local x <close> = setmetatable({}, { __close = function() http.get(params.url) end }); (${spin})()`,
      `table.sort({ 1, 2 }, ${spin})`,
      "log.info('in') pcall(sleep, 1000) http.get(params.url)",
    ]
  ) {
    const stop = new AbortController();
    const host = { signal: stop.signal, log: () => stop.abort(new Error("stopped")) };
    await assert.rejects(run(body, { access, args: { url: server.url } }, host), /stopped/);
  }
  await assert.rejects(run("while true do pcall(sleep, 0) end", { timeoutSeconds: 0.1 }), {
    code: "timeout",
    message: "t.lua timed out after 0.1 s",
  });
  assert.deepEqual(server.requests, []);
});

vmTest("http sends what it is given, and blocks anywhere in a script", async (run) => {
  await using server = listener(({ path }) =>
    path === "/bytes"
      ? new Response(new Uint8Array([255, 0]), { status: 404, headers: { "X-Kind": "raw" } })
      : Response.json({ n: 1, none: null })
  );
  const result = await run(
    `local url = params.url
    local raw = http.put(url .. "/bytes", "\\xfe\\0")
    local sent = http.post(url .. "/a?x=1", { k = "é" }, { params = { q = "a&b=c", n = 2 }, headers = { Key = "v" } })
    local inside = coroutine.wrap(function() return (("x"):gsub(".", function() return http.get(url).json.n end)) end)()
    return { raw.status, raw.ok, raw.body == "\\xff\\0", raw.json == nil, raw.headers["x-kind"], sent.json, inside }`,
    { args: { url: server.url }, access: { hosts: [server.host] } },
  );
  assert.deepEqual(result, [404, false, true, true, "raw", { n: 1 }, "1"]);
  const [put, post] = server.requests;
  assert.deepEqual([put.method, [...put.body]], ["PUT", [254, 0]]);
  assert.deepEqual(
    [
      post.search,
      post.headers.key,
      post.headers["content-type"],
      new TextDecoder().decode(post.body),
    ],
    ["?x=1&n=2&q=a%26b%3Dc", "v", "application/json", '{"k":"é"}'],
  );
});

vmTest("http stays on the granted hosts, through redirects too", async (run) => {
  await using other = listener();
  await using server = listener(({ path }) =>
    path === "/slow"
      ? never()
      : Response.redirect(path === "/loop" ? `${server.url}/loop` : other.url)
  );
  const get = (url, ...hosts) =>
    run(`return http.get(params.url, { headers = { ["X-Key"] = "k" } }).status`, {
      args: { url },
      access: { hosts },
    });
  await assert.rejects(get(other.url, server.host), /may not connect to 127.*it is not granted/);
  await assert.rejects(get(server.url, server.host), /may not follow a redirect to 127/);
  await assert.rejects(get("file:///nowhere", "*"), /may not connect to a file: URL/);
  await assert.rejects(get(`${server.url}/loop`, server.host), /more than 10 redirects/);
  assert.deepEqual(other.requests, []);
  assert.equal(await get(server.url, "127.0.0.1"), 200);
  assert.equal(other.requests[0].headers["x-key"], undefined);

  const options = {
    args: { url: `${server.url}/slow?key=hush` },
    access: { hosts: [server.host] },
  };
  await assert.rejects(run(`http.post(params.url, "", { timeout = 0.2 })`, options), {
    message: `t.lua:2: POST to ${server.host} failed: timed out after 0.2 s`,
    cutShort: true,
  });
});

vmTest("a request that found no server is known to have had no effect", async (run) => {
  const gone = listener();
  await gone[Symbol.asyncDispose]();
  await assert.rejects(
    run(`http.post("${gone.url}/?key=hush", "")`, { access: { hosts: [gone.host] } }),
    (error) => /refused/i.test(error.message) && !/hush/.test(error.message) && !error.cutShort,
  );
});

vmTest("fs reads under the script's folder alone, and env the listed names", async (run) => {
  using p = project({
    "s/a.md": "\ufeffé",
    "s/sub/b.md": "bb",
    "s/.env": "KEY=1",
    "outside.md": "no",
  });
  Deno.symlinkSync(p.path("outside.md"), p.path("s/link.md"));
  const inFolder = (body) => run(body, { folder: p.path("s") });
  assert.equal(await inFolder(`return fs.read("a.md") .. fs.read(fs.list("sub")[1].path)`), "ébb");
  const listed = async (glob) =>
    (await inFolder(`return fs.list(".", "${glob}")`)).map(({ path, size }) => [path, size]);
  assert.deepEqual(await listed("*"), [["a.md", 5]]);
  assert.deepEqual(await listed("**/*.md"), [["a.md", 5], ["sub/b.md", 2]]);
  for (const path of ["../outside.md", "link.md", p.path("outside.md")]) {
    await assert.rejects(inFolder(`return fs.read("${path}")`), /outside the script's folder/);
  }
  await assert.rejects(inFolder(`return fs.read(".env")`), /may hold credentials/);
  await assert.rejects(inFolder(`return fs.read("none")`), /t\.lua:2: .*"none" does not exist/);

  const access = { env: ["PATH", "CTX_TEST_UNSET"] };
  assert.deepEqual(await run(`return { env.get("PATH"), env.get("CTX_TEST_UNSET") }`, { access }), [
    Deno.env.get("PATH"),
  ]);
  await assert.rejects(run(`return env.get("HOME")`, { access }), /may not read the variable HOME/);
});

Deno.test("the VM itself ends at the first checkpoint that says stop", async () => {
  const module = await loadWasm();
  const spin = "function() while true do end end";
  for (
    const body of [
      `while true do pcall(${spin}) print() end`,
      `xpcall(${spin}, print) print()`,
      `coroutine.resume(coroutine.create(${spin})) print()`,
      `local x <close> = setmetatable({}, { __close = print }); (${spin})()`,
    ]
  ) {
    let [checks, lines] = [0, 0];
    const checkpoint = () => {
      if (++checks === 3) throw new Halt();
    };
    evaluate(module, job(body), { apis: {}, context: {}, log: () => lines++, checkpoint });
    assert.deepEqual([checks, lines], [3, 0], body);
  }
});
