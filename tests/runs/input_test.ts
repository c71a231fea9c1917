import assert from "node:assert/strict";
import { deflateSync } from "node:zlib";
import { agentProject } from "../support/agents.ts";

Deno.test("binary input exits 2 and starts no run, while a terminal's log is text", async () => {
  using p = agentProject({ a: {} });
  const packed = deflateSync(Array.from({ length: 5000 }, (_, n) => n * n).join());
  const binaries = [
    Uint8Array.fromHex("89504e470d0a1a0a0000000d49484452"),
    new Blob(["%PDF-1.7\n", "a long header\n".repeat(1000), packed]),
    // As a shell's $(…) leaves it.
    packed.filter((byte) => byte !== 0),
  ];
  for (const stdin of binaries) {
    assert.match((await p.ok(["agent", "run", "a", "-"], { stdin, code: 2 })).stderr, /binary/);
  }
  assert.deepEqual(await p.json(["agent", "history"]), []);
  await p.ok(["agent", "run", "a", "-"], { stdin: "\x1b[1mN\bN\x1b[0m\x07\r\f\t".repeat(100) });
});
