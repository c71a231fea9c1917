// The Agent Client Protocol's methods. The editor is the operator: it talks, approves and cancels.
// Its files, terminals and MCP servers are never used, so an agent gains no tool through it.
import { isAbsolute } from "node:path";
import {
  agent,
  type AgentContext,
  MessageTooLargeError,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import { InputError } from "../../base/errors.ts";
import { explain } from "../../base/explain.ts";
import { MIB } from "../../base/files.ts";
import { oneLine } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { listConversations } from "../../host/turns.ts";
import type { Stdio } from "../mcp_stdio.ts";
import { COMMANDS } from "./commands.ts";
import { EditorSession, type Settings } from "./session.ts";

/** Room for the most that a run's attachments may hold, in base64. */
const MAX_MESSAGE_BYTES = 64 * MIB;
/** How many of the latest runs the list of sessions is made from. */
const LISTED_RUNS = 500;

/** Editors show only an error's message, so the next step goes into it. */
function explained(thrown: unknown): never {
  if (thrown instanceof RequestError) throw thrown;
  const error = explain(thrown);
  const { code, message, hint } = error;
  const said = hint ? `${message}\nhint: ${hint}` : message;
  throw new RequestError(error instanceof InputError ? -32602 : -32603, said, { code, hint });
}

function answer<T>(work: () => T | Promise<T>): Promise<T> {
  return Promise.try(work).catch(explained);
}

function absolute(cwd: string): string {
  if (isAbsolute(cwd)) return cwd;
  throw new InputError("usage", `cwd has to be an absolute path, not "${cwd}"`);
}

async function listSessions({ hostAt, agent }: Settings, cwd?: string | null) {
  const { workspace } = hostAt(cwd ? absolute(cwd) : undefined);
  const found = await listConversations(workspace, { agent, limit: LISTED_RUNS });
  const sessions = found.map(({ name, opening, latest }) => ({
    sessionId: name,
    cwd: cwd ?? workspace.root,
    title: oneLine(opening, 80),
    updatedAt: latest.updated_at,
  }));
  return { sessions };
}

/** Serves one editor until its input ends or `signal` aborts. Turns under way are then cancelled. */
export async function serveEditor(
  { input, output, signal }: Pick<Stdio, "input" | "output" | "signal">,
  settings: Settings,
): Promise<void> {
  const sessions = new Map<string, EditorSession>();
  let takesNotices = false;

  function sessionOf({ sessionId }: { sessionId: string }): EditorSession {
    const session = sessions.get(sessionId);
    if (!session) throw RequestError.sessionNotFound(sessionId);
    return session;
  }

  /** Without `sessionId`, a new one. */
  async function open(
    { cwd, sessionId, mcpServers }: { cwd: string; sessionId?: string; mcpServers?: unknown[] },
    client: AgentContext,
    { replay = false } = {},
  ) {
    if (mcpServers?.length) {
      settings.warn("the editor's MCP servers are not used: an agent has the tools of its file");
    }
    const session = sessions.get(sessionId ?? "") ??
      await EditorSession.open({ client, takesNotices, cwd: absolute(cwd), settings }, sessionId);
    sessions.set(session.id, session);
    if (replay) await session.replay();
    // An editor takes updates for a new session only once it has the answer that names it.
    setTimeout(() =>
      session.send({ sessionUpdate: "available_commands_update", availableCommands: COMMANDS })
    );
    return session;
  }

  const connection = agent({ name: "ctx" })
    .onRequest("initialize", ({ params }) => {
      takesNotices = Boolean(params.clientCapabilities?.session?.notices);
      return {
        protocolVersion: PROTOCOL_VERSION,
        agentInfo: { name: "ctx", title: "Context Harness", version: VERSION },
        agentCapabilities: {
          loadSession: true,
          promptCapabilities: { image: true, embeddedContext: true },
          sessionCapabilities: { list: {}, resume: {}, close: {} },
        },
        authMethods: [],
      };
    })
    .onRequest("session/new", ({ params, client }) =>
      answer(async () => {
        const session = await open(params, client);
        return { sessionId: session.id, ...session.choices() };
      }))
    .onRequest(
      "session/load",
      ({ params, client }) =>
        answer(async () => (await open(params, client, { replay: true })).choices()),
    )
    .onRequest(
      "session/resume",
      ({ params, client }) => answer(async () => (await open(params, client)).choices()),
    )
    .onRequest("session/list", ({ params }) => answer(() => listSessions(settings, params.cwd)))
    .onRequest("session/close", ({ params }) =>
      answer(async () => {
        await using _session = sessionOf(params);
        sessions.delete(params.sessionId);
      }))
    .onRequest(
      "session/set_mode",
      ({ params }) => answer(() => sessionOf(params).choose("agent", params.modeId)),
    )
    .onRequest("session/set_config_option", ({ params }) =>
      answer(async () => {
        await sessionOf(params).choose(params.configId, String(params.value));
        return { configOptions: sessionOf(params).choices().configOptions };
      }))
    .onRequest(
      "session/prompt",
      ({ params, signal }) => answer(() => sessionOf(params).prompt(params.prompt, signal)),
    )
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(ndJsonStream(output, input, { maxMessageBytes: MAX_MESSAGE_BYTES }));

  signal?.addEventListener("abort", () => connection.close());
  await connection.closed;
  await Promise.all(sessions.values().map((session) => session[Symbol.asyncDispose]()));
  if (connection.signal.reason instanceof MessageTooLargeError) {
    throw new InputError("too_large", "a message of the editor is over the limit of 64 MiB", {
      hint: "attach less",
    });
  }
}
