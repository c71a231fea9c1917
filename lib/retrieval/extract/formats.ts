// Imported by the Worker alone, so that the bundle holds the large parsers once.
import { messageOf } from "../../base/errors.ts";
import { formatOf } from "./content_type.ts";
import { TextSink } from "./limits.ts";
import { type Extracted, readPlain } from "./plain.ts";

/** Writes a file's text to `out`, and gives its title if it has one. */
type Extractor = (
  bytes: Uint8Array,
  out: TextSink,
) => string | undefined | Promise<string | undefined>;

const PACKED = new Map<string, () => Promise<Extractor>>([
  ["pdf", async () => (await import("./pdf.ts")).readPdf],
  ["docx", async () => (await import("./office/docx.ts")).readDocx],
  ["pptx", async () => (await import("./office/pptx.ts")).readPptx],
  ["xlsx", async () => (await import("./office/xlsx.ts")).readXlsx],
]);

/**
 * Reads a file's bytes as text, by the extension of `path`. Throws the reason when they hold none,
 * or more than `maxLength` characters.
 */
export async function extract(
  bytes: Uint8Array,
  path: string,
  maxLength: number,
  encoding?: string,
): Promise<Extracted> {
  const format = formatOf(path);
  const read = await PACKED.get(format)?.();
  if (!read) return await readPlain(bytes, path, maxLength, encoding);
  const out = new TextSink(maxLength);
  let title: string | undefined;
  try {
    title = await read(bytes, out);
  } catch (cause) {
    throw new Error(`cannot be read as ${format}: ${messageOf(cause)}`, { cause });
  }
  const text = out.toString();
  if (!/^(?!\[not read: |\[image\]$).*\S/m.test(text)) {
    const parts = format === "pdf" || out.unread.size === 0 ? "" : ` but ${[...out.unread][0]}`;
    throw new Error(`it has no text${parts || "; a scan needs OCR first"}`);
  }
  return { text: `${text}\n`, title, unread: [...out.unread] };
}
