import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import { contentTypeOf, escapingOf, NOTEBOOK } from "./content_type.ts";

/** The text of a file, and its title if the format has a place for one. */
export interface Extracted {
  text: string;
  title?: string;
  /** Says where bytes were not valid in the file's encoding, and so were replaced. */
  fault?: string;
  /** The parts of the file whose text is missing, such as "page 3, which has no text". */
  unread?: string[];
}

/** The encoding that a page or an XML file declares, by the rules of HTML; else `otherwise`. */
async function declaredEncoding(bytes: Uint8Array, otherwise = "utf-8"): Promise<string> {
  const { getEncoding } = await import("encoding-sniffer/sniffer");
  return getEncoding(bytes, { defaultEncoding: otherwise });
}

/** Reads a file that is stored as text. `encoding` is the one that the source's config names. */
export async function readPlain(
  bytes: Uint8Array,
  path: string,
  maxLength: number,
  encoding?: string,
): Promise<Extracted> {
  const type = contentTypeOf(path);
  if (type === "text/html" || escapingOf(path) === "entities") {
    encoding = await declaredEncoding(bytes, encoding);
  }
  if (looksBinary(bytes, encoding)) throw new Error("binary file");
  const { text, fault } = decodeText(bytes, encoding);
  if (type === "text/html") {
    return { ...(await import("./html.ts")).readHtml(withLf(text), maxLength), fault };
  }
  if (type === NOTEBOOK) {
    return { ...(await import("./notebook.ts")).readNotebook(withLf(text), maxLength), fault };
  }
  return { text, fault };
}

/** The text of a data file with its escapes written out; that of any other file as it is. */
export async function withoutEscapes(text: string, path: string): Promise<string> {
  const escaping = escapingOf(path);
  if (!escaping || !text.includes(escaping === "entities" ? "&" : "\\")) return text;
  return (await import("./escapes.ts")).unescape(text, escaping);
}
