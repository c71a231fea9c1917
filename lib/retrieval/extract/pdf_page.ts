import { type Cell, withColumns } from "./pdf_table.ts";
import { raised, spellScripts } from "./scripts.ts";
import { flat } from "./table.ts";

/** A stretch of a page's text, as PDF.js gives it. */
export interface TextItem {
  str: string;
  hasEOL: boolean;
  width: number;
  height: number;
  /** Its last two numbers are the position. */
  transform: number[];
}

/** A form's field or a comment, as PDF.js gives it. */
export interface Annotation {
  subtype: string;
  fieldName?: string;
  /** The label that a form gives a field for people. */
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  password?: boolean;
  options?: { exportValue: string; displayValue: string }[];
  contentsObj?: { str: string };
}

/** The gap that parts two cells, in heights of the text. A space is about a quarter of that. */
const CELL_GAP = 0.9;

/** A PDF has no superscripts, only smaller text that is set higher, right after its base. */
function isRaised(item: TextItem, base: TextItem | undefined): boolean {
  if (!base || item.height > base.height * 0.85) return false;
  const rise = item.transform[5]! - base.transform[5]!;
  return rise > base.height * 0.15 && rise < base.height * 0.7;
}

/** Where an item starts along its own line, since a wide table is often printed sideways. */
function leftOf({ transform: [dx = 1, dy = 0, , , x = 0, y = 0] }: TextItem): number {
  return (x * dx + y * dy) / (Math.hypot(dx, dy) || 1);
}

/** The lines of a page. */
export function pageText(items: readonly TextItem[]): string {
  const lines: Cell[][] = [[]];
  let base: TextItem | undefined;
  for (const item of items) {
    const line = lines.at(-1)!;
    const isWord = item.str.trim() !== "";
    const isScript = isWord && isRaised(item, base);
    let cell = line.at(-1);
    if (isWord) {
      const left = leftOf(item);
      if (!cell || left - cell.right > item.height * CELL_GAP) {
        line.push(cell = { text: "", left, right: left });
      }
      cell.right = Math.max(cell.right, left + item.width);
    }
    if (cell) cell.text += isScript ? raised(item.str) : item.str;
    if (item.hasEOL) {
      lines.push([]);
      base = undefined;
    } else if (isWord && !isScript) base = item;
  }
  return spellScripts(withColumns(lines).join("\n"));
}

/** A line for each filled field and each comment, neither of which is in a page's text. */
export function annotationLines(annotations: readonly Annotation[]): string[] {
  const lines = annotations.map((it) => {
    if (it.subtype !== "Widget") {
      // A popup repeats the comment that it belongs to.
      const words = /^(Popup|Link)$/.test(it.subtype) ? "" : flat(it.contentsObj?.str ?? "");
      return words && `[comment] ${words}`;
    }
    const shown = (value: string) =>
      it.options?.find(({ exportValue }) => exportValue === value)?.displayValue ?? value;
    const value = flat([it.fieldValue ?? []].flat().map(shown).join(", "));
    if (!value || value === "Off" || it.password) return "";
    return `${flat(it.alternativeText || it.fieldName || "field")}: ${value}`;
  });
  return [...new Set(lines)].filter(Boolean);
}

const WORD = /[\p{L}\p{M}]+(?:[-‐][\p{L}\p{M}]+)*/gu;
/** A line with several cells is a row of its own, and no word runs on into it. */
const BROKEN = /(?<![\p{L}\p{M}])([\p{L}\p{M}]+)([-‐\xad]) ?\n\t*(?![^\n]*\t)([\p{L}\p{M}]+)/gu;

/** Of the two readings of each broken word, in lower case, those that also stand whole on a line. */
function spellingsIn(pages: readonly string[]): Set<string> {
  const [readings, found] = [new Set<string>(), new Set<string>()];
  for (const page of pages) {
    for (const [, head, , tail] of page.toLowerCase().matchAll(BROKEN)) {
      readings.add(`${head}${tail}`).add(`${head}-${tail}`);
    }
  }
  for (const page of readings.size > 0 ? pages : []) {
    for (const [word] of page.replace(BROKEN, " ").toLowerCase().matchAll(WORD)) {
      word.split(/[-‐]/).forEach((part, i, parts) => {
        if (readings.has(part)) found.add(part);
        if (i > 0 && readings.has(`${parts[i - 1]}-${part}`)) found.add(`${parts[i - 1]}-${part}`);
      });
    }
  }
  return found;
}

/**
 * Mends the words that are broken at a line's end. "exam-ple" and "well-known" look alike there, so
 * the spelling that the document has elsewhere decides. Where it has neither, the word is joined and
 * the other reading is listed under the page, so that a search finds both.
 */
export function mendHyphens(pages: readonly string[]): string[] {
  const known = spellingsIn(pages);
  return pages.map((page) => {
    const unsure = new Set<string>();
    const text = page.replace(BROKEN, (_, head: string, hyphen: string, tail: string) => {
      const [joined, compound] = [head + tail, `${head}-${tail}`];
      if (hyphen === "\xad" || known.has(joined.toLowerCase())) return joined;
      const changesCase = /\p{Lu}$/u.test(head) !== /^\p{Lu}/u.test(tail);
      if (changesCase || known.has(compound.toLowerCase())) return compound;
      unsure.add(compound);
      return joined;
    }).trimEnd();
    return unsure.size > 0 ? `${text}\n[hyphenated: ${[...unsure].join(", ")}]` : text;
  });
}
