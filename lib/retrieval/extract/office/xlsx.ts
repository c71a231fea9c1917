import { childOf, findAll, valueOf, type XmlElement } from "../../xml.ts";
import { type TextSink, tooMuchText } from "../limits.ts";
import { aligned, spellScripts } from "../scripts.ts";
import { flat, MAX_COLUMNS, rowText } from "../table.ts";
import { builtInFormat, numberShower } from "./number_format.ts";
import { OfficePackage } from "./package.ts";
import { PartText } from "./part_text.ts";

/** A workbook writes a character that XML cannot hold as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([\dA-F]{4})_/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

/** A string, which is one `t` or several runs. Its phonetic guide (`rPh`) is left out. */
function richText(string: XmlElement | undefined): string {
  let text = "";
  for (const child of string?.children ?? []) {
    if (child.name === "t") text += child.text;
    else if (child.name === "r") {
      text += aligned(childOf(child, "t")?.text ?? "", valueOf(child, "rPr", "vertAlign"));
    }
  }
  return spellScripts(unescaped(text));
}

/** The column of a reference such as `C7`, from 0. */
function columnOf(reference = ""): number | undefined {
  let column = 0;
  for (const letter of /^[A-Z]{0,3}/i.exec(reference)![0]) {
    column = column * 26 + parseInt(letter, 36) - 9;
  }
  return column > 0 && column <= MAX_COLUMNS ? column - 1 : undefined;
}

/** Gives the function that reads a cell as its sheet shows it. */
function cellReader(file: OfficePackage, workbook: string): (cell: XmlElement) => string {
  const partFor = (type: string) => file.related(workbook, type)[0] ?? `xl/${type}.xml`;
  const strings: string[] = [];
  file.each(partFor("sharedStrings"), ["si"], (string) => strings.push(richText(string)));
  const from1904 = file.all(workbook, "workbookPr")
    .some(({ attributes }) => /^(1|true)$/.test(attributes.date1904 ?? ""));
  const lists = file.all(partFor("styles"), "numFmts", "cellXfs");
  const entries = (name: string) =>
    lists.flatMap((list) => findAll(list, name)).map(({ attributes }) => attributes);
  const codes = new Map(entries("numFmt").map((it) => [it.numFmtId, it.formatCode]));
  const showers = entries("xf").map(({ numFmtId: id }) =>
    numberShower(codes.get(id) ?? builtInFormat(Number(id)), from1904)
  );
  const general = numberShower();
  return (cell) => {
    const { t: type = "n", s: style = 0 } = cell.attributes;
    if (type === "inlineStr") return richText(childOf(cell, "is"));
    const [stored, formula] = [childOf(cell, "v")?.text, childOf(cell, "f")?.text];
    // A program that writes a formula need not work out its value.
    if (!stored) return formula && (stored === undefined || type === "n") ? `=${formula}` : "";
    if (type === "s") return strings[Number(stored)] ?? "";
    if (type === "b") return stored === "1" ? "TRUE" : "FALSE";
    return type === "n" ? (showers[Number(style)] ?? general)(stored) : unescaped(stored);
  };
}

/** A page's header or footer, without the codes for its fonts, places and page numbers. */
function marginText({ text }: XmlElement): string {
  return flat(text.replace(/&(&|"[^"]*"|K\w{6}|\d+|[A-Z])/g, (code) => code === "&&" ? "&" : " "));
}

/** Each sheet under its name: its rows, then its headers, comments, text boxes and charts. */
export function readXlsx(bytes: Uint8Array, out: TextSink): string {
  const file = new OfficePackage(bytes);
  const workbook = file.main("xl/workbook.xml");
  const textOf = cellReader(file, workbook);
  file.listed(workbook, "sheet", /^xl\/worksheets\/[^/]+$/).forEach(({ part, label }, i) => {
    out.paragraph(`## ${label ?? `Sheet ${i + 1}`}`);
    if (!file.has(part)) out.paragraph(out.missing(`${part}, which is missing`));
    file.each(part, ["row", "headerFooter", "oleObjects"], ({ name, children }) => {
      if (name === "oleObjects") return out.paragraph(out.missing("an embedded file"));
      if (name === "headerFooter") return out.paragraph(children.map(marginText).join("\n"));
      const cells: string[] = [];
      let [column, length] = [-1, 0];
      for (const cell of children) {
        column = columnOf(cell.attributes.r) ?? column + 1;
        const text = textOf(cell);
        if (text) cells[column] = text;
        // Any number of cells can share one long string.
        if ((length += text.length) > out.maxLength) throw tooMuchText(out.maxLength);
      }
      out.row(rowText(cells));
    });
    for (const name of file.related(part, "comments")) {
      file.each(name, ["comment"], (comment) => {
        const text = richText(childOf(comment, "text"));
        out.paragraph(`[comment on ${comment.attributes.ref}] ${flat(text)}`);
      });
    }
    for (const name of file.related(part, "drawing")) new PartText(file, name, out).write();
  });
  return file.title;
}
