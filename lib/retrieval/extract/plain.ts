import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import { contentTypeOf } from "./content_type.ts";

/** The text of a file, and its title if the format has a place for one. */
export interface Extracted {
  text: string;
  title?: string;
  /** Says where bytes were not valid in the file's encoding, and so were replaced. */
  fault?: string;
}

/** Reads a text file or an HTML page. `encoding` is the one that the source's config names. */
export async function readPlain(
  bytes: Uint8Array,
  path: string,
  encoding?: string,
): Promise<Extracted> {
  if (looksBinary(bytes, encoding)) throw new Error("binary file");
  const { text, fault } = decodeText(bytes, encoding);
  if (contentTypeOf(path) !== "text/html") return { text, fault };
  return { ...(await import("./html.ts")).readHtml(withLf(text)), fault };
}
