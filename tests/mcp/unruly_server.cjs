// An MCP server on stdio that misbehaves on request. It uses no SDK, so that it is free to.
// Each argument is a quirk. It logs what it hears to heard.jsonl in its working directory.
const fs = require("node:fs");
const process = require("node:process");
const { spawn } = require("node:child_process");

const has = (quirk) => process.argv.includes(quirk);
const log = (entry) => fs.appendFileSync("heard.jsonl", `${JSON.stringify(entry)}\n`);
const send = (message) => {
  if (has("noisy")) process.stdout.write('Listening…\n{"level":"info"}\n\nprogress 50% ');
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`);
};
const text = (value) => ({ content: [{ type: "text", text: value }] });

const pids = [process.pid];
if (has("stubborn")) {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 1000);
}
if (has("parent")) {
  pids.push(spawn("sh", ["-c", "trap '' TERM; exec sleep 120"], { stdio: "inherit" }).pid);
}
log({ method: "started", pids });
if (has("crash")) {
  for (let n = 1; n <= 30; n++) console.error(`line ${n}`);
  console.error(`bad token ${process.env.TOKEN}`);
  process.exit(3);
}

const calls = {
  echo: (args) => text(JSON.stringify(args)),
  env: () => text(JSON.stringify(process.env)),
  fail: () => ({ ...text("no such ticket"), isError: true }),
  structured: () => ({ content: [], structuredContent: { n: 1 } }),
  huge: () => text("x".repeat(17 * 1024 * 1024)),
  refuse: (_, id) => send({ id, error: { code: -32000, message: "not today" } }),
  hang: () => {},
  gives: ({ result }) => result,
  fixture: () => JSON.parse(fs.readFileSync("result.json")),
  slow({ ms }, id, { progressToken } = {}) {
    const params = { progressToken, progress: 0 };
    const report = () => (params.progress++, send({ method: "notifications/progress", params }));
    const reports = progressToken === undefined ? undefined : setInterval(report, 50);
    setTimeout(() => (clearInterval(reports), send({ id, result: text("finished") })), ms);
  },
  die() {
    console.error("out of memory");
    process.exit(7);
  },
};
const open = { type: "object", properties: { text: { type: "string" }, n: { type: "integer" } } };
const schema = fs.existsSync("schema.json") ? JSON.parse(fs.readFileSync("schema.json")) : open;
const tools = [
  { name: "broken", inputSchema: { type: "thing" } },
  ...fs.existsSync("tools.json") ? JSON.parse(fs.readFileSync("tools.json")) : [],
  ...Object.keys(calls).reverse().map((name) => ({
    name,
    description: `The ${name} tool`,
    inputSchema: schema,
    annotations: { readOnlyHint: true, idempotentHint: true },
  })),
];

const methods = {
  initialize: ({ protocolVersion }) =>
    has("mute") ? undefined : {
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "unruly", version: "1" },
    },
  "tools/list"({ cursor } = {}, id) {
    if (has("same page")) return { tools, nextCursor: "" };
    if (has("endless")) return { tools: cursor ? [] : tools.slice(-1), nextCursor: `${cursor}.` };
    if (has("bad page") && cursor) return send({ id, error: { code: -32602, message: "no" } });
    if (has("bad page")) return { tools: tools.slice(-1), nextCursor: "next" };
    if (cursor === undefined) return { tools: tools.slice(0, 2), nextCursor: "" };
    return cursor ? { tools: tools.slice(4) } : { tools: tools.slice(2, 4), nextCursor: "last" };
  },
  "tools/call": ({ name, arguments: args, _meta }, id) =>
    (calls[name] ?? calls.echo)(args, id, _meta),
};

require("node:readline").createInterface({ input: process.stdin })
  .on("close", () => {
    log({ method: "stdin closed" });
    if (!has("stubborn")) process.exit(0);
  })
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    log({ id, method, params });
    const result = methods[method]?.(params, id);
    if (result) send({ id, result });
  });
