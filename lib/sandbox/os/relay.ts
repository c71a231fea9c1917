/** Makes a compiled ctx act as the relay. */
export const RELAY_ARGUMENT = "__sandbox-relay";

/** Where the proxy's socket is, inside a sandbox. */
export const PROXY_SOCKET = "/run/ctx/proxy";

/**
 * Runs inside a Linux sandbox, whose network has only a loopback: it listens there and passes each
 * connection to the proxy's Unix socket. It prints the port that stands for the proxy. Each of
 * `targets`, a listed `host:port` of the machine's own loopback, gets that same port inside.
 *
 * Its source text is what `deno eval` is given, so it can use nothing from outside its own body.
 */
export function relay([socket, ...targets]: string[]): Promise<never> {
  const forward = async (from: Deno.Conn, to: Deno.Conn) => {
    const buffer = new Uint8Array(65_536);
    for (let got; (got = await from.read(buffer));) {
      for (let at = 0; at < got;) at += await to.write(buffer.subarray(at, got));
    }
    await to.closeWrite();
  };
  const pass = async (client: Deno.Conn, target?: string) => {
    const proxy = await Deno.connect({ transport: "unix", path: socket! });
    try {
      if (target) {
        await proxy.write(new TextEncoder().encode(`CONNECT ${target} HTTP/1.1\r\n\r\n`));
        const answer = new Uint8Array("HTTP/1.1 200 OK\r\n\r\n".length);
        await proxy.read(answer);
        if (!new TextDecoder().decode(answer).includes(" 200 ")) return;
      }
      await Promise.all([forward(client, proxy), forward(proxy, client)]);
    } finally {
      proxy.close();
    }
  };
  const serve = async (listener: Deno.Listener, target?: string) => {
    for await (const client of listener) {
      pass(client, target).catch(() => {}).finally(() => client.close());
    }
  };
  for (const target of targets) {
    const [, name, port] = /^\[?(.*?)\]?:(\d+)$/.exec(target)!;
    try {
      serve(
        Deno.listen({ hostname: name === "localhost" ? "127.0.0.1" : name, port: Number(port) }),
        target,
      );
    } catch {
      // It is listed twice, or is a port below 1024. The proxy still reaches it.
    }
  }
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  serve(listener);
  Deno.stdout.writeSync(new TextEncoder().encode(`${listener.addr.port}\n`));
  return new Promise(() => {});
}
