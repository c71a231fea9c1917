import { Unzlib } from "fflate";
import { getDocumentProxy } from "unpdf";
import { oneLine } from "../../base/text.ts";
import { expandsTooFar, MAX_EXPANDED_BYTES, type TextSink, tooMuchText } from "./limits.ts";
import { annotationLines, mendHyphens, pageText } from "./pdf_page.ts";

/** Small enough that one slice inflates to a few megabytes at most. */
const SLICE = 4096;

/** Counts what a stream inflates to, and what that inflates to in turn, without keeping any of it. */
function meter(budget: { left: number }, depth: number): (data: Uint8Array) => void {
  const inner = depth < 3 ? meter(budget, depth + 1) : undefined;
  let inflater: Unzlib | null | undefined;
  return (data) => {
    try {
      for (let at = 0; at < data.length && inflater !== null && budget.left >= 0; at += SLICE) {
        inflater ??= new Unzlib((inflated) => {
          budget.left -= inflated.length;
          inner?.(inflated);
        });
        inflater.push(data.subarray(at, at + SLICE));
      }
    } catch {
      inflater = null; // Not deflated, so there is nothing more to count.
    }
  };
}

/** PDF.js inflates a stream whole and has no limit of its own. It leaves images alone. */
function checkExpansion(bytes: Uint8Array): void {
  const source = new TextDecoder("latin1").decode(bytes);
  const budget = { left: MAX_EXPANDED_BYTES };
  const start = />>\s*stream\r?\n?/g;
  while (start.test(source)) {
    const from = start.lastIndex;
    const end = source.indexOf("endstream", from);
    start.lastIndex = end < 0 ? source.length : end;
    const before = source.slice(Math.max(0, from - 1000), from);
    if (/\/Subtype\s*\/Image/.test(before.slice(Math.max(0, before.lastIndexOf("obj"))))) continue;
    meter(budget, 1)(bytes.subarray(from, start.lastIndex));
    if (budget.left < 0) throw expandsTooFar();
  }
}

/** The text of a PDF with its filled fields and comments, and a blank line between pages. */
export async function readPdf(bytes: Uint8Array, out: TextSink): Promise<string | undefined> {
  checkExpansion(bytes);
  // A copy, because PDF.js takes the buffer over.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  try {
    const pages: string[] = [];
    let length = 0;
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      let text = pageText(items.filter((item) => "str" in item)).trimEnd();
      if (!text) text = out.missing(`page ${number}, which has no text`);
      text = [text, ...annotationLines(await page.getAnnotations())].join("\n");
      if ((length += text.length) > out.maxLength) throw tooMuchText(out.maxLength);
      pages.push(text);
      page.cleanup();
    }
    for (const page of mendHyphens(pages)) out.paragraph(page);
    const attachments = await pdf.getAttachments() ?? {};
    for (
      const { filename } of attachments instanceof Map
        ? attachments.values()
        : Object.values(attachments)
    ) {
      out.paragraph(out.missing(`the attachment ${oneLine(filename, 100)}`));
    }
    const { info } = await pdf.getMetadata();
    const { Title, IsXFAPresent, IsAcroFormPresent } = info as Record<string, unknown>;
    if (IsXFAPresent && !IsAcroFormPresent) out.paragraph(out.missing("an XFA form"));
    return typeof Title === "string" && !/^untitled$/i.test(Title)
      ? oneLine(Title, 300)
      : undefined;
  } finally {
    await pdf.loadingTask.destroy();
  }
}
