import { childOf, valueOf, type XmlElement } from "../../xml.ts";
import { operand } from "../scripts.ts";

/** An equation of Office's on one line, as a programmer would type it: `x=(-b±√(b^2-4ac))/(2a)`. */
export function equationText(element: XmlElement | undefined): string {
  if (!element) return "";
  const { name, children } = element;
  const part = (name: string) => equationText(childOf(element, name));
  const each = (name: string) => children.filter((it) => it.name === name).map(equationText);
  const setting = (key: string) => valueOf(element, `${name}Pr`, key);
  const unit = (text: string) => /^\d+\p{L}/u.test(text) ? `(${text})` : operand(text);
  const script = (sign: string, name: string) => {
    const text = part(name);
    return text && sign + unit(text);
  };
  switch (name) {
    case "t":
      // U+2061 to U+2064 are operators that draw nothing.
      return element.text.replace(/[\u2061-\u2064]/g, "");
    case "del":
      return "";
    case "f":
      return ` ${unit(part("num"))}/${unit(part("den"))} `;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return `${part("e").trim()}${script("_", "sub")}${script("^", "sup")} `;
    case "sPre":
      return ` ${script("_", "sub")}${script("^", "sup")} ${part("e")}`;
    case "limLow":
    case "limUpp":
      return `${part("e")}${script(name === "limLow" ? "_" : "^", "lim")} `;
    case "rad": {
      const degree = part("deg");
      return `√(${degree && `${degree}, `}${part("e")})`;
    }
    case "nary":
      return `${setting("chr") ?? "∫"}${script("_", "sub")}${script("^", "sup")} ${part("e")}`;
    case "d":
      return (setting("begChr") ?? "(") + each("e").join(setting("sepChr") ?? "|") +
        (setting("endChr") ?? ")");
    case "func":
      return ` ${part("fName")} ${part("e")}`;
    case "acc":
      return part("e") + (setting("chr") ?? "\u0302");
    case "bar":
      return `${part("e")}\u0305`;
    case "m":
      return `[${each("mr").join("; ")}]`;
    case "mr":
    case "eqArr":
      return each("e").join(name === "mr" ? ", " : "; ");
    case "oMathPara":
      return each("oMath").join("; ");
    case "r":
      return children.map(equationText).join("");
    default:
      return children.map(equationText).join("").replace(/ +/g, " ").trim();
  }
}
