// Marks are made-up words that are indexed beside a chunk's own, to record what the chunk defines.
// Each has its own rarity, so defining `parse` counts for much even where every file calls it.
import { definitionsIn } from "../code/definitions.ts";
import { saysGenerated } from "../code/roles.ts";
import { nameWords } from "./words.ts";

/** On the first chunk of a file that says that a program wrote it. */
export const GENERATED_MARK = "0g0";

/** The mark of a defined name, in any case and convention. The last digit stops the stemmer. */
export function nameMark(name: string): string {
  return `0q${name.replace(/[^a-z\d]/gi, "")}0`;
}

/** The mark of one word of a defined name. */
export function wordMark(word: string): string {
  return `0w${word}`;
}

/** The marks of a chunk of the file at `path`. */
export function marksOf(text: string, path: string, startLine: number): string {
  let marks = startLine === 1 && saysGenerated(text) ? ` ${GENERATED_MARK}` : "";
  for (const { name } of definitionsIn(text, path)) {
    marks += ` ${nameMark(name)}`;
    for (const word of nameWords(name)) marks += ` ${wordMark(word)}`;
  }
  return marks;
}
