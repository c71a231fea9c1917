import type { TextSink } from "../limits.ts";
import { OfficePackage } from "./package.ts";
import { PartText } from "./part_text.ts";
import { WordStyles } from "./word_styles.ts";

/** The text of a Word document, then its footnotes, comments, headers and footers. */
export function readDocx(bytes: Uint8Array, out: TextSink): string {
  const file = new OfficePackage(bytes);
  const main = file.main("word/document.xml");
  if (!file.has(main)) throw new Error(`${main} is missing`);
  const styles = new WordStyles(file, main);
  const extras = [
    ...file.related(main, "footnotes", "endnotes", "comments", "header", "footer"),
    ...file.names(/^word\/(footnotes|endnotes|comments|header\d*|footer\d*)\.xml$/),
  ];
  for (const part of new Set([main, ...extras])) {
    out.paragraph("");
    new PartText(file, part, out, styles).write();
  }
  return file.title;
}
