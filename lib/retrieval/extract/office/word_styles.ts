import { childOf, findAll, valueOf, type XmlElement } from "../../xml.ts";
import type { OfficePackage } from "./package.ts";

const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10 };
const ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];

/** A list item's number in one of Word's `numFmt`s. One that is not known here gives digits. */
function numeral(n: number, format = ""): string {
  if (!/Letter|Roman/.test(format) || !(n > 0 && n < 4000)) return `${n}`;
  let text = "";
  if (format.endsWith("Letter")) {
    text = String.fromCharCode(97 + (n - 1) % 26).repeat(Math.ceil(n / 26));
  } else {
    for (const [sign, worth] of Object.entries(ROMAN)) for (; n >= worth; n -= worth) text += sign;
    text += ROMAN_UNITS[n];
  }
  return format.startsWith("upper") ? text.toUpperCase() : text;
}

type Lookup = (id: string | undefined) => XmlElement | undefined;

/** What a Word document's styles and lists add to its text: headings, numbers and superscripts. */
export class WordStyles {
  readonly #style: Lookup;
  readonly #list: Lookup;
  readonly #definition: Lookup;
  /** The latest number at each level. Lists that share a definition count on from one another. */
  readonly #counts = new Map<XmlElement, number[]>();
  readonly #begun = new Set<string>();

  constructor(file: OfficePackage, document: string) {
    // The styles are often a hundred times the size of the text, so they are read only if used.
    const index = (type: string, name: string, key: string): Lookup => {
      let byId: Map<string | undefined, XmlElement[]> | undefined;
      const read = () => file.related(document, type).flatMap((part) => file.all(part, name));
      return (id) =>
        id === undefined
          ? undefined
          : (byId ??= Map.groupBy(read(), ({ attributes }) => attributes[key])).get(id)?.at(-1);
    };
    this.#style = index("styles", "style", "styleId");
    this.#list = index("numbering", "num", "numId");
    this.#definition = index("numbering", "abstractNum", "abstractNumId");
  }

  /** `superscript` or `subscript`, if a run with these properties is one. */
  alignment(properties: XmlElement | undefined): string | undefined {
    return valueOf(properties, "vertAlign") ??
      this.#inherited(valueOf(properties, "rStyle"), "rPr", "vertAlign");
  }

  /** What stands before a paragraph with these properties: its `## `, and its number or bullet. */
  lead(properties: XmlElement | undefined): { heading: string; number: string } {
    const style = valueOf(properties, "pStyle");
    // A style's id is in the author's language, and its name in English.
    const name = valueOf(this.#style(style), "name") ?? style ?? "";
    const level = /^(?:heading ?([1-6])|title)$/i.exec(name);
    const setting = (key: string) =>
      valueOf(properties, "numPr", key) ?? this.#inherited(style, "pPr", "numPr", key);
    return {
      heading: level ? `${"#".repeat(Number(level[1] ?? 1))} ` : "",
      number: this.#next(setting("numId"), Number(setting("ilvl") ?? 0)),
    };
  }

  #inherited(id: string | undefined, ...path: string[]): string | undefined {
    // Styles can be based on one another in a circle.
    for (let steps = 0; id && steps < 10; steps++) {
      const style = this.#style(id);
      const value = valueOf(style, ...path);
      if (value) return value;
      id = valueOf(style, "basedOn");
    }
  }

  #next(id: string | undefined, depth: number): string {
    const list = this.#list(id);
    const definition = list && this.#definition(valueOf(list, "abstractNumId"));
    if (!definition || !(depth >= 0 && depth < 9)) return "";
    const at = (from: XmlElement, name: string, depth: number) =>
      findAll(from, name).find(({ attributes }) => attributes.ilvl === `${depth}`);
    const level = (depth: number) =>
      childOf(at(list, "lvlOverride", depth), "lvl") ?? at(definition, "lvl", depth);
    const start = (depth: number) => Number(valueOf(level(depth), "start") ?? 1);
    if (valueOf(level(depth), "numFmt") === "bullet") return "- ";
    const counts = this.#counts.get(definition)?.slice(0, depth + 1) ?? [];
    const restart = !this.#begun.has(`${id} ${depth}`) &&
      valueOf(at(list, "lvlOverride", depth), "startOverride");
    counts[depth] = restart ? Number(restart) : (counts[depth] ?? start(depth) - 1) + 1;
    this.#counts.set(definition, counts);
    this.#begun.add(`${id} ${depth}`);
    const label = valueOf(level(depth), "lvlText")?.slice(0, 100).replace(
      /%([1-9])/g,
      (_, n) => numeral(counts[n - 1] ?? start(n - 1), valueOf(level(n - 1), "numFmt")),
    );
    return label ? `${label} ` : "";
  }
}
