import { codePoint } from "dingbat-to-unicode";
import { childOf, findAll, valueOf, type XmlElement } from "../../xml.ts";

/** Where Office puts the codes of a font such as Symbol, in which the code of `m` is drawn as μ. */
const PRIVATE_CODES = 0xf000;

function symbol(font: string, code: number): string | undefined {
  return codePoint(font, code >= PRIVATE_CODES ? code - PRIVATE_CODES : code)?.string;
}

/** The text of a run with these properties, with a symbol font's codes as what they draw. */
export function withSymbols(text: string, properties: XmlElement | undefined): string {
  const typeface = (name: string) => childOf(properties, name)?.attributes.typeface;
  const font = childOf(properties, "rFonts")?.attributes.ascii ?? typeface("latin") ?? "";
  const drawn = (font: string) => (char: string) => symbol(font, char.charCodeAt(0)) ?? char;
  if (/^(symbol|w(eb|ing)dings)/i.test(font)) return text.replace(/\S/g, drawn(font));
  const symbolFont = typeface("sym");
  return symbolFont ? text.replace(/[\uf020-\uf0ff]/g, drawn(symbolFont)) : text;
}

/** What an element shows that holds no text: a break, a symbol, WordArt or a form's control. */
export function glyphText(element: XmlElement): string | undefined {
  const { name, attributes } = element;
  switch (name) {
    case "br":
    case "cr":
      return "\n";
    case "tab":
    case "ptab":
      return " ";
    case "noBreakHyphen":
      return "-";
    case "sym":
      return symbol(attributes.font ?? "", parseInt(attributes.char ?? "", 16));
    case "textpath":
      return attributes.string;
    case "checkBox": {
      const state = childOf(element, "checked") ?? childOf(element, "default");
      return state && !/^(0|false|off)$/.test(valueOf(state) ?? "") ? "☒" : "☐";
    }
    case "ddList":
      return valueOf(findAll(element, "listEntry")[Number(valueOf(element, "result") ?? 0)]);
  }
}
