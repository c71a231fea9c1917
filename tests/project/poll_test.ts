import assert from "node:assert/strict";
import { poll } from "../../lib/base/poll.ts";

Deno.test("polls that share a timer each keep their own time, and end when told to", async () => {
  const calls = { slow: 0, disposed: 0, quick: 0 };
  const done = Promise.withResolvers<void>();
  const start = performance.now();
  using _slow = poll(() => (calls.slow++, 60_000));
  poll(() => (calls.disposed++, 1))[Symbol.dispose]();
  poll(() => ++calls.quick < 4 ? 10 : done.resolve());
  await done.promise;
  assert.deepEqual(calls, { slow: 1, disposed: 1, quick: 4 });
  assert.ok(performance.now() - start >= 30);
});
