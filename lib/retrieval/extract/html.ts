import { Parser } from "htmlparser2";
import { oneLine } from "../../base/text.ts";
import { type Piece, TableStack } from "./html_tables.ts";
import { tooMuchText } from "./limits.ts";
import type { Extracted } from "./plain.ts";
import { aligned, spellScripts } from "./scripts.ts";

const UNSEEN = /^(script|style|annotation|annotation-xml)$/;
/** Tags that can stand inside a word or a formula. Any other sets words apart. */
const INLINE =
  /^(a|abbr|b|bdi|big|code|del|em|font|i|ins|kbd|mark|s|small|span|strong|sub|sup|tspan|tt|u|var|wbr|m(i|n|o|row|su[bp]|subsup|frac|sqrt|style))$/;
/** How MathML sets each child of these elements. */
const MATH_SCRIPTS = new Map([
  ["msup", [undefined, "super"]],
  ["msub", [undefined, "sub"]],
  ["msubsup", [undefined, "sub", "super"]],
]);

/** An element that is open. */
interface Open {
  name: string;
  children: number;
  /** The superscripts and subscripts that its text stands in, innermost first. */
  scripts: string[];
  /** What to write at its end. */
  suffix?: string;
}

function scriptOf(name: string, style: string | undefined, parent: Open): string | undefined {
  if (name === "sup" || name === "sub") return name === "sup" ? "super" : "sub";
  return (style && /vertical-align:\s*(super|sub)/.exec(style)?.[1]) ||
    MATH_SCRIPTS.get(parent.name)?.[parent.children];
}

function linesOf(pieces: readonly Piece[], maxLength: number): string {
  const parts: string[] = [];
  let [line, length, last] = [0, 0, ""];
  for (const piece of pieces) {
    const isFirst = piece.line > line || parts.length === 0;
    const apart = piece.apart && !last.endsWith("\t") && !piece.text.startsWith("\t");
    const lead = isFirst ? "\n".repeat(piece.line - line) + piece.heading : apart ? " " : "";
    parts.push(last = lead + piece.text);
    line = Math.max(line, piece.line);
    if ((length += last.length) > maxLength) throw tooMuchText(maxLength);
  }
  return `${spellScripts(parts.join("")).trimEnd()}\n`;
}

/**
 * The text of a page. Each word stays on its line, so that a citation's lines are the file's; only a
 * table's row is gathered on the line of its first word.
 */
export function readHtml(html: string, maxLength: number): Extracted {
  const pieces: Piece[] = [];
  const tables = new TableStack(pieces, maxLength);
  const open: Open[] = [{ name: "", children: 0, scripts: [] }];
  const titles = { title: "", h1: "" };
  let [unseen, preformatted, drawings, scanned, line] = [0, 0, 0, 0, 0];
  let naming: keyof typeof titles | undefined;
  let [heading, apart] = ["", false];

  const write = (words: string) => {
    for (; scanned < parser.startIndex; scanned++) if (html[scanned] === "\n") line++;
    if (!words || unseen > 0) return;
    const text = open.at(-1)!.scripts.reduce(aligned, words);
    pieces.push({ line, text, apart, heading, isPreformatted: preformatted > 0 });
    [apart, heading] = [false, ""];
  };
  const edge = (name: string, step: 1 | -1) => {
    if (UNSEEN.test(name)) unseen += step;
    if (name === "pre") preformatted += step;
    if (name === "svg") drawings += step;
    if (/^h[1-6]$/.test(name)) heading = step > 0 ? `${"#".repeat(Number(name[1]))} ` : "";
    if ((name === "title" || name === "h1") && drawings === 0) {
      naming = step > 0 && !titles[name] ? name : undefined;
    }
    if (!INLINE.test(name)) apart = true;
  };
  const parser: Parser = new Parser({
    onopentag(name, attributes) {
      const parent = open.at(-1)!;
      const script = scriptOf(name, attributes.style, parent);
      const scripts = script ? [script, ...parent.scripts].slice(0, 3) : parent.scripts;
      const element: Open = { name, children: 0, scripts };
      open.push(element);
      edge(name, 1);
      tables.open(name, attributes);
      if (name === "img" && attributes.alt) write(oneLine(attributes.alt, 2000));
      if (parent.name === "mfrac" || name === "msqrt") {
        write(name === "msqrt" ? "√(" : "(");
        element.suffix = parent.name === "mfrac" && parent.children === 0 ? ")/" : ")";
      }
      parent.children++;
    },
    onclosetag(name) {
      const { suffix } = open.at(-1)!;
      if (suffix) write(suffix);
      if (open.length > 1) open.pop();
      edge(name, -1);
      tables.close(name);
    },
    ontext(text) {
      if (unseen > 0) return;
      // A soft hyphen only says where a word may be broken.
      text = text.replaceAll("\xad", "");
      if (naming) titles[naming] += text;
      write("");
      // A line end that was written as an entity is none in the file.
      const parts = html[scanned] === "&" && text === "\n" ? [" "] : text.split("\n");
      scanned = Math.max(scanned, parser.endIndex + 1);
      parts.forEach((part, i) => {
        if (i > 0) [line, apart] = [line + 1, true];
        if (preformatted > 0) return write(part);
        if (/^\s/.test(part)) apart = true;
        write(part.trim().replace(/\s+/g, " "));
        if (/\s$/.test(part)) apart = true;
      });
    },
  });
  parser.end(html);
  return { text: linesOf(pieces, maxLength), title: oneLine(titles.title || titles.h1, 300) };
}
