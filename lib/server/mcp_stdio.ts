// The SDK picks the generation and routes the messages, but the transport is not its own: that one
// drops the requests that are open when its input ends, and answers no bad line.
import {
  type McpServerFactory,
  parseJSONRPCMessage,
  ProtocolErrorCode,
  type Transport,
} from "@modelcontextprotocol/server";
import { serveStdio as serveBothGenerations } from "@modelcontextprotocol/server/stdio";
import { abortable } from "../base/async.ts";
import { messageOf } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { type Json, parseJson } from "../base/json.ts";
import { linesOf } from "../base/lines.ts";
import { utf8 } from "../base/text.ts";
import { dropNullArguments, unreadable } from "./mcp_wire.ts";

/** The streams to one client, and the limits on it. */
export interface Stdio {
  input: ReadableStream<Uint8Array>;
  output: WritableStream<Uint8Array>;
  /** The most that a message may hold. */
  maxBytes: number;
  /** How long open requests have once no more can come; as long as they take unless given. */
  drainMs?: number;
  signal?: AbortSignal;
}

/** Serves one client until the input ends or the signal aborts, and answers what is open by then. */
export async function serveStdio(makeServer: McpServerFactory, stdio: Stdio): Promise<void> {
  const { input, output, maxBytes, drainMs, signal } = stdio;
  const writer = output.getWriter();
  let written = Promise.resolve();
  // A write fails when the client is gone, and then its input ends too.
  const write = (value: unknown) =>
    written = writer.write(utf8(`${JSON.stringify(value)}\n`)).catch(() => {});
  const open = new Map<unknown, PromiseWithResolvers<void>>();
  const settle = (id: unknown) => {
    open.get(id)?.resolve();
    open.delete(id);
  };
  const transport: Transport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(transport.onclose?.()),
    send: (message) => write(message).then(() => settle("id" in message ? message.id : undefined)),
  };

  function receive(line: string | undefined): void {
    const { ParseError, InvalidRequest } = ProtocolErrorCode;
    let value: Json | undefined;
    let message;
    try {
      if (line === undefined) {
        throw new Error(`the message is over the limit of ${maxBytes / MIB} MiB`);
      }
      dropNullArguments(value = parseJson(line, "the message"));
      message = parseJSONRPCMessage(value);
    } catch (error) {
      return void write(
        value === undefined
          ? unreadable(ParseError, messageOf(error))
          : unreadable(InvalidRequest, "not a JSON-RPC message", value),
      );
    }
    if (!("method" in message)) return;
    if (message.method === "notifications/cancelled") settle(message.params?.requestId);
    // A subscription is answered only when it ends, so the end of the input must not wait for it.
    if ("id" in message && message.method !== "subscriptions/listen") {
      open.set(message.id, Promise.withResolvers());
    }
    transport.onmessage?.(message);
  }

  async function read(): Promise<void> {
    for await (const line of linesOf(input, maxBytes)) {
      if (signal?.aborted) break;
      if (line?.trim() !== "") receive(line);
    }
  }

  const server = serveBothGenerations(makeServer, { transport });
  await abortable(read(), signal).catch((error) => {
    if (!signal?.aborted) throw error;
  });
  const answered = Promise.all(open.values().map(({ promise }) => promise)).then(() => written);
  await abortable(answered, drainMs ? AbortSignal.timeout(drainMs) : undefined).catch(() => {});
  await server.close();
}
