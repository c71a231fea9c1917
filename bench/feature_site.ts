// What the features are timed on. Everything in it grows with `scale`.
import { join } from "node:path";
import type { ContentBlock, NewSessionRequest } from "@agentclientprotocol/sdk";
import { linesOf } from "../lib/base/lines.ts";
import { utf8 } from "../lib/base/text.ts";
import { FileStore, Harness, loadConfig } from "../lib/mod.ts";
import { call, COMMIT, makeSite } from "./site.ts";
import { writeFiles } from "./support.ts";

const CONFIG = `[connectors.filesystem.src]\nroot = "src"
[connectors.script.items]\npath = "lua/items.lua"
[tools.script.count]\npath = "lua/count.lua"
[profiles.script.role]\npath = "lua/role.lua"\n`;

const list = <T>(length: number, item: (n: number) => T) =>
  Array.from({ length }, (_, n) => item(n));
const line = (n: number) =>
  `export const value_${n} = settle("invoice${n % 97} retry${n % 89}");\n`;
const lines = (from: number, length: number) => list(length, (n) => line(from + n)).join("");
const pathOf = (n: number) => `src/part${n % 40}/file${n}.ts`;

export async function featureSite(folder: string, scale: number, stack: AsyncDisposableStack) {
  const page = list(2000 * scale, (n) => `<p>Clause <a href="/${n}">${n}</a> of the terms.</p>`)
    .join("");
  // It is the page to fetch, and the collector of traces.
  const { addr } = stack.use(
    Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
      await request.bytes();
      return new Response(request.method === "GET" ? page : null, {
        headers: { "content-type": "text/html" },
      });
    }),
  );
  const web = `http://127.0.0.1:${addr.port}`;
  const edits = list(
    100 * scale,
    (n) => ({ path: pathOf(n), old_text: `value_${40 * n} `, new_text: "other " }),
  );
  const site = stack.use(makeSite(folder, {
    reader: list(50 * scale, (n) => call("workspace.read", { path: pathOf(n) })),
    editor: [call("workspace.patch", { edits })],
    fetcher: [call("web.fetch", { url: web })],
    searcher: [call("workspace.search", { query: "value_4711 " })],
    differ: [call("git.diff", {})],
  }, CONFIG));
  const text = lines(0, 2000 * scale);
  const cases = list(100 * scale, (n) => ({ input: `Question ${n}` }));
  writeFiles(site.root, {
    ...Object.fromEntries(list(500 * scale, (n) => [pathOf(n), lines(40 * n, 40)])),
    "src/long.ts": text,
    ".gitignore": ".ctx/data\n",
    ".ctx/tools/web.toml": `[tool]\nname = "web.fetch"\nimplementation = "builtin.web_fetch"
[restrictions]\nhosts = ["127.0.0.1:${addr.port}"]\n`,
    "lua/items.lua": `connector = {}\nfunction connector.scan() local all = {}
for n = 1, ${
      500 * scale
    } do all[n] = { source_id = "i" .. n, body = "Ticket " .. n } end return all end`,
    "lua/count.lua":
      `tool = { description = "Counts", parameters = {} }\nfunction tool.execute() local all = {}
for n = 1, ${500 * scale} do all[n] = { n = n, name = "row " .. n } end return all end`,
    "lua/role.lua": `profile = { description = "A role" }\nfunction profile.resolve(_, _, context)
return { system = #context.search("invoice7", { limit = 5 }) .. " hits" } end`,
    "../cases.jsonl": cases.map((one) => `${JSON.stringify(one)}\n`).join(""),
  });
  await site.sh(
    `${COMMIT}
    ctx trust; ctx sync; ctx agent batch plain ../cases.jsonl`,
  );
  const harness = new Harness(new FileStore(loadConfig({ env: site.env })));
  await harness.refine(
    "seed",
    list(
      100 * scale,
      (n) => ({ action: "create", kind: "memory", title: `Note ${n}`, content: line(n) }),
    ),
  );
  const lib = site.open();
  const long = (await lib.run("reader", "Go.", { sync: false })).id;
  const change = (await lib.run("editor", "Go.", { sync: false, staged: true })).id;
  await site.sh(`ctx agent diff ${change} >../change.patch; ctx agent export ${long} -o ../run.json
    cp -R ../state ../stored`);
  const document =
    (await lib.search("value_1", { limit: 100 })).find((hit) => hit.source_id === "long.ts")!.id;

  const server = await site.listen("serve", "mcp", "--no-sync", "--bind", "127.0.0.1:0");
  const webConsole = await site.listen("console");
  const editor = await site.editor();
  const memory = site.start("harness");
  const [requests, answers] = [memory.stdin.getWriter(), linesOf(memory.stdout, Infinity)];
  const rpc = (method: string, params: object) => ({ jsonrpc: "2.0", id: 1, method, params });
  const checked = (answer: { result?: { isError?: boolean } }) => {
    if (!answer.result || answer.result.isError) throw new Error(JSON.stringify(answer));
  };
  const askHarness = async (method: string, params: object) => {
    await requests.write(utf8(`${JSON.stringify(rpc(method, params))}\n`));
    checked(JSON.parse((await answers.next()).value));
  };
  const clientInfo = { name: "bench", version: "1" };
  await askHarness("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });

  return {
    ...{ site, lib, harness, editor, web, text, cases, long, change, document },
    /** The workspace on a journal that a feature may fill or empty. */
    spare: () => site.open(join(folder, "spare")),
    rest: server.ask,
    api: (path: string, body?: object) => webConsole.ask(`/api/${path}`, body),
    mcp: async (name: string, args: object, method = "tools/call") =>
      name.startsWith("harness_")
        ? await askHarness(method, { name, arguments: args })
        : checked(await server.ask("/mcp", rpc(method, { name, arguments: args }))),
    /** One prompt, in a new session of an agent or in that of a run. */
    async acp(to: { agent: string } | { run: string }, text: string, ...more: ContentBlock[]) {
      const opening: NewSessionRequest = { cwd: site.root, mcpServers: [] };
      const { sessionId } = "run" in to
        ? { sessionId: to.run }
        : await editor.request("session/new", opening);
      if ("run" in to) await editor.request("session/resume", { ...opening, sessionId });
      else await editor.request("session/set_mode", { sessionId, modeId: to.agent });
      await editor.request("session/prompt", {
        sessionId,
        prompt: [{ type: "text", text }, ...more],
      });
      await editor.request("session/close", { sessionId });
    },
  };
}

export type FeatureSite = Awaited<ReturnType<typeof featureSite>>;
