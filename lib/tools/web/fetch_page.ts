// Gets a URL and reads what comes back. All of this runs in the tool's Worker.
import { getEncoding } from "encoding-sniffer/sniffer";
import { CtxError } from "../../base/errors.ts";
import { imageType } from "../../base/images.ts";
import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import { contentTypeOf } from "../../retrieval/extract/content_type.ts";
import { type HttpRequest, send } from "../../sandbox/http.ts";
import { readablePage } from "./readable.ts";

/** A response's text; or the bytes of an image, or of a document in `format`. */
export interface Fetched {
  url: string;
  status: number;
  content: string | Uint8Array;
  format?: string;
}

const HEADERS: HttpRequest["headers"] = [
  // Many documentation sites give Markdown when asked, which is shorter than any reading of HTML.
  ["accept", "text/markdown, text/html;q=0.9, */*;q=0.8"],
  ["user-agent", `ctx/${VERSION}`],
];

/** Downloads often come as `application/octet-stream`, so the name counts as much as the type. */
function documentFormat(type: string, url: string, bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 5));
  if (start === "%PDF-") return "pdf";
  if (!start.startsWith("PK")) return;
  const types = [type, contentTypeOf(new URL(url).pathname)];
  return ["docx", "pptx", "xlsx"].find((format) => types.includes(contentTypeOf(`.${format}`)));
}

export async function fetchPage(
  request: Pick<HttpRequest, "url" | "rules" | "seconds">,
): Promise<Fetched> {
  const { value: { status, headers }, bytes, url } = await send({
    ...request,
    method: "GET",
    headers: HEADERS,
  });
  const declared = headers["content-type"]?.toLowerCase() ?? "";
  const type = declared.split(";")[0]!.trim();
  const format = documentFormat(type, url, bytes);
  const isOk = status < 300;
  if (format || imageType(bytes)) return { url, status, format, content: isOk ? bytes : "" };

  const isHtml = type
    ? type === "text/html" || type === "application/xhtml+xml"
    : /^\s*<(!doctype )?html/i.test(decodeText(bytes.subarray(0, 100)).text);
  const encoding = getEncoding(isHtml || type.endsWith("xml") ? bytes : bytes.subarray(0, 3), {
    transportLayerEncodingLabel: /charset="?([\w:.-]+)/.exec(declared)?.[1],
    defaultEncoding: "utf-8",
  });
  if (looksBinary(bytes, encoding)) {
    if (!isOk) return { url, status, content: "" };
    const what = `${bytes.length} bytes of binary data (${type || "of no type"})`;
    throw new CtxError("binary_file", `${url} is ${what}, which has no text`);
  }
  const { text, fault } = decodeText(bytes, encoding);
  const content = isHtml ? readablePage(withLf(text), url) : withLf(text);
  return { url, status, content: fault ? `[${fault}]\n${content}` : content };
}
