// What one more turn costs in a chat and from an editor, against a process for each turn.
import { join } from "node:path";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { linesOf } from "../lib/base/lines.ts";
import { utf8 } from "../lib/base/text.ts";
import { CTX, makeWorkspace, median, usageOf } from "./support.ts";

const TURNS = Number(Deno.env.get("TURNS") ?? 300);
/** Each figure is the mean of this many turns. */
const SAMPLE = 20;
const MESSAGE = "What does this project do?";
const AGENT = `[agent]
name = "a"
model = "fake"
tools = ["workspace.read", "workspace.search"]
[prompt]
system = "Answer."`;

function start(root: string, ...args: string[]): Deno.ChildProcess {
  const env = { CTX_STATE_DIR: join(root, "state"), CTX_CONFIG_DIR: join(root, "none") };
  return new Deno.Command(CTX, { args, cwd: root, env, stdin: "piped", stdout: "piped" }).spawn();
}

async function mean(turn: () => Promise<unknown>, cpu: () => number, turns = SAMPLE) {
  const [before, walls] = [cpu(), [] as number[]];
  for (let n = 0; n < turns; n++) {
    const started = performance.now();
    await turn();
    walls.push(performance.now() - started);
  }
  return `${((cpu() - before) / turns).toFixed(0)} (${median(walls).toFixed(0)})`;
}

/** The first turn with the process's start, then the next ones, then the last ones. */
async function row(name: string, child: Deno.ChildProcess, turn: () => Promise<unknown>) {
  const cpu = () => usageOf(child.pid).own;
  await turn();
  const first = cpu();
  const early = await mean(turn, cpu);
  await mean(turn, cpu, TURNS - 2 * SAMPLE - 1);
  console.log(`| ${name} | ${first} | ${early} | ${await mean(turn, cpu)} |`);
}

export async function benchChat(root: string): Promise<void> {
  makeWorkspace(root, '[models.fake]\nprovider = "fake"');
  Deno.mkdirSync(join(root, ".ctx/agents"));
  Deno.writeTextFileSync(join(root, ".ctx/agents/a.toml"), AGENT);
  const alone = async (...args: string[]) => {
    const child = start(root, "agent", ...args, MESSAGE, "--json");
    await child.stdin.close();
    const { success, stdout } = await child.output();
    if (!success) throw new Error(`ctx agent ${args.join(" ")} failed`);
    return JSON.parse(new TextDecoder().decode(stdout)).id;
  };
  let last = await alone("run", "a");
  const waited = () => usageOf(Deno.pid).waited;
  console.log(
    `| CPU ms (median wall) | First turn | Next ${SAMPLE} | Last ${SAMPLE} of ${TURNS} |`,
  );
  console.log("| --- | --- | --- | --- |");
  const run = await mean(() => alone("run", "a"), waited);
  const early = await mean(async () => last = await alone("continue", last), waited);

  const chat = start(root, "agent", "chat", "a", "--json");
  const [keys, records] = [chat.stdin.getWriter(), linesOf(chat.stdout, Infinity)];
  await row("`agent chat`", chat, async () => {
    await keys.write(utf8(`${MESSAGE}\n`));
    last = JSON.parse((await records.next()).value).id;
  });
  await keys.close();
  await chat.status;
  const late = await mean(() => alone("continue", last), waited);
  console.log(`| \`agent run\`, then \`continue\` | ${run} | ${early} | ${late} |`);

  const server = start(root, "serve", "acp");
  const { agent } = client().connect(ndJsonStream(server.stdin, server.stdout));
  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
  const { sessionId } = await agent.request("session/new", { cwd: root, mcpServers: [] });
  const prompt = [{ type: "text", text: MESSAGE } as const];
  await row("`serve acp`", server, () => agent.request("session/prompt", { sessionId, prompt }));
  await server.stdin.close();
  await server.status;
}
