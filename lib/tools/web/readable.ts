// A web page as a model reads it. The index's reader of HTML keeps each word on its line of the
// file, so this first lays the page out: its main part alone, a block on each line, links spelled out.
import { Parser } from "htmlparser2";
import { CtxError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { readHtml } from "../../retrieval/extract/html.ts";

const MAX_LENGTH = 50_000_000;
/** The parser's time grows with the square of the nesting. */
const MAX_DEPTH = 2000;

const UNSEEN = /^(head|title|script|style|template|svg|select|iframe)$/;
const BLOCK =
  /^(article|aside|blockquote|br|caption|d[dlt]|details|div|figcaption|figure|footer|h[1-6r]|header|li|main|nav|[ou]l|p|pre|section|summary|table|tr)$/;
const FRAME = /^(nav|footer|navigation|contentinfo|banner|search)$/;
/** What the reader makes use of. */
const ATTRIBUTES = ["alt", "colspan", "rowspan", "style"];

/** Only the best of these parts that has any text is given. */
const PARTS = ["main", "body", "frame", "hidden"] as const;
type Part = (typeof PARTS)[number];

/** An element that is open. `part` is undefined for what no reader sees. */
interface Open {
  name: string;
  part: Part | undefined;
  inPre: boolean;
  inCell: boolean;
  /** How many lists it stands in, and the number of the next item if it is a numbered one. */
  lists: number;
  next?: number;
  /** What to write at its end. */
  suffix: string;
}

function escaped(text: string): string {
  return text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function partOf(name: string, given: Record<string, string>, { part }: Open): Part | undefined {
  if (!part || UNSEEN.test(name)) return;
  const isHidden = "hidden" in given && given.hidden !== "until-found" ||
    /display:\s*none/.test(given.style ?? "");
  if (isHidden || part === "hidden") return "hidden";
  if (name === "main" || given.role === "main") return "main";
  return part === "body" && FRAME.test(given.role ?? name) ? "frame" : part;
}

/** Where a link leads: by its path alone on the same site, and nowhere within the same page. */
function targetOf(href: string | undefined, base: string, page: URL): string | undefined {
  const url = href && !href.startsWith("#") && URL.parse(href, base);
  if (!url || !/^https?:$/.test(url.protocol)) return;
  return url.origin === page.origin ? url.href.slice(url.origin.length) : url.href;
}

/** The title and the text of the page `html`, which was found at `url`. */
export function readablePage(html: string, url: string): string {
  const page = new URL(url);
  const parts: Record<Part, string[]> = { main: [], body: [], frame: [], hidden: [] };
  const withText = new Set<Part | undefined>();
  const open: Open[] = [
    { name: "", part: "body", inPre: false, inCell: false, lists: 0, suffix: "" },
  ];
  let [base, title] = [url, ""];
  /** The marks of the list item and the link that have had no words yet. */
  let [bullet, bracket] = ["", ""];
  let atLineStart = true;

  const write = ({ part }: Open, text: string) => void (part && parts[part].push(text));
  const endLine = (at: Open) => {
    if (!at.part || atLineStart) return;
    write(at, at.inCell && !at.inPre ? " " : "\n");
    atLineStart = true;
  };
  const startWords = (at: Open) => {
    write(at, bullet + bracket);
    [bullet, bracket, atLineStart] = ["", "", false];
    withText.add(at.part);
  };
  const parser = new Parser({
    onopentag(name, given) {
      const parent = open.at(-1)!;
      const inPre = parent.inPre || name === "pre";
      const at: Open = {
        name,
        part: partOf(name, given, parent),
        inPre,
        inCell: parent.inCell || name === "td" || name === "th",
        lists: parent.lists + Number(name === "ul" || name === "ol"),
        next: name === "ol" ? parseInt(given.start ?? "") || 1 : undefined,
        suffix: "",
      };
      if (open.push(at) > MAX_DEPTH) {
        throw new CtxError("too_large", `the page nests more than ${MAX_DEPTH} elements`);
      }
      if (name === "base") base = URL.parse(given.href ?? "", url)?.href ?? url;
      if (!at.part) return;
      // In a listing, a `br` ends even an empty line.
      if (parent.inPre && name === "br") atLineStart = false;
      if (BLOCK.test(name)) endLine(at);
      if (name === "li" && !inPre) {
        const mark = parent.next === undefined ? "-" : `${parent.next++}.`;
        bullet = `<pre>${"  ".repeat(Math.min(Math.max(at.lists - 1, 0), 8))}${mark}</pre>`;
      }
      if (name === "img" && given.alt?.trim()) startWords(at);
      const target = name === "a" && !inPre && targetOf(given.href, base, page);
      if (target) [bracket, at.suffix] = ["[", `](${escaped(target)})`];
      if (name === "pre" && !parent.inPre) write(at, at.inCell ? "\n```\n" : "```\n");
      if (parent.inPre) return;
      const kept = ATTRIBUTES.map((key) => given[key] ? ` ${key}="${escaped(given[key])}"` : "");
      write(at, `<${name}${kept.join("").replaceAll("\n", " ")}>`);
    },
    onclosetag(name) {
      if (open.length === 1) return;
      const at = open.pop()!;
      if (at.suffix && !bracket) write(at, at.suffix);
      if (at.suffix) bracket = "";
      if (name === "li") bullet = "";
      const isInner = open.at(-1)!.inPre;
      if (!isInner && name !== "br") write(at, `</${name}>`);
      if (BLOCK.test(name)) endLine(at);
      if (name === "pre" && !isInner) write(at, "```\n");
    },
    ontext(text) {
      const at = open.at(-1)!;
      if (at.name === "title" && !open.some(({ name }) => name === "svg")) title += text;
      if (!at.part) return;
      if (/\S/.test(text)) startWords(at);
      // HTML drops a line end straight after `<pre>`.
      if (parts[at.part].at(-1) === "<pre>") text = text.replace(/^\n/, "");
      write(at, escaped(at.inPre ? text : text.replace(/\s+/g, " ")));
      if (at.inPre && text) atLineStart = text.endsWith("\n");
    },
  });
  parser.end(html);
  const best = PARTS.find((part) => withText.has(part));
  if (!best) return "";
  const text = readHtml(parts[best].join(""), MAX_LENGTH).text.replace(/^\n+/, "");
  return (title.trim() && `[title: ${oneLine(title, 300)}]\n`) + text;
}
