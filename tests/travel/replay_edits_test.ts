// A replay excuses a changed read only when the run itself edited that very file.
import assert from "node:assert/strict";
import { agentProject, binding, call } from "../support/agents.ts";

const read = (path) => call("workspace.read", { path });
const write = (path, tool = "workspace.write") => call(tool, { path, content: "new\n" });

async function recorded(turns, files) {
  const tools = turns.map(({ tool_calls }) => tool_calls[0].name);
  const p = agentProject({
    a: { tools, permissions: { mode: "workspace-write" }, turns: [...turns, "done"] },
  }, { files: { "README.md": "one\n", "docs/README.md": "old\n", ...files } });
  const { id } = await p.go(["--approve", "workspace_write"]);
  return Object.assign(p, { replay: (code) => p.json(["agent", "replay", id], { code }) });
}

Deno.test("an edit of a file with the same name elsewhere excuses nothing", async () => {
  using p = await recorded([read("README.md"), write("docs/README.md")]);
  assert.ok((await p.replay(0)).matches);
  p.write({ "README.md": "two\n" });
  assert.match((await p.replay(1)).difference.diff, /^\+.*two/m);
});

Deno.test("a read from a binding's own root is matched to the file that was edited", async () => {
  const files = binding("docs", "builtin.scoped_file_read", { config: { root: "docs" } });
  const docs = call("docs", { path: "README.md" });
  using own = await recorded([docs, write("docs/README.md")], files);
  assert.equal((await own.replay(0)).calls_affected, 1);
  using other = await recorded([docs, write("README.md")], files);
  other.write({ "docs/README.md": "two\n" });
  assert.equal((await other.replay(1)).matches, false);
});

Deno.test("a write whose result was cut short still explains the read before it", async () => {
  using p = await recorded(
    [read("docs/README.md"), write("docs/README.md", "put")],
    binding("put", "builtin.workspace.write", { restrictions: { max_output_bytes: 20 } }),
  );
  assert.equal((await p.replay(0)).calls_affected, 1);
  p.write({ "docs/README.md": "a person's\n" });
  assert.equal((await p.replay(1)).matches, false);
});
