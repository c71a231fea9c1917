import { childOf, findAll, valueOf, type XmlElement } from "../../xml.ts";
import { type TextSink, tooMuchText } from "../limits.ts";
import { aligned, spellScripts } from "../scripts.ts";
import { flat, innerRowText, MAX_COLUMNS, rowText, spanOf } from "../table.ts";
import { chartText } from "./chart.ts";
import { equationText } from "./equation.ts";
import { glyphText, withSymbols } from "./glyphs.ts";
import type { OfficePackage } from "./package.ts";
import type { WordStyles } from "./word_styles.ts";

/** The elements that can be read apart from all that stands around them. */
const BLOCKS = "p tr sp pic graphicFrame AlternateContent altChunk footnote endnote comment cm"
  .split(" ");
/** Settings, and text that a tracked change has removed. */
const UNSEEN = new Set(
  "pPr rPr tcPr trPr tblPr sdtPr sectPr lstStyle del moveFrom rubyPr".split(" "),
);

/** Reads the paragraphs, tables and drawings of one part. The three formats share this markup. */
export class PartText {
  /** What floats beside the paragraph in hand, such as a text box, and is written after it. */
  #asides: string[] = [];
  #rowDepth = 0;
  #spent = 0;

  constructor(
    readonly file: OfficePackage,
    readonly part: string,
    readonly out: TextSink,
    readonly styles?: WordStyles,
  ) {}

  /** Writes the part's text, or that of the blocks which `wanted` accepts. */
  write(wanted?: (block: XmlElement) => boolean): void {
    const { file, part, out } = this;
    if (!file.has(part)) return out.paragraph(out.missing(`${part}, which is missing`));
    file.each(part, BLOCKS, (block) => {
      if (wanted && !wanted(block)) return;
      const text = this.#text(block);
      if (block.name === "tr") out.row(text.trimEnd());
      else out.paragraph(text);
      for (const aside of this.#asides.splice(0)) out.paragraph(aside);
    });
  }

  #inside(element: XmlElement | undefined): string {
    let text = "";
    for (const child of element?.children ?? []) text += this.#text(child);
    return text;
  }

  #text(element: XmlElement): string {
    const { name, attributes } = element;
    switch (name) {
      case "t":
      case "text":
        return element.text.replace(/[\t\n\r]/g, " ").replaceAll("\xad", "") +
          this.#inside(element);
      case "r":
        return this.#run(element);
      case "p":
        return this.#paragraph(element);
      case "tr":
        return this.#row(element);
      case "tbl":
        return `${this.#inside(element)}\n`;
      case "oMath":
      case "oMathPara":
        return equationText(element).normalize("NFKC");
      case "AlternateContent":
        return this.#either(element);
      case "drawing":
      case "pict":
      case "object":
      case "rt":
        return this.#aside(this.#inside(element));
      case "fld":
        return attributes.type === "slidenum" ? "" : this.#inside(element);
      case "footnoteReference":
      case "endnoteReference":
        return `[${name.replace("Reference", "")} ${attributes.id}]`;
      case "footnote":
      case "endnote":
        return this.#labelled(`${name} ${attributes.id}`, element);
      case "comment":
      case "cm":
        return this.#labelled(
          `comment${attributes.author ? ` by ${attributes.author}` : ""}`,
          element,
        );
      case "docPr":
      case "cNvPr": {
        const description = flat(`${attributes.title ?? ""} ${attributes.descr ?? ""}`);
        return this.#aside(description && `[image: ${description}]`) + this.#inside(element);
      }
      case "blip":
      case "imagedata":
        return this.#asides.at(-1)?.startsWith("[image") ? "" : this.#aside("[image]");
      case "hyperlink":
      case "hlinkClick": {
        const link = this.file.relations(this.part).get(attributes.id ?? "");
        const text = this.#inside(element);
        if (link?.type === "hyperlink" && link.target !== text) {
          this.#aside(`[link: ${link.target}]`);
        }
        return text;
      }
      case "chart":
        return this.#referred(attributes.id, "chartSpace");
      case "relIds":
        return this.#referred(attributes.dm, "ptLst");
      case "OLEObject":
      case "oleObj":
        return this.out.missing(`an embedded ${attributes.ProgID ?? attributes.progId ?? "file"}`);
      case "altChunk":
        return this.out.missing("an inserted file, which Word converts when it saves the document");
      default:
        return UNSEEN.has(name) ? "" : glyphText(element) ?? this.#inside(element);
    }
  }

  /** Counts text that is longer than its markup, as a span's tabs are, before much of it is held. */
  #spend(length: number): void {
    if ((this.#spent += length) > this.out.maxLength) throw tooMuchText(this.out.maxLength);
  }

  #aside(text: string): "" {
    this.#spend(text.length);
    // A picture's description is stored on its frame, and often again on itself.
    if (text.trim() && text !== this.#asides.at(-1)) this.#asides.push(text.trimEnd());
    return "";
  }

  #labelled(label: string, element: XmlElement): string {
    const text = this.#inside(element).trim();
    return text && `[${label}] ${text}\n\n`;
  }

  /** Some content is stored twice: for new programs, and as a fallback for old ones. */
  #either({ children }: XmlElement): string {
    const asides = this.#asides.length;
    for (const version of children) {
      const text = this.#inside(version);
      if (text || this.#asides.length > asides) return text;
    }
    return "";
  }

  #run(run: XmlElement): string {
    const properties = childOf(run, "rPr");
    for (const link of findAll(properties, "hlinkClick")) this.#text(link);
    let text = this.#inside(run);
    text = withSymbols(text, properties);
    const baseline = parseInt(properties?.attributes.baseline ?? "0");
    if (baseline) return aligned(text, baseline > 0 ? "super" : "sub");
    return text && aligned(text, this.styles?.alignment(properties));
  }

  #paragraph(paragraph: XmlElement): string {
    const outer = this.#asides;
    this.#asides = [];
    const words = spellScripts(this.#inside(paragraph)).trim();
    const { heading = "", number = "" } = this.styles?.lead(childOf(paragraph, "pPr")) ?? {};
    const own = words && (this.#rowDepth > 0 ? "" : heading) + number + words;
    const text = [own, ...this.#asides].filter(Boolean).join("\n\n");
    this.#asides = outer;
    return text && `${text}\n\n`;
  }

  #row(row: XmlElement): string {
    const cells: string[] = [];
    let column = spanOf(valueOf(row, "trPr", "gridBefore"), 0);
    this.#rowDepth++;
    for (const cell of findAll(row, "tc")) {
      cells[column] = this.#inside(cell);
      // PowerPoint stores an empty cell for each place that a merged one covers; Word does not.
      column += column < MAX_COLUMNS ? spanOf(valueOf(cell, "tcPr", "gridSpan")) : 1;
    }
    this.#spend(column);
    return --this.#rowDepth > 0 ? innerRowText(cells) : `${rowText(cells)}\n`;
  }

  /** The text of a chart or a SmartArt diagram, each of which has a part of its own. */
  #referred(id: string | undefined, root: "chartSpace" | "ptLst"): string {
    const { file, out } = this;
    const part = file.relations(this.part).get(id ?? "")?.target ?? "";
    const [element] = file.all(part, root);
    if (!element) return out.missing(`a ${root === "ptLst" ? "diagram" : "chart"} with no data`);
    const reader = new PartText(file, part, out);
    if (root === "ptLst") return reader.#inside(element);
    const shapes = file.related(part, "chartUserShapes").flatMap((name) => file.all(name, "p"));
    const textOf = (element: XmlElement) => reader.#text(element);
    const text = `${chartText(element, textOf)}\n\n${shapes.map(textOf).join("")}`;
    this.#spend(text.length);
    return text;
  }
}
