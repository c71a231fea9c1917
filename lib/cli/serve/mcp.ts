import { InputError } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { type Offer, openOffer, serverSettings } from "../../host/offer/offer.ts";
import { MAX_BODY_BYTES } from "../../server/body.ts";
import { DRAIN_MS, listen } from "../../server/listen.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { noteLog } from "../script/log.ts";
import { bold, dim, note, printJson, warn } from "../terminal.ts";

function offerOf(call: Invocation): Promise<Offer> {
  return openOffer({ ...call.host, warn, log: noteLog }, { sync: !call.has("no-sync") });
}

async function overStdio(call: Invocation): Promise<void> {
  if (call.text("bind") !== undefined) {
    throw new InputError("usage", "--stdio listens on no address", { hint: "drop --bind" });
  }
  const stop = call.stopSignal();
  const { serveStdio } = await import("../../server/mcp_stdio.ts");
  const { mcpServer } = await import("../../server/mcp.ts");
  await using offer = await offerOf(call);
  if (Deno.stdin.isTerminal()) note("Waiting for an MCP client on stdin. Ctrl-C stops.");
  await serveStdio(() => mcpServer(offer), {
    input: Deno.stdin.readable,
    output: Deno.stdout.writable,
    maxBytes: MAX_BODY_BYTES,
    drainMs: DRAIN_MS,
    signal: stop,
  });
}

async function overHttp(call: Invocation): Promise<void> {
  const stop = call.stopSignal();
  const { accessOf } = await import("../../server/access.ts");
  const { httpApp } = await import("../../server/http.ts");
  const access = accessOf(await serverSettings(call.host, call.text("bind")), warn);
  await using offer = await offerOf(call);
  stop.throwIfAborted();
  const { url, drain } = listen(access.address, httpApp(offer, access).fetch);
  if (call.json) printJson({ url, mcp_url: `${url}/mcp` }, 0);
  const offered = `${count(offer.tools.length, "tool")}, ${
    count(offer.profiles.length, "profile")
  }`;
  note("MCP server listening on ", bold(`${url}/mcp`), dim(` (${offered})`));
  if (access.origins.length) note(`Open to the pages of ${access.origins.join(", ")}`);
  await new Promise((resolve) => stop.addEventListener("abort", resolve));
  note("Finishing open requests; a second signal stops at once.");
  await drain();
}

export const serveMcp: Handler = (call) => call.has("stdio") ? overStdio(call) : overHttp(call);
