import assert from "node:assert/strict";
import { linesOf } from "../../lib/base/lines.ts";
import { call } from "../support/agents.ts";
import { isAlive } from "../support/machine.ts";
import { until } from "../support/project.ts";
import { APPROVE, unruly } from "./support.ts";

const calls = (...names) => names.map((name) => call(`mcp.s.${name}`));
const results = async (p) => (await p.calls(APPROVE)).map(({ status, output }) => [status, output]);
const start = (p) => p.start(["agent", "run", "worker", "go", "--json", ...APPROVE]);

async function assertAllGone(p) {
  assert.equal(p.pids().length, 2);
  await until(() => !p.pids().some(isAlive), "the server and its child to end");
}

Deno.test("noise, paged lists, errors and an oversized answer leave the server usable", async () => {
  const names = ["fail", "refuse", "structured", "huge", "echo"];
  using p = unruly(names, calls(...names), { quirks: ["noisy"] });
  const [fail, refuse, structured, huge, echo] = await results(p);
  assert.deepEqual(fail, ["error", "error: no such ticket"]);
  assert.deepEqual(refuse, ["error", "error: the MCP server s refused the call: not today"]);
  assert.deepEqual(structured, ["ok", '{"n":1}']);
  assert.match(huge[1], /^outcome unknown: .* over the limit of 16 MiB/);
  assert.deepEqual(echo, ["ok", "{}"]);
  assert.deepEqual(p.heard("tools/list").map(({ params }) => params.cursor), [
    undefined,
    "",
    "last",
  ]);
});

Deno.test("a server that dies leaves that call unknown, and later calls are not sent", async () => {
  using p = unruly(["die", "echo"], calls("die", "echo"), { quirks: ["parent"] });
  const [died, after] = await results(p);
  assert.match(
    died[1],
    /^outcome unknown: .*exited with code 7\. Its last output:\n {2}out of memory$/,
  );
  assert.deepEqual(after, [
    "error",
    "error: the MCP server s exited with code 7 earlier, so this call was not sent",
  ]);
  await assertAllGone(p);
});

Deno.test("a call that times out is cancelled, and --approve does not cover it again", async () => {
  using p = unruly(["hang", "echo"], calls("hang", "hang", "echo"), {
    server: { timeout_seconds: 5 },
  });
  const [first, again, echo] = await results(p);
  assert.match(first[1], /^outcome unknown: .*timed out after 5 s/);
  assert.deepEqual([again[0], echo[0]], ["denied", "ok"]);
  assert.deepEqual(
    p.heard("notifications/cancelled").map(({ params }) => params.requestId),
    [p.heard("tools/call")[0].id],
  );
});

Deno.test("a start that fails says why, with the server's last lines and no secret", async () => {
  const token = { env: { TOKEN: { env: "MY_TOKEN" } } };
  for (
    const [options, fault] of [
      [
        { quirks: ["crash"], server: token },
        /code 3\. Its last output:\n {2}line 22\n[^]*token \[redacted:MY_TOKEN\]$/,
      ],
      [
        { quirks: ["mute"], server: { timeout_seconds: 0.3 } },
        /did not start: it timed out after 0.3 s/,
      ],
      [{ server: { command: "no-such-program" } }, /the program no-such-program was not found/],
      [{ server: { command: "./server.cjs" } }, /did not start: .*Permission denied/],
      [{ server: { env: { TOKEN: { env: "UNSET" } } } }, /UNSET is not set/],
    ]
  ) {
    using p = unruly(["echo"], [], options);
    const { error } = await p.go(APPROVE, { code: 1, env: { MY_TOKEN: "s3cret-of-the-server" } });
    assert.match(error.message, fault);
    assert.ok(!p.pids().some(isAlive));
  }
});

Deno.test("a server that ignores SIGTERM, and its child, end with the run", async () => {
  using p = unruly(["echo"], calls("echo"), { quirks: ["stubborn", "parent"] });
  await p.go(APPROVE);
  await assertAllGone(p);
});

Deno.test("they end when the run's time is up", async () => {
  using p = unruly(["hang"], calls("hang"), {
    quirks: ["stubborn", "parent"],
    agent: { execution: { timeout_seconds: 5 } },
  });
  await p.go(APPROVE, { code: 5 });
  await assertAllGone(p);
});

for (const signals of [["SIGINT"], ["SIGTERM"], ["SIGINT", "SIGINT"]]) {
  Deno.test(`they end after ${signals.join(" and ")}, and the call is cancelled`, async () => {
    using p = unruly(["hang"], calls("hang"), { quirks: ["stubborn", "parent"] });
    const live = start(p);
    await until(() => p.heard("tools/call").length);
    for (const signal of signals) {
      live.kill(signal);
      await until(() => p.heard("notifications/cancelled").length);
    }
    assert.equal((await live.done).code, 130);
    await assertAllGone(p);
  });
}

Deno.test("after SIGKILL the server's stdin is closed", async () => {
  using p = unruly(["hang"], calls("hang"));
  const live = start(p);
  await until(() => p.heard("tools/call").length);
  live.kill("SIGKILL");
  await live.done;
  await until(() => p.heard("stdin closed").length && !p.pids().some(isAlive));
});

Deno.test("lines are the same wherever the chunks are cut", async () => {
  const bytes = new TextEncoder().encode("é世\n\nmuch too long\nend");
  for (let cut = 0; cut <= bytes.length; cut++) {
    const chunks = ReadableStream.from([bytes.slice(0, cut), bytes.slice(cut)]);
    assert.deepEqual(await Array.fromAsync(linesOf(chunks, 5)), ["é世", "", undefined, "end"]);
  }
});
