// Not the SDK's stdio transport: that one leaves a server's children running.
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { CtxError, messageOf } from "../../base/errors.ts";
import { linesOf } from "../../base/lines.ts";
import { revealSecrets } from "../../base/secrets.ts";
import { utf8 } from "../../base/text.ts";
import { INHERITED_ENV, type McpSettings } from "./spec.ts";
import { GRACE_MS, programGrants, settlesWithin, type Started } from "../../sandbox/process.ts";
import type { Launcher } from "../programs/launcher.ts";
import { type Link, MAX_MESSAGE_BYTES, TOO_LARGE } from "./link.ts";

const LOG_CHARS = 65_536;
const DRAIN_MS = 500;

function start(
  { serverName, server, program }: McpSettings,
  cwd: string,
  launch: Launcher,
): Started {
  const env = revealSecrets(server.env) as Record<string, string>;
  const argv = [program!, ...server.args];
  const grants = programGrants(program!, `starts the MCP server ${serverName}`, INHERITED_ENV);
  try {
    return launch({ argv, cwd, grants, env, stdin: "piped" });
  } catch (error) {
    if (!(error instanceof CtxError && error.code === "spawn_failed")) throw error;
    const { cause } = error;
    const why = cause instanceof Deno.errors.NotFound
      ? `the program ${server.command} was not found`
      : messageOf(cause);
    throw new CtxError("preparation_failed", `the MCP server ${serverName} did not start: ${why}`, {
      hint: `install it, or correct "command" in [mcp_servers.${serverName}]; ` +
        'it is one program, and its arguments go in "args"',
      cause,
    });
  }
}

function messageIn(line: string): JSONRPCMessage | undefined {
  // A server that prints with no line end puts its noise in front of the next message.
  for (const at of new Set([0, line.search(/\{\s*"(jsonrpc|result|error|id|method)"/)])) {
    try {
      return deserializeMessage(line.slice(at));
    } catch {
      continue;
    }
  }
}

/** Starts a server and speaks to it over its standard streams. */
export function stdioLink(settings: McpSettings, cwd: string, launch: Launcher): Link {
  const server = start(settings, cwd, launch);
  const { stdin, stdout, stderr } = server.child;
  const writer = stdin.getWriter();
  const done = new AbortController();
  let transport: Transport | undefined;
  let log = "";
  const remember = (text: string) => void (log = (log + text).slice(-LOG_CHARS));

  async function readMessages() {
    const bytes = stdout.pipeThrough(new TransformStream(), { signal: done.signal });
    for await (const line of linesOf(bytes, MAX_MESSAGE_BYTES)) {
      const message = line && messageIn(line);
      if (message) transport?.onmessage?.(message);
      else if (line) remember(`${line}\n`);
      else if (line === undefined) link.onLoss?.(TOO_LARGE);
    }
  }

  async function watch() {
    const drained = Promise.allSettled([
      readMessages(),
      stderr.pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write: remember }), { signal: done.signal }),
    ]);
    const { code, signal } = await server.child.status;
    await server.stop();
    // A child that left the process group may hold the pipes open for good.
    await settlesWithin(drained, DRAIN_MS);
    done.abort();
    link.ended = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    link.onLoss?.(link.ended);
    transport?.onclose?.();
  }

  const watched = watch();
  let closed: Promise<void> | undefined;
  async function stop() {
    // Not awaited: it waits for writes that a stuck server never takes.
    writer.close().catch(() => {});
    await settlesWithin(server.child.status, GRACE_MS);
    await server.stop();
    await watched;
  }
  const link: Link = {
    open: () => (transport = {
      start: () => Promise.resolve(),
      // A write fails when the server is gone, and its exit says more about that.
      send: (message) => writer.write(utf8(serializeMessage(message))).catch(() => {}),
      // The SDK closes a transport whose handshake was refused, and the next needs the server.
      close: () => Promise.resolve(),
    }),
    family: server.family,
    log: () => log,
    close: () => closed ??= stop(),
  };
  return link;
}
