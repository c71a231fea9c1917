import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { digest, sha256Hex, sha256OfPieces } from "../../lib/base/hash.ts";
import { redactedBytes, seal, unseal } from "../../lib/journal/blobs.ts";
import { agentProject, call } from "../support/agents.ts";
import { snapshot } from "../support/project.ts";
import { random } from "../support/random.ts";

const SECRETS = [{ name: "A", text: "made-up-sécret" }, { name: "B", text: "sécret-and-more" }];

Deno.test("any bytes come back exactly, and hold no secret meanwhile", async () => {
  const { int, pick } = random(15);
  const spellings = SECRETS.flatMap(({ text }) => [
    Buffer.from(text),
    Buffer.from(text, "utf16le"),
    Buffer.from(text, "utf16le").swap16(),
  ]);
  const pieces = [
    ...spellings,
    ...["made-up-sécret-and-more", "[redacted:A]", "\n", "[]\n"].map((text) => Buffer.from(text)),
  ];
  for (let round = 0; round < 500; round++) {
    const bytes = Buffer.concat(
      Array.from({ length: int(8) }, () => int(2) ? pick(pieces) : Buffer.from([int(256)])),
    );
    const sealed = Buffer.from(seal(bytes, SECRETS));
    assert.ok(spellings.every((secret) => !sealed.includes(secret)), `round ${round}`);
    assert.ok(bytes.equals(await unseal(await digest(bytes), sealed, SECRETS)), `round ${round}`);
  }
});

Deno.test("a secret that has changed is named, and never restored as something else", async () => {
  const bytes = Buffer.from("key = made-up-sécret\n");
  const sealed = seal(bytes, SECRETS);
  assert.equal(Buffer.from(redactedBytes(sealed)).toString(), "key = [redacted:A]\n");
  for (const today of [[], [{ name: "A", text: "another-secret" }]]) {
    await assert.rejects(unseal(await digest(bytes), sealed, today), /held the value of A/);
  }
});

Deno.test("an edit is stored once, without its file's secret, and travels with an export", async () => {
  const secret = "made-up-key-31415926";
  const content = `first line ${"padding ".repeat(100)}\n`;
  const agents = {
    a: {
      tools: ["workspace.write", "workspace.patch"],
      permissions: { mode: "workspace-write" },
      model: { api_key_env: "THE_KEY" },
      turns: [
        call("workspace.write", { path: "new.txt", content }),
        call("workspace.patch", { path: "app.ini", old_text: "port = 1", new_text: "port = 2" }),
        "done",
      ],
    },
  };
  const old = `key = ${secret}\nport = 1\n`;
  using p = agentProject(agents, { files: { "app.ini": old }, config: { workspace: { id: "w" } } });
  Object.assign(p.env, { THE_KEY: secret, CTX_TRUST: "1" });
  const run = await p.go(["--approve", "workspace_write"]);
  const hashOf = (text) => digest(Buffer.from(text));
  const { tool_invocations } = await p.inspect(run);
  const hashes = ({ path, before, after }) => ({ path, before, after });
  assert.deepEqual(tool_invocations.map(({ touched }) => touched.map(hashes)), [
    [{ path: "new.txt", before: null, after: await hashOf(content) }],
    [{ path: "app.ini", before: await hashOf(old), after: await hashOf(p.read("app.ini")) }],
  ]);
  assert.equal(tool_invocations[0].arguments.content, content);
  const stored = Object.values(snapshot(p.stateDir)).join("");
  assert.equal(stored.split("first line padding").length - 1, 2, "the model's call, and the blob");
  assert.ok(!stored.includes(secret));

  await p.ok(["agent", "export", run.id, "-o", "run.json"]);
  const { blobs } = JSON.parse(p.read("run.json"));
  const sealed = Uint8Array.fromBase64(blobs[await hashOf(old)]);
  assert.ok(!Buffer.from(sealed).includes(secret));
  const restored = await unseal(await hashOf(old), sealed, [{ name: "THE_KEY", text: secret }]);
  assert.equal(Buffer.from(restored).toString(), old);

  const env = { CTX_STATE_DIR: `${p.base}/elsewhere` };
  p.write({
    "bad.json": p.read("run.json").replace(blobs[await hashOf(content)], btoa("[]\nother")),
  });
  assert.match(
    (await p.ok(["agent", "import", "bad.json"], { env, code: 2 })).stderr,
    /blob .* altered/,
  );
  await p.ok(["agent", "import", "run.json"], { env });
  await p.ok(["agent", "export", run.id, "-o", "again.json"], { env });
  assert.deepEqual(JSON.parse(p.read("again.json")).blobs, blobs);
});

Deno.test("a secret is cut out of a large blob wherever it lies", () => {
  const secrets = [{ name: "KEY", text: "made-up-secret" }];
  for (let at = 65_515; at < 65_540; at++) {
    const sealed = seal(Buffer.from(`${".".repeat(at)}made-up-secret.`), secrets);
    assert.equal(Buffer.from(sealed).toString(), `[[${at},"KEY",0]]\n${".".repeat(at + 1)}`);
  }
});

Deno.test("a hash is the same whether JavaScript or native code works it out", async () => {
  for (const count of [0, 1, 5000, 300_000, 5000]) {
    const pieces = Array.from({ length: count }, (_, n) => `é${n}😀`);
    const bytes = new TextEncoder().encode(pieces.join(""));
    const wanted = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
    assert.deepEqual([sha256OfPieces(pieces), sha256Hex(bytes)], [wanted, wanted]);
  }
});
