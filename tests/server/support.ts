import * as second from "@modelcontextprotocol/client";
import * as secondStdio from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CTX_BIN, project, until } from "../support/project.ts";

/** A Lua tool whose `execute(params, context)` has this body. */
export const luaTool = (body, parameters = "") =>
  `tool = { description = "A test tool", parameters = { ${parameters} } }
function tool.execute(params, context) ${body} end`;

/** A workspace with two documents, the tool `greet` and the profile `triage`. */
export function site(config = "", files = {}) {
  return project({
    ".ctx/config.toml": `${config}
[connectors.filesystem.docs]
root = "docs"
[tools.script.greet]
path = "greet.lua"
[profiles.script.triage]
path = "triage.lua"
`,
    "docs/deploy.md": "# Deploying\n\nRoll back a release with the rollback script.\n",
    "docs/billing.md": "# Billing\n\nInvoices go out monthly.\n",
    "greet.lua": luaTool(
      'return { greeting = "héllo " .. params.name }',
      '{ name = "name", type = "string", required = true }',
    ),
    "triage.lua": `profile = {
  description = "Triage", tools = { "search" }, arguments = { { name = "topic", required = true } },
}
function profile.resolve(args, config, context)
  local found = context.search(args.topic)[1]
  return { system = "Triage " .. args.topic, messages = { { role = "assistant", content = found.title } } }
end`,
    ...files,
  });
}

/** Starts the server on a free loopback port. `ask` gives `{status, body, headers}`. */
export async function serve(p, { flags = [], ...options } = {}) {
  const live = p.start(["serve", "mcp", "--json", "--bind", "127.0.0.1:0", ...flags], options);
  await Promise.race([
    until(() => live.stdout.endsWith("\n")),
    live.done.then(({ code, stderr }) => code && Promise.reject(new Error(stderr))),
  ]);
  const { url } = JSON.parse(live.stdout);
  return Object.assign(live, {
    url,
    async ask(path, body, init = {}) {
      const sent = typeof body === "string" ? body : JSON.stringify(body);
      const response = await fetch(url + path, {
        method: sent ? "POST" : "GET",
        body: sent,
        ...init,
      });
      const text = await response.text();
      return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
    },
    async [Symbol.asyncDispose]() {
      try {
        live.kill("SIGTERM");
      } catch {
        // The test has stopped it.
      }
      await live.done;
    },
  });
}

const GENERATIONS = {
  "2025-11-25": { Client, StdioClientTransport, StreamableHTTPClientTransport },
  "2026-07-28": { ...second, ...secondStdio },
};

/** Each transport in each generation. The older is spoken by the SDK's first version. */
export const WAYS = ["http", "stdio"]
  .flatMap((transport) => Object.keys(GENERATIONS).map((revision) => `${transport} ${revision}`));

/** The official client, in one of {@link WAYS}, on a server of its own. */
export async function connect(p, way, args = ["serve", "mcp", "--stdio"]) {
  const [transport, revision = "2025-11-25"] = way.split(" ");
  const sdk = GENERATIONS[revision];
  const server = transport === "http" ? await serve(p) : undefined;
  const versionNegotiation = { mode: { pin: revision } };
  const client = new sdk.Client({ name: "test", version: "1" }, { versionNegotiation });
  await client.connect(
    server
      ? new sdk.StreamableHTTPClientTransport(new URL(`${server.url}/mcp`))
      : new sdk.StdioClientTransport({
        command: CTX_BIN,
        args,
        cwd: p.root,
        env: p.env,
        stderr: "ignore",
      }),
  );
  return Object.assign(client, {
    server,
    /** The two versions take a call's options in different places. */
    callWith: (params, options) =>
      client.callTool(params, ...sdk.Client === Client ? [undefined, options] : [options]),
    pid: server?.child.pid ?? client.transport.pid,
    async [Symbol.asyncDispose]() {
      await client.close();
      await server?.[Symbol.asyncDispose]();
    },
  });
}

/** The ids of a process's living children, but for the shell that watches for its end. */
export function childrenOf(pid) {
  const { stdout } = new Deno.Command("ps", { args: ["-A", "-o", "pid=,ppid=,stat=,comm="] })
    .outputSync();
  return new TextDecoder().decode(stdout).trim().split("\n").map((line) => line.trim().split(/\s+/))
    .filter(([, parent, state]) => Number(parent) === pid && state[0] !== "Z")
    .filter(([, , , program]) => !/(^|\/)sh$/.test(program))
    .map(([child]) => Number(child));
}
