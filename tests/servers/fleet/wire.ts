// A relay between ctx and the test's PostgreSQL, which fails as a network does.
import { connect, createServer } from "node:net";

/** Matches what a client sends to store an event. */
export const APPEND =
  /\b(run|model|tool|approval)_(started|resumed|re[qs]\w+ed|finished|decided|completed)/;

/**
 * Gives the relay's `url` for the database `url`. Each chunk from a client goes, as text, to
 * `relay.onSend`. That may give "drop", which closes the connection in its place, or a function,
 * which is called before the answer is passed on and may give "drop" too.
 */
export async function relayTo(url) {
  const target = new URL(url);
  const sockets = new Set();
  const relay = {
    onSend: (_text) => undefined,
    /** While set, nothing passes and nothing is closed. */
    isSilent: false,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: "127.0.0.1", port: Number(target.port), noDelay: true });
    const close = () => [client, upstream].forEach((socket) => socket.destroy());
    for (const socket of [client, upstream]) {
      sockets.add(socket.on("error", close).on("close", close));
    }
    let onAnswer;
    client.on("data", (chunk) => {
      if (relay.isSilent) return;
      const verdict = relay.onSend(chunk.toString("latin1"));
      if (verdict === "drop") return close();
      onAnswer ??= verdict;
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      const verdict = onAnswer?.();
      onAnswer = undefined;
      if (verdict === "drop") close();
      else if (!relay.isSilent) client.write(chunk);
    });
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return Object.assign(relay, {
    url: url.replace(`:${target.port}/`, `:${server.address().port}/`),
  });
}
