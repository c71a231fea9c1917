// The real acpx client, found on PATH, in a network namespace that holds nothing else.
import assert from "node:assert/strict";
import { agentProject, call } from "../../support/agents.ts";
import { CTX_BIN } from "../../support/project.ts";

const NO_NETWORK = "--unshare-net --unshare-pid --die-with-parent --dev-bind / / --proc /proc";
const PATCH = call("workspace.patch", { path: "a.txt", old_text: "old", new_text: "new" });

function workspace(turns) {
  const tools = ["workspace.patch", "process.exec"];
  const p = agentProject({ a: { tools, permissions: { mode: "full" }, turns } }, {
    files: { "a.txt": "old\n" },
  });
  /** Runs a shell script in which `client` is acpx on ctx. */
  p.script = (script, code) => {
    const client = `client() { "$NODE" "$(command -v acpx)" --agent "'$CTX' serve acp" "$@"; }`;
    const env = { CTX: CTX_BIN, NODE: Deno.env.get("ACPX_NODE") ?? "node", TMPDIR: p.base };
    const args = [...NO_NETWORK.split(" "), "timeout", "90", "sh", "-ec", `${client}\n${script}`];
    return p.ok(args, { bin: "bwrap", env, code });
  };
  return p;
}

async function decisions(p) {
  const [run] = await p.json(["agent", "history"]);
  const calls = (await p.inspect(run)).tool_invocations;
  return calls.map(({ approval }) => [approval.approved, approval.via]);
}

Deno.test("acpx approves an edit", async () => {
  using p = workspace([PATCH, "edited"]);
  const { stdout } = await p.script("client --approve-all --format json exec go");
  const messages = stdout.trim().split("\n").map((line) => JSON.parse(line));
  const asked = messages.find(({ method }) => method === "session/request_permission");
  assert.deepEqual(asked.params.toolCall.content, [
    { type: "diff", path: p.path("a.txt"), oldText: "old\n", newText: "new\n" },
  ]);
  assert.ok(messages.some(({ result }) => result?.stopReason === "end_turn"), stdout);
  assert.deepEqual([p.read("a.txt"), await decisions(p)], ["new\n", [[true, "editor"]]]);
});

Deno.test("acpx denies an edit, also when it approves only reads", async () => {
  using p = workspace([PATCH, "left alone"]);
  for (const flag of ["--deny-all", "--approve-reads"]) {
    const { stdout } = await p.script(`client ${flag} --format quiet exec go`, 5);
    assert.equal(stdout.trim(), "left alone");
    assert.deepEqual([p.read("a.txt"), await decisions(p)], ["old\n", [[false, "editor"]]]);
  }
});

Deno.test("acpx cancels a program, and a later process goes on with the session", async () => {
  const hang = call("process.exec", { argv: ["sh", "-c", "echo x >> started; exec sleep 80"] });
  using p = workspace([hang, "second turn"]);
  // With any other --ttl, acpx's background process may time out before a slow client reaches it.
  const { stdout } = await p.script(`
    stop() {
      owner=$(pgrep -f '__queue-owne[r]')
      kill $owner
      while kill -0 $owner 2>/dev/null || pgrep -f 'serv[e] acp$' >/dev/null; do sleep 0.1; done
    }
    client sessions new
    client --approve-all --ttl 0 --format json prompt go &
    until [ -s started ]; do sleep 0.1; done
    client cancel
    wait
    stop
    client --ttl 0 --format json prompt again
    stop`);
  assert.match(stdout, /"stopReason":"cancelled"[^]*"session\/(resume|load)"[^]*"end_turn"/);
  const [second, first] = await p.json(["agent", "history"]);
  assert.deepEqual([first.status, second.continues, second.output], [
    "cancelled",
    first.id,
    "second turn",
  ]);
  assert.equal(p.read("started"), "x\n");
});
