import type { Client, RequestOptions, Tool } from "@modelcontextprotocol/client";
import * as z from "zod/mini";
import { abortable, MAX_TIMER_MS } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { unreachable } from "../../base/network.ts";
import type { Redact } from "../../base/secrets.ts";
import { oneLine } from "../../base/text.ts";
import type { McpSettings } from "./spec.ts";
import type { Workspace } from "../../config/workspace.ts";
import { OutcomeUnknown } from "../backend.ts";
import { connect } from "./connect.ts";
import { detailOf, isExpiry, isRefusal, isTimeout, Unanswered } from "./failures.ts";
import type { Link } from "./link.ts";
import type { Launcher } from "../programs/launcher.ts";
import { type ListedTool, type Listing, listTools } from "./listing.ts";

const SHOWN_LINES = 10;

/** Sends one request, with the options that end the wait for its answer. */
type Ask<T> = (client: Client, options: RequestOptions) => Promise<T>;

/** Takes any result. The SDK's own schemas would lose a whole answer to one odd block in it. */
function lenient(method: string, params: JsonObject): Ask<JsonObject> {
  return (client, options) => client.request({ method, params }, z.custom<JsonObject>(), options);
}

/** One server for one run tree. A server that has ended is never restarted: its state is gone. */
export class McpSession {
  readonly #settings: McpSettings;
  readonly #workspace: Workspace;
  readonly #redact: Redact;
  readonly #launch: Launcher;
  /** Aborts the requests that are open when the link loses an answer. */
  #loss = new AbortController();
  #link: Link | undefined;
  #client: Promise<Client> | undefined;
  #listing: Promise<Listing> | undefined;

  constructor(settings: McpSettings, workspace: Workspace, redact: Redact, launch: Launcher) {
    this.#launch = launch;
    this.#settings = settings;
    this.#workspace = workspace;
    this.#redact = redact;
  }

  /** The processes of a server on stdio. */
  get family(): Link["family"] {
    return this.#link?.family;
  }

  /** Starts the server unless it was started, and gives its tools. */
  list(signal: AbortSignal): Promise<Listing> {
    return this.#listing ??= this.#start(signal).catch((error) => {
      // Runs can share a session, and the next one gets a start of its own.
      this.#listing = this.#client = undefined;
      throw error;
    });
  }

  /** Calls a tool. Throws {@link OutcomeUnknown} when the request left and no answer came. */
  async call(tool: ListedTool, args: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const ended = this.#link?.ended;
    if (ended) {
      throw new CtxError("tool_error", this.#say(`${ended} earlier, so this call was not sent`));
    }
    const params = { name: tool.name, arguments: args };
    // Revision 2026-07-28 repeats some arguments as headers, and `callTool` knows which.
    const toolDefinition = { name: tool.name, inputSchema: tool.parameters } as Tool;
    const ask: Ask<unknown> = (client, given) => {
      // A server reports progress only when asked, and each report restarts the timeout.
      const options = { ...given, onprogress() {}, resetTimeoutOnProgress: true };
      return client.getProtocolEra() === "modern"
        ? client.callTool(params, { ...options, toolDefinition })
        : lenient("tools/call", params)(client, options);
    };
    try {
      return await this.#request(ask, signal) as JsonObject;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof CtxError) throw error;
      if (isRefusal(error)) {
        throw new CtxError("tool_error", this.#say(`refused the call: ${detailOf(error)}`));
      }
      const why = error instanceof Unanswered ? error.message : `was lost: ${detailOf(error)}`;
      throw new OutcomeUnknown(this.#say(why) + this.#lastLines());
    }
  }

  async close(): Promise<void> {
    await this.#link?.close();
  }

  async #start(signal: AbortSignal): Promise<Listing> {
    const { serverName, program } = this.#settings;
    const link = this.#link = program
      ? (await import("./stdio_link.ts")).stdioLink(
        this.#settings,
        this.#workspace.resourceRoot,
        this.#launch,
      )
      : (await import("./http_link.ts")).httpLink(this.#settings, this.#workspace);
    link.onLoss = (why) => {
      this.#loss.abort(new Unanswered(why));
      this.#loss = new AbortController();
    };
    try {
      if (!(await this.#connected(signal)).getServerCapabilities()?.tools) {
        return { tools: new Map() };
      }
      return await listTools((params) => this.#request(lenient("tools/list", params), signal));
    } catch (error) {
      await link.close();
      signal.throwIfAborted();
      if (error instanceof CtxError) throw error;
      const why = error instanceof Unanswered ? `it ${error.message}` : detailOf(error);
      const keys = program ? "command, args, env" : "url, headers";
      const check = `check ${keys} and timeout_seconds in [mcp_servers.${serverName}]`;
      // A certificate or a missing grant has a next step of its own.
      const { hint } = unreachable(serverName, error, check);
      throw new CtxError(
        "preparation_failed",
        this.#say(`did not start: ${why}`) + this.#lastLines(),
        { hint, cause: error },
      );
    }
  }

  /** The client of the present session. Calls that find none at once share one handshake. */
  async #connected(signal: AbortSignal): Promise<Client> {
    const client = this.#client ??= this.#wait(
      ({ signal, timeout }) =>
        abortable(connect(this.#link!), AbortSignal.any([signal, AbortSignal.timeout(timeout)])),
      signal,
    );
    try {
      return await client;
    } catch (error) {
      if (this.#client === client) this.#client = undefined;
      throw error;
    }
  }

  /** A server that has forgotten the session did nothing, so the request goes again in a new one. */
  async #request<T>(ask: Ask<T>, signal: AbortSignal): Promise<T> {
    for (let mayRenew = true;; mayRenew = false) {
      const connecting = this.#connected(signal);
      const used = this.#client;
      const client = await connecting.catch((error) => {
        if (error instanceof CtxError) throw error;
        throw new CtxError("tool_error", this.#say(`gave no new session: ${detailOf(error)}`));
      });
      try {
        return await this.#wait((options) => ask(client, options), signal);
      } catch (error) {
        if (!mayRenew || !client.transport?.sessionId || !isExpiry(error)) throw error;
        if (this.#client === used) this.#client = undefined;
      }
    }
  }

  /** Waits for an answer until the timeout, the server's end or the run's. */
  async #wait<T>(
    ask: (options: { signal: AbortSignal; timeout: number }) => Promise<T>,
    outer: AbortSignal,
  ): Promise<T> {
    const seconds = this.#settings.server.timeout_seconds;
    const signal = AbortSignal.any([outer, this.#loss.signal]);
    try {
      return await ask({ signal, timeout: Math.min(Math.ceil(seconds * 1000), MAX_TIMER_MS) });
    } catch (error) {
      signal.throwIfAborted();
      throw isTimeout(error) ? new Unanswered(`timed out after ${seconds} s`) : error;
    }
  }

  #say(what: string): string {
    return `the MCP server ${this.#settings.serverName} ${oneLine(this.#redact(what), 2000)}`;
  }

  #lastLines(): string {
    const lines = this.#redact(this.#link!.log()).split("\n").filter((line) => line.trim());
    const shown = lines.slice(-SHOWN_LINES).map((line) => `\n  ${oneLine(line, 300)}`);
    return shown.length ? `. Its last output:${shown.join("")}` : "";
  }
}
