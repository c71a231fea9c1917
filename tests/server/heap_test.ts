import assert from "node:assert/strict";

/** The largest heap, in MiB, of a process that answers many requests which each leave garbage. */
async function peakHeap(isKept) {
  const code = `import { heapKeeper } from "${import.meta.resolve("../../lib/host/offer/heap.ts")}";
    const keep = heapKeeper();
    const recent = [];
    let peak = 0;
    for (let request = 0; request < 4000; request++) {
      recent[request % 64] = Array.from({ length: 1000 }, (_, n) => [n, n / 3]);
      if (${isKept}) keep();
      if (request % 8 === 0) await new Promise((resolve) => setImmediate(resolve));
      peak = Math.max(peak, Deno.memoryUsage().heapTotal);
    }
    console.log(String(peak / 2 ** 20));`;
  const { stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["eval", code],
    stderr: "inherit",
  }).output();
  return parseFloat(new TextDecoder().decode(stdout));
}

Deno.test("a busy thread's heap stays far below what V8 lets it grow to", async () => {
  const [kept, left] = await Promise.all([peakHeap(true), peakHeap(false)]);
  assert.ok(kept < left * 0.7, `${kept} MiB against ${left} MiB`);
});
