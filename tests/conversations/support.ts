import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { agentProject } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { CTX_BIN } from "../support/project.ts";

const textOf = ({ content }) => typeof content === "string" ? content : content[0].text;
const calling = (name, args) => ({ calls: [{ name, arguments: args }] });

/** Does what the user's message says, and answers a tool's result by repeating it. */
function obedient({ messages }) {
  const last = messages.at(-1);
  const said = textOf(last);
  if (last.role === "tool" && !textOf(messages.findLast(isUser)).startsWith("loop")) {
    return `Result: ${said.slice(0, 200)}`;
  }
  const [verb, first, second] = textOf(messages.findLast(isUser)).split(/\s/);
  if (verb === "swap") {
    return calling("workspace_patch", { path: "a.txt", old_text: first, new_text: second });
  }
  if (verb === "run") return calling("process_exec", { argv: ["sh", `${first}.sh`] });
  if (verb === "twice") {
    const { calls: [call] } = calling("process_exec", { argv: ["sh", "log.sh"] });
    return { calls: [call, call] };
  }
  if (verb === "loop") return calling("workspace_read", { path: "a.txt" });
  if (verb === "stall") return { text: "Thinking aloud for a long time", fault: "stall" };
  if (verb === "fail") return { fault: { status: 400, message: "no such model" } };
  return `Heard ${said.length} characters.`;
}

const isUser = ({ role }) => role === "user";

/** A workspace whose agent `a` edits `a.txt` and runs scripts, on a strict mock that obeys. */
export function talker({ agents, ...more } = {}) {
  const requests = [];
  const mock = mockChat((body) => (requests.push(body), obedient(body)));
  const model = {
    provider: "openai-chat",
    model: "m",
    base_url: mock.url,
    context_tokens: 1_000_000,
    price: { input: 1000, output: 1000 },
  };
  const p = agentProject({
    a: {
      model,
      tools: ["workspace.read", "workspace.patch", "process.exec"],
      permissions: { mode: "full" },
      execution: { max_turns: 3 },
    },
    ...agents,
  }, {
    files: {
      "a.txt": "old\n",
      "log.sh": "echo x >> log",
      "hang.sh": "echo x >> started; exec sleep 60",
    },
    ...more,
  });
  return Object.assign(p, {
    requests,
    /** The texts of the latest request's messages in this role. */
    heard: (role = "user") => requests.at(-1).messages.filter((it) => it.role === role).map(textOf),
    async [Symbol.asyncDispose]() {
      p[Symbol.dispose]();
      await mock[Symbol.asyncDispose]();
    },
  });
}

/** `ctx serve acp`, started outside the workspace, behind the SDK's own client. */
export async function editorOf(p, flags = [], bin = CTX_BIN) {
  const child = new Deno.Command(bin, {
    args: ["serve", "acp", ...flags],
    cwd: p.base,
    clearEnv: true,
    env: p.env,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const stderr = child.stderr.text();
  const editor = { child, updates: [], asked: [], answer: () => "once" };
  const { agent } = client()
    .onNotification("session/update", ({ params }) => void editor.updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      editor.asked.push(params);
      const optionId = await editor.answer(params);
      return { outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
    })
    .connect(ndJsonStream(child.stdin, child.stdout));
  const hello = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
  const place = { cwd: p.root, mcpServers: [] };
  return Object.assign(editor, {
    hello,
    /** A request about the open session. */
    send: (method, params) =>
      agent.request(`session/${method}`, { ...place, sessionId: editor.sessionId, ...params }),
    async open(params) {
      const opened = await agent.request("session/new", { ...place, ...params });
      editor.sessionId = opened.sessionId;
      return opened;
    },
    /** Sends a prompt, and gives its stop reason. `updates` and `asked` start afresh. */
    async say(text, ...blocks) {
      Object.assign(editor, { updates: [], asked: [] });
      return (await editor.send("prompt", { prompt: [{ type: "text", text }, ...blocks] }))
        .stopReason;
    },
    cancel: () => agent.notify("session/cancel", { sessionId: editor.sessionId }),
    of: (kind) => editor.updates.filter(({ sessionUpdate }) => sessionUpdate === kind),
    text: (who = "agent") =>
      editor.of(`${who}_message_chunk`).map(({ content }) => content.text ?? "").join(""),
    /** Closes its input, as an editor that quits does. */
    async quit() {
      await child.stdin.close().catch(() => {});
      return { ...await child.status, stderr: await stderr };
    },
    [Symbol.asyncDispose]: () => editor.quit(),
  });
}

/** A PNG of one pixel. */
export const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
