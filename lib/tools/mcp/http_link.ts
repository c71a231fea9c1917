import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { abortable, sleep } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import { request } from "../../base/network.ts";
import { revealSecrets } from "../../base/secrets.ts";
import type { McpSettings } from "./spec.ts";
import type { McpServerConfig } from "../../config/config_schema.ts";
import { LoginFile } from "../../config/mcp_logins.ts";
import type { Workspace } from "../../config/workspace.ts";
import { type Link, MAX_MESSAGE_BYTES, NO_ANSWER, TOO_LARGE } from "./link.ts";
import { withLogin } from "./oauth.ts";

const GOODBYE_MS = 1000;
/** Only the start of an error page is shown, and the SDK would read one that never ends. */
const MAX_ERROR_BYTES = 65_536;

function headersOf(server: McpServerConfig): Headers {
  const headers = new Headers();
  for (const [name, value] of Object.entries(revealSecrets(server.headers))) {
    try {
      headers.set(name, value as string);
    } catch {
      // The platform's own message would quote the value.
      throw new CtxError("invalid_value", `the value of the header ${name} cannot be sent`, {
        hint: "remove line breaks and characters outside Latin-1 from it",
      });
    }
  }
  return headers;
}

function capped(response: Response, maxBytes: number, onExcess?: () => void): Response {
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      output.enqueue(chunk.subarray(0, maxBytes - size));
      if ((size += chunk.length) <= maxBytes) return;
      onExcess?.();
      output.terminate();
    },
  });
  return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
}

/** The SDK waits out its timeout for a request whose stream has ended. This one fails it at once. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>) {
    // A stream also ends after its answer, and then the client ignores this second one.
    const onRequestStreamEnd = () => {
      if (!isJSONRPCRequest(message)) return;
      const error = { code: NO_ANSWER, message: "the connection ended before the answer" };
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** Streamable HTTP. The SDK follows no redirect to another origin, so the headers stay with this one. */
export function httpLink(settings: McpSettings, workspace: Workspace): Link {
  const { server } = settings;
  const requestInit = { headers: headersOf(server) };
  const cancellations = new Set<Promise<unknown>>();
  const opened: HttpTransport[] = [];

  async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
    // A run has no use for messages that answer nothing, so it opens no stream for them.
    if (init?.method === "GET" && !new Headers(init.headers).has("last-event-id")) {
      return new Response(null, { status: 405 });
    }
    const sent = request(url, init);
    if (String(init?.body).includes('"notifications/cancelled"')) cancellations.add(sent);
    const response = await sent.finally(() => cancellations.delete(sent));
    if (response.status >= 400) return capped(response, MAX_ERROR_BYTES);
    return response.ok
      ? capped(response, MAX_MESSAGE_BYTES, () => link.onLoss?.(TOO_LARGE))
      : response;
  }

  const send = requestInit.headers.has("authorization")
    ? boundedFetch
    : withLogin(settings, new LoginFile(workspace, server.url!), boundedFetch);

  async function sayGoodbye() {
    // Hanging up cancels nothing before revision 2026-07-28, so a cancellation has to arrive first.
    await sleep(0);
    await Promise.allSettled(cancellations);
    await opened.at(-1)?.terminateSession();
  }

  const link: Link = {
    open() {
      opened.push(new HttpTransport(new URL(server.url!), { requestInit, fetch: send }));
      return opened.at(-1)!;
    },
    log: () => "",
    async close() {
      await abortable(sayGoodbye(), AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
      await Promise.all(opened.map((transport) => transport.close()));
    },
  };
  return link;
}
