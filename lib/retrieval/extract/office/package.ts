import { unzipSync } from "fflate";
import { decodeText, oneLine } from "../../../base/text.ts";
import { eachElement, visitXml, type XmlElement } from "../../xml.ts";
import { expandsTooFar, MAX_EXPANDED_BYTES } from "../limits.ts";

/** What a part refers to. */
export interface Relation {
  /** The last word of its type: `chart`, `hyperlink`, `notesSlide`. */
  type: string;
  /** A part's name, or the address of something outside the file. */
  target: string;
}

/** Parts that are never read. In a small file they are most of the bytes. */
const TEXTLESS = /\/(theme\d+|stylesWithEffects|fontTable|tableStyles|calcChain)\.xml$/;

/** These give only borders and colours, and are nine tenths of the styles of a usual template. */
const TABLE_STYLE = /<w:style w:type="table"[^<>/]*>[^]*?(?:<\/w:style>|$)/g;

/** The XML parts of a docx, pptx or xlsx file, which is a zip archive. */
export class OfficePackage {
  readonly #parts: Map<string, Uint8Array>;
  readonly #relations = new Map<string, Map<string, Relation>>();
  #budget = MAX_EXPANDED_BYTES;

  constructor(bytes: Uint8Array) {
    if (bytes[0] === 0xd0 && bytes[1] === 0xcf) {
      throw new Error("it has a password, or is in the older binary format");
    }
    let total = 0;
    // The library unpacks into a buffer of the declared size, so a false size gains nothing.
    const parts = unzipSync(bytes, {
      filter({ name, size, originalSize }) {
        if (!/\.(xml|rels)$/.test(name) || TEXTLESS.test(name)) return false;
        if ((total += Math.max(size, originalSize)) > MAX_EXPANDED_BYTES) throw expandsTooFar();
        return true;
      },
    });
    // Names are kept as a URL spells them, since that is how one part refers to another.
    const spelled = (name: string) => URL.parse(`zip:/${name}`)?.pathname.slice(1) ?? name;
    this.#parts = new Map(Object.entries(parts).map(([name, part]) => [spelled(name), part]));
  }

  /** The names of the parts that match, with `slide2` before `slide10`. */
  names(pattern: RegExp): string[] {
    return [...this.#parts.keys()].filter((name) => pattern.test(name))
      .sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  }

  /** As {@link eachElement}, on a part if it is there. */
  each(part: string, names: readonly string[], take: (element: XmlElement) => void): void {
    eachElement(this.#xml(part), names, take);
  }

  /** The outermost elements of a small part that have one of these names. */
  all(part: string, ...names: string[]): XmlElement[] {
    const found: XmlElement[] = [];
    this.each(part, names, (element) => found.push(element));
    return found;
  }

  has(part: string): boolean {
    return this.#parts.has(part);
  }

  /** What a part refers to, by relationship id. The part "" is the package itself. */
  relations(part: string): Map<string, Relation> {
    const known = this.#relations.get(part);
    if (known) return known;
    const found = new Map<string, Relation>();
    const list = part.replace(/[^/]*$/, (name) => `_rels/${name}.rels`);
    this.each(list, ["Relationship"], ({ attributes: { Id, Target, Type, TargetMode } }) => {
      if (!Id || !Target) return;
      const inside = TargetMode !== "External" && URL.parse(Target, `zip:/${part}`);
      const target = inside ? inside.pathname.slice(1) : Target;
      // Without a type, the folder tells: notesSlides/ holds the type notesSlide.
      const type = Type?.split("/").at(-1) ?? /(\w+)s\/[^/]*$/.exec(target)?.[1] ?? "";
      found.set(Id, { type, target });
    });
    this.#relations.set(part, found);
    return found;
  }

  /** The parts of these types that `part` refers to, type by type. */
  related(part: string, ...types: string[]): string[] {
    const all = [...this.relations(part).values()];
    return types.flatMap((type) => all.filter((it) => it.type === type).map((it) => it.target));
  }

  /** The document, presentation or workbook, which by custom is the part `usual`. */
  main(usual: string): string {
    return this.related("", "officeDocument").find((name) => this.has(name)) ?? usual;
  }

  /** The parts that the `element`s of `index` list, in its order and with the names that it gives. */
  listed(index: string, element: string, fallback: RegExp): { part: string; label?: string }[] {
    const found: { part: string; label?: string }[] = [];
    visitXml(this.#xml(index), {
      open: (name, attributes) => {
        const id = Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1];
        const part = name === element && this.relations(index).get(id ?? "")?.target;
        if (part) found.push({ part, label: attributes.name });
      },
    });
    const parts = found.length ? found : this.names(fallback).map((part) => ({ part }));
    if (parts.length === 0 && !this.has(index)) throw new Error(`${index} is missing`);
    return parts;
  }

  get title(): string {
    return oneLine(this.all("docProps/core.xml", "title")[0]?.text ?? "", 300);
  }

  #xml(part: string): string {
    const bytes = this.#parts.get(part);
    if (!bytes) return "";
    // One part can be referred to any number of times.
    if ((this.#budget -= bytes.length) < 0) throw expandsTooFar();
    const { text } = decodeText(bytes);
    return part === "word/styles.xml" ? text.replace(TABLE_STYLE, "") : text;
  }
}
