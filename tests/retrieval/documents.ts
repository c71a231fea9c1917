// Builds small PDF and Office files.
import { strToU8, zipSync, zlibSync } from "fflate";
import { extract } from "../../lib/retrieval/extract/formats.ts";

export const latin1 = (text) => Uint8Array.from(text, (char) => char.charCodeAt(0));
export const zip = (parts) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));

/** Relationships with the ids r0, r1 and so on. A target may be led by its type: "chart a.xml". */
export function rels(targets) {
  const entries = targets.map((entry, i) => {
    const [target, type] = entry.split(" ").reverse();
    const mode = target.startsWith("https:") ? 'TargetMode="External"' : "";
    return `<Relationship Id="r${i}" Target="${target}" ${
      type ? `Type="x/${type}"` : ""
    } ${mode}/>`;
  });
  return `<Relationships>${entries.join("")}</Relationships>`;
}

export const textOf = async (file, path) =>
  (await extract(typeof file === "string" ? strToU8(file) : file, path, 1e6)).text;

/** A Word paragraph. A run is its text, or its markup. */
export const paragraph = (...runs) =>
  `<w:p>${runs.map((run) => run[0] === "<" ? run : `<w:r><w:t>${run}</w:t></w:r>`).join("")}</w:p>`;
export const docx = (body, parts = {}) =>
  zip({ "word/document.xml": `<w:document><w:body>${body}</w:body></w:document>`, ...parts });
export const pptx = (slide, parts = {}) => zip({ "ppt/slides/slide1.xml": slide, ...parts });
export const xlsx = (rows, parts = {}) =>
  zip({ "xl/worksheets/sheet1.xml": `<sheetData>${rows}</sheetData>`, ...parts });

/** A PDF whose first page has the content stream `content`, deflated. */
export function pdf(content, { annotations = [], blankPage = false } = {}) {
  const stream = Array.from(zlibSync(content), (byte) => String.fromCharCode(byte)).join("");
  const page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 600 800]";
  const annots = annotations.map((_, i) => `${i + 8} 0 R`).join(" ");
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [3 0 R ${blankPage ? "7 0 R] /Count 2" : "] /Count 1"} >>`,
    `<< ${page} /Annots [${annots}] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>`,
    `<< /Length ${stream.length} /Filter /FlateDecode >>\nstream\n${stream}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    "<< /Title (Field guide) >>",
    `<< ${page} >>`,
    ...annotations.map((keys) => `<< /Type /Annot /Rect [0 0 90 20] ${keys} >>`),
  ];
  const size = objects.length + 1;
  let [file, table] = ["%PDF-1.4\n", `xref\n0 ${size}\n0000000000 65535 f \n`];
  objects.forEach((object, i) => {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  });
  const trailer =
    `trailer\n<< /Size ${size} /Root 1 0 R /Info 6 0 R >>\nstartxref\n${file.length}\n%%EOF`;
  return latin1(file + table + trailer);
}

/** A PDF with these lines on its first page. */
export const pdfOf = (lines, options) =>
  pdf(
    latin1(`BT /F1 12 Tf 14 TL 50 700 Td ${lines.map((line) => `(${line}) '`).join(" ")} ET`),
    options,
  );
