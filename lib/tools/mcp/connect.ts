import { Client, type ClientOptions, ProtocolErrorCode } from "@modelcontextprotocol/client";
import { MAX_TIMER_MS } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { isRefusal } from "./failures.ts";
import type { Link } from "./link.ts";
import { setListAside } from "./listing.ts";

async function handshake(link: Link, options: ClientOptions): Promise<Client> {
  // An empty logger, because the default one prints.
  const client = new Client({ name: "ctx", version: VERSION }, { ...options, logger: {} });
  const transport = link.open();
  transport.onmessage = setListAside;
  // The protocol forbids cancelling a handshake, so the caller keeps the time.
  await client.connect(transport, { timeout: MAX_TIMER_MS });
  return client;
}

/**
 * Connects in whichever generation of MCP the server speaks. `initialize` goes first: most servers
 * know nothing else, and some of those exit or stay silent when asked `server/discover`.
 */
export async function connect(link: Link): Promise<Client> {
  try {
    return await handshake(link, {});
  } catch (first) {
    if (!isRefusal(first)) throw first;
    return await handshake(link, { versionNegotiation: { mode: { pin: "2026-07-28" } } })
      .catch((second) => {
        // Unless the first refusal was about the revision, it is the one that names the cause.
        const code = ProtocolErrorCode.UnsupportedProtocolVersion;
        const { code: given } = first as { code?: unknown };
        throw given === code || messageOf(first).includes(String(code)) ? second : first;
      });
  }
}
