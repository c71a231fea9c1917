// The only way out of a sandbox: an HTTP proxy in ctx's own process that connects to the listed hosts.
import { utf8 } from "../../base/text.ts";
import { isLoopbackName, parseHost } from "./policy.ts";

const MAX_HEAD_BYTES = 65_536;
const MAX_CONNECTIONS = 256;
const MAX_NOTED = 20;

export function isListed(hosts: readonly string[], name: string, port: number): boolean {
  return hosts.some((entry) => {
    const listed = parseHost(entry);
    const fits = listed.name.startsWith("*.")
      ? name.endsWith(listed.name.slice(1))
      : name === listed.name;
    return fits && listed.ports.includes(port);
  });
}

/** Whoever owns a name chooses its address, so a name must not lead to this machine or its link. */
export function isMisleading(name: string, address: string): boolean {
  if (isLoopbackName(name) || /^[\d.]+$|^\[/.test(name)) return false;
  return /^(::ffff:)?(127\.|0\.|169\.254\.)|^(::1?$|fe[89ab]|fd00:ec2:)/i.test(address);
}

/** A request's head, one character for each byte, and what came after it. */
async function readHead(client: Deno.Conn): Promise<[string, Uint8Array] | undefined> {
  const bytes = new Uint8Array(MAX_HEAD_BYTES);
  for (let size = 0, text = "", got; (got = await client.read(bytes.subarray(size)));) {
    text += String.fromCharCode(...bytes.subarray(size, size += got));
    const end = text.indexOf("\r\n\r\n");
    if (end >= 0) return [text.slice(0, end), bytes.subarray(end + 4, size)];
  }
}

async function send(to: Deno.Conn, bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length;) at += await to.write(bytes.subarray(at));
}

async function forward(from: Deno.Conn, to: Deno.Conn): Promise<void> {
  const buffer = new Uint8Array(65_536);
  for (let got; (got = await from.read(buffer));) await send(to, buffer.subarray(0, got));
  await to.closeWrite();
}

/** A plain request as its server expects it. The connection then serves no other host. */
function originForm(method: string, url: URL, headers: string[]): Uint8Array {
  const kept = headers.filter((line) => !/^(host|connection|proxy-[\w-]+):/i.test(line));
  const head = [`${method} ${url.pathname}${url.search} HTTP/1.1`, `Host: ${url.host}`, ...kept];
  return Uint8Array.from(
    `${head.join("\r\n")}\r\nConnection: close\r\n\r\n`,
    (c) => c.charCodeAt(0),
  );
}

/** Serves one sandbox until it is closed. */
export class HostsProxy {
  /** What was asked for and is not listed, as `host:port`. */
  readonly refused = new Set<string>();
  readonly #open = new Set<Deno.Conn>();
  #isClosed = false;

  constructor(readonly hosts: readonly string[], readonly listener: Deno.Listener) {
    this.#accept().catch(() => {});
  }

  close(): void {
    this.#isClosed = true;
    this.listener.close();
    for (const connection of this.#open) this.#drop(connection);
  }

  #drop(connection: Deno.Conn | undefined): void {
    if (connection && this.#open.delete(connection)) connection.close();
  }

  async #accept(): Promise<void> {
    for await (const client of this.listener) {
      this.#open.add(client);
      if (this.#open.size > 2 * MAX_CONNECTIONS) this.#drop(client);
      // A connection that breaks is the program's to report.
      else this.#serve(client).catch(() => {}).finally(() => this.#drop(client));
    }
  }

  async #serve(client: Deno.Conn): Promise<void> {
    const answer = (status: string, why: string) =>
      send(client, utf8(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\nctx sandbox: ${why}\n`));
    const [head = "", rest] = await readHead(client) ?? [];
    const [first = "", ...headers] = head.split("\r\n");
    const [method = "", target = ""] = first.split(" ");
    const isTunnel = method === "CONNECT";
    const url = URL.parse(isTunnel ? `http://${target}` : target);
    if (url?.protocol !== "http:") return answer("400 Bad Request", "this is an HTTP proxy");
    const [name, port] = [url.hostname, Number(url.port || 80)];
    if (!isListed(this.hosts, name, port)) {
      if (this.refused.size < MAX_NOTED) this.refused.add(`${name.slice(0, 253)}:${port}`);
      return answer("403 Forbidden", `${name}:${port} is not among the tool's hosts`);
    }
    let server: Deno.TcpConn;
    try {
      server = await Deno.connect({ hostname: name.replace(/^\[|\]$/g, ""), port });
    } catch (error) {
      return answer("502 Bad Gateway", (error as Error).message);
    }
    this.#open.add(server);
    try {
      if (this.#isClosed || isMisleading(name, server.remoteAddr.hostname)) {
        return await answer(
          "403 Forbidden",
          `${name} leads to this machine; list the address itself`,
        );
      }
      if (isTunnel) await send(client, utf8("HTTP/1.1 200 OK\r\n\r\n"));
      else await send(server, originForm(method, url, headers));
      await send(server, rest!);
      await Promise.all([forward(client, server), forward(server, client)]);
    } finally {
      this.#drop(server);
    }
  }
}
