// Files that go with a run's input.
import assert from "node:assert/strict";
import { APPROVE, unruly } from "../mcp/support.ts";
import { ADAPTERS } from "../models/adapters.ts";
import { docx, latin1, paragraph, pdfOf } from "../retrieval/documents.ts";
import { agentProject } from "../support/agents.ts";
import { played, PNG } from "./support.ts";

const attach = (...names) => names.flatMap((name) => ["--attach", name]);

/** The images in a request to any provider, as data URLs. */
function imagesIn(value) {
  if (value?.type === "input_image") return [value.image_url];
  if (value?.type === "image_url") return [value.image_url.url];
  if (value?.type === "image") {
    return [`data:${value.source.media_type};base64,${value.source.data}`];
  }
  return value && typeof value === "object" ? Object.values(value).flatMap(imagesIn) : [];
}

Deno.test("images reach each provider as images, after a resume and on another machine", async () => {
  for (const { provider, mock: serve } of ADAPTERS) {
    await using mock = serve([{ text: "a dot", fault: [401] }]);
    const agents = { a: { model: { provider, model: "m", base_url: mock.url } } };
    const config = { workspace: { id: "shared" } };
    using p = agentProject(agents, { config, files: { "shot.jpg": PNG, "n.txt": "a note\n" } });
    using other = agentProject(agents, { config });
    const run = await p.go(attach("shot.jpg", "n.txt"), { code: 1 });
    await p.ok(["agent", "export", run.id, "--output", other.path("run.json")]);
    await other.ok(["agent", "import", "run.json"]);
    Deno.removeSync(p.path("shot.jpg"));
    p.write({ "n.txt": "changed" });
    assert.equal((await p.resume(run)).output, "a dot");
    assert.equal((await other.resume(run)).output, "a dot");

    const [first, ...later] = mock.requests;
    assert.deepEqual(imagesIn(first), [`data:image/png;base64,${PNG.toBase64()}`]);
    assert.match(JSON.stringify(first), /shot\.jpg.{1,8}\[image 1\].*a note/);
    assert.deepEqual(later, [first, first]);
    assert.equal((await p.json(["agent", "replay", run.id])).matches, true);
  }
});

Deno.test("so do the images that workspace.read and an MCP tool give", async () => {
  const other = Uint8Array.of(...PNG, 0);
  const image = { type: "image", mimeType: "image/png", data: other.toBase64() };
  const calls = [{ name: "workspace_read", arguments: { path: "a.png" } }, {
    name: "mcp_s_fixture",
  }];
  for (const { provider, mock: serve } of ADAPTERS) {
    await using mock = serve([{ calls }, { text: "two dots", fault: [401] }]);
    const model = { provider, model: "m", base_url: mock.url };
    const options = {
      agent: { model, tools: ["workspace.read", "mcp.s.fixture"] },
      config: { workspace: { id: "shared" } },
    };
    const files = { "a.png": PNG, "result.json": JSON.stringify({ content: [image] }) };
    using here = unruly(["fixture"], [], { ...options, files });
    using there = unruly(["fixture"], [], options);
    const run = await here.go(APPROVE, { code: 1 });
    await here.ok(["agent", "export", run.id, "--output", there.path("run.json")]);
    await there.ok(["agent", "import", "run.json"]);
    for (const p of [here, there]) await p.resume(run, [...APPROVE, "--restart-mcp"]);

    const [, first, ...later] = mock.requests;
    const urls = [PNG, other].map((bytes) => `data:image/png;base64,${bytes.toBase64()}`);
    assert.deepEqual(imagesIn(first), urls);
    assert.deepEqual(later, [first, first]);
  }
});

Deno.test("text and documents follow the input as text, from a path or from memory", async () => {
  const utf16 = new Uint8Array(
    Uint16Array.from("\ufeffnaïve\r\nb\r\n", (c) => c.charCodeAt(0)).buffer,
  );
  using p = played({ a: {} }, undefined, {
    files: {
      "sub/wide.txt": utf16,
      "scan": pdfOf(["Total due 41"]),
      "memo.DOCX": docx(paragraph("Ship on Friday")),
      "../outside.log": "far",
    },
  });
  const run = await p.open({ cwd: p.path("sub") }).run("a", "the task", {
    attach: ["wide.txt", "wide.txt", "../scan", "../memo.DOCX", "../../outside.log", {
      name: "made.csv",
      bytes: latin1("x,y"),
    }],
  });
  assert.equal(run.input, "the task");
  const [input, ...blocks] = p.requests[0].messages[0].text.split("\n\n<file path=");
  assert.equal(input, "the task");
  assert.equal(blocks.length, 5);
  assert.equal(blocks[0], '"sub/wide.txt">\n1\tnaïve\n2\tb\n</file>');
  assert.match(blocks[1], /^"scan">[^]*Total due 41/);
  assert.match(blocks[2], /^"memo.DOCX">\nShip on Friday/);
  assert.deepEqual(blocks.slice(3), [
    '"outside.log">\n1\tfar\n</file>',
    '"made.csv">\n1\tx,y\n</file>',
  ]);
});

Deno.test("what cannot be sent whole is refused before a run starts", async () => {
  const large = new Uint8Array(4 << 20);
  large.set(PNG);
  using p = played({ a: {} }, undefined, {
    files: {
      "a.zip": new Uint8Array([80, 75, 3, 4, 0, 0]),
      "old.txt": latin1("ok\ncaf\xe9"),
      "bad.pdf": "%PDF-1.4 nothing",
      ".env": "A=1",
      "large.png": large,
      "long.txt": "x".repeat(5 << 20),
    },
  });
  Deno.symlinkSync(".env", p.path("notes.txt"));
  const many = Array.from({ length: 101 }, (_, n) => `f${n}`);
  for (
    const [attach, message] of [
      ["gone.txt", /gone.txt does not exist/],
      [".ctx", /not a regular file/],
      ["a.zip", /binary data/],
      ["old.txt", /line 2 has bytes that are not UTF-8/],
      ["bad.pdf", /cannot attach bad.pdf: cannot be read as pdf/],
      [".env", /may hold credentials/],
      ["notes.txt", /may hold credentials/],
      ["large.png", /an image may have/],
      ["long.txt", /limit of 4 MiB/],
      [many, /101 files: the limit is 100/],
    ]
  ) await assert.rejects(p.open().run("a", "go", { attach: [attach].flat() }), message);
  assert.deepEqual(p.requests, []);
});

Deno.test("a run key compares attachments, and a secret in one is hidden", async () => {
  const key = "sk-0123456789abcdef";
  const config = { models: { other: { provider: "openai", model: "m" } } };
  using p = agentProject({ a: {} }, { config, files: { "a.txt": `key ${key}`, "b.png": PNG } });
  p.env.OPENAI_API_KEY = key;
  const keyed = (files, options) =>
    p.ok(["--json", "agent", "run", "a", "go", "--run-key", "k", ...attach(...files)], options);
  const first = await keyed(["a.txt", "b.png"]);
  assert.match(first.stderr, /a.txt holds the value of the secret OPENAI_API_KEY/);
  assert.equal((await keyed(["a.txt", "b.png"])).stdout, first.stdout);
  await p.ok(["agent", "export", JSON.parse(first.stdout).id, "--output", "run.json"]);
  const blobs = Object.values(JSON.parse(p.read("run.json")).blobs).map(atob).join();
  assert.match(blobs, /key \[redacted:OPENAI_API_KEY\]/);

  const conflicts = async (files) => {
    const { stdout, stderr } = await keyed(files, { code: 2 });
    assert.match(stdout + stderr, /another set of attachments/);
  };
  await conflicts([]);
  p.write({ "b.png": new Uint8Array([...PNG, 0]) });
  await conflicts(["a.txt", "b.png"]);
  p.write({ "b.png": PNG, "a.txt": "other" });
  await conflicts(["a.txt", "b.png"]);
});
