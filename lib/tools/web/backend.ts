// `builtin.web_fetch`: checks the URL before anyone is asked, and gives the page in parts.
import { CtxError, messageOf } from "../../base/errors.ts";
import { imageType, MAX_IMAGE_BYTES } from "../../base/images.ts";
import { fromWorker } from "../../base/network.ts";
import { oneLine } from "../../base/text.ts";
import { checkHost } from "../../sandbox/http.ts";
import type { Backend, BackendSite, ToolResult } from "../backend.ts";
import { workerOf } from "../builtin_worker.ts";
import type { BoundTool } from "../implementation.ts";
import { fits, NOTE_BYTES, page } from "../output.ts";
import type { WebMethods } from "../web.worker.ts";
import type { Fetched } from "./fetch_page.ts";
import type { FetchArguments } from "./spec.ts";

const SECONDS = 60;
/** How many long pages a session keeps, so that their later parts fit the first. */
const KEPT = 4;

function urlOf(written: string): URL {
  const url = URL.parse(written);
  if (!url) throw new CtxError("tool_error", "give a whole URL, such as https://example.com/path");
  // In an approval, `https://one.example@other.example` would seem to go to the first host.
  if (url.username || url.password) {
    throw new CtxError("tool_error", "the URL may not hold a user name or a password");
  }
  url.hash = "";
  return url;
}

async function textOf({ url, content, format }: Fetched, signal: AbortSignal): Promise<string> {
  if (typeof content === "string") return content;
  const { documentText } = await import("../../retrieval/extract/mod.ts");
  return await documentText(content, `.${format}`, { signal }).catch((error) => {
    signal.throwIfAborted();
    throw new CtxError("unreadable_document", `cannot read ${url}: ${messageOf(error)}`);
  });
}

export function webBackend(
  hosts: string[],
  { workerGrants = [], maxOutputBytes }: BoundTool,
  site: BackendSite,
): Backend<FetchArguments> {
  const worker = workerOf<WebMethods>("web.worker", site, workerGrants);
  const rules = { who: "this tool", hosts, remedy: `its hosts are ${hosts.join(", ")}` };
  const kept = new Map<string, { text: string; details: { url: string; status: number } }>();

  async function fetchPart(url: string, offset: number, signal: AbortSignal): Promise<ToolResult> {
    let found = offset ? kept.get(url) : undefined;
    if (!found) {
      // The request has its own timeout. This one is for a page that takes too long to read.
      const limit = AbortSignal.any([signal, AbortSignal.timeout(2 * SECONDS * 1000)]);
      const fetched = await fromWorker(() =>
        worker.call("fetchPage", { url, rules, seconds: SECONDS }, limit)
      );
      const { content, status } = fetched;
      const details = { url: fetched.url, status };
      const moved = fetched.url === url ? "" : `[redirected to ${fetched.url}]\n`;
      const mediaType = typeof content !== "string" && imageType(content);
      if (mediaType && status < 300) {
        if (content.length <= MAX_IMAGE_BYTES) {
          return { content: [`${moved}[${mediaType}]`, { mediaType, bytes: content }], details };
        }
        const why = `the image has ${content.length} bytes; the limit is ${MAX_IMAGE_BYTES}`;
        throw new CtxError("too_large", why);
      }
      // Secrets are hidden first, so that no cut splits one.
      const text = site.redact(await textOf(fetched, signal));
      if (status >= 300) {
        throw new CtxError("tool_error", `${moved}HTTP ${status} ${oneLine(text, 500)}`.trim());
      }
      const empty = "[the page has no text; it may need JavaScript, which is not run]";
      found = { text: site.redact(moved) + (text.trim() ? text : empty), details };
    }
    const { text, details } = found;
    kept.delete(url);
    if (!offset && fits(text, maxOutputBytes)) return { content: text, details };
    if (kept.set(url, found).size > KEPT) kept.delete(kept.keys().next().value!);
    return { content: page(text, offset, maxOutputBytes - NOTE_BYTES), details };
  }

  return {
    propose({ url: written, offset = 0 }, { signal }) {
      const url = urlOf(written);
      checkHost(url, rules);
      return { carryOut: () => fetchPart(url.href, offset, signal) };
    },
  };
}
