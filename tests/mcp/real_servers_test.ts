import assert from "node:assert/strict";
import { agentProject, binding, call, together } from "../support/agents.ts";
import { APPROVE, pinnedProgram } from "./support.ts";

Deno.test("an agent uses server-everything, and reads its content of every kind", async () => {
  const calls = {
    "echo": { message: "héllo 世界" },
    "get-sum": { a: "two", b: 3 },
    "get-tiny-image": {},
    "get-resource-links": { count: 1 },
    "get-resource-reference": { resourceType: "Text", resourceId: 1 },
    "get-structured-content": { location: "Chicago" },
  };
  using p = agentProject({
    worker: {
      tools: [...Object.keys(calls).map((name) => `mcp.all.${name}`), "add.ten"],
      permissions: { mode: "full" },
      turns: [
        together(...Object.entries(calls).map(([name, args]) => call(`mcp.all.${name}`, args))),
        call("add.ten", { a: 5 }),
        "done",
      ],
    },
  }, {
    config: {
      mcp_servers: { all: { ...pinnedProgram("server-everything"), timeout_seconds: 90 } },
    },
    files: binding("add.ten", "mcp.all.get-sum", { fixed: { b: 10 } }),
  });
  const [echo, badSum, image, links, resource, structured, sum] = (await p.calls(APPROVE))
    .map(({ output }) => output);
  assert.equal(echo, "Echo: héllo 世界");
  assert.match(badSum, /^error: invalid arguments: a: /);
  assert.match(image, /\n\[image: image\/png, \d+ bytes\]\n/);
  assert.match(links, /\[link: demo:\/\/resource\//);
  assert.match(resource, /\[resource: demo:\/\/resource\/.*\]\nResource 1/);
  assert.equal(typeof JSON.parse(structured).temperature, "number");
  assert.match(sum, /5 and 10 is 15/);
});

Deno.test("server-filesystem works headless, and --approve TOOL approves that tool alone", async () => {
  const server = pinnedProgram("server-filesystem");
  using p = agentProject({
    worker: {
      tools: ["mcp.fs.read_text_file", "mcp.fs.write_file"],
      permissions: { mode: "full" },
      turns: [
        call("mcp.fs.read_text_file", { path: "a.txt" }),
        call("mcp.fs.write_file", { path: "b.txt", content: "new" }),
        call("mcp.fs.read_text_file", { path: "../.ctx/config.toml" }),
        "done",
      ],
    },
  }, {
    config: {
      mcp_servers: { fs: { ...server, args: [...server.args, "docs"], timeout_seconds: 90 } },
    },
    files: { "docs/a.txt": "alpha" },
  });
  const [read, write, outside] = await p.calls(["--approve", "mcp.fs.read_text_file"]);
  assert.deepEqual([read.status, read.output], ["ok", "alpha"]);
  assert.equal(write.status, "denied");
  assert.equal(p.exists("docs/b.txt"), false);
  assert.match(outside.output, /^error: Access denied/);

  await p.go(["--approve", "mcp.fs.write_file"]);
  assert.equal(p.read("docs/b.txt"), "new");
});
