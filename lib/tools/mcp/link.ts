import type { Transport } from "@modelcontextprotocol/client";
import { MIB } from "../../base/files.ts";
import type { Started } from "../../sandbox/process.ts";

/** The most that one message from a server may hold. */
export const MAX_MESSAGE_BYTES = 16 * MIB;

/** Why a larger message is dropped. */
export const TOO_LARGE = `sent a message over the limit of ${MAX_MESSAGE_BYTES / MIB} MiB`;

/** The code of the error that a link gives in place of an answer that can no longer come. */
export const NO_ANSWER = -31999;

/** The way to one server, over either transport. */
export interface Link {
  /** A transport for one handshake. It takes the place of any earlier one. */
  open(): Transport;
  /** Set by the user of the link: an answer that is being waited for will never come. */
  onLoss?(why: string): void;
  /** The processes of a server that ctx started. */
  family?: Started["family"];
  /** How the server ended, once it has. */
  ended?: string;
  /** The end of what the server printed besides its messages. */
  log(): string;
  /** Leaves nothing behind: no process, and no session on a remote server. */
  close(): Promise<void>;
}
