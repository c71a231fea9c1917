import { stemmer } from "stemmer";
import { nameWords } from "../keyword/words.ts";

/** Files that stand for their folder. */
const ENTRY_POINT = /^(index|mod|__init__|lib|main)$/;
const TEST_WORD = /^(tests?|spec)$/;

function wordsOf(name: string): string[] {
  return nameWords(name).map((word) => word.toLowerCase()).filter((word) => !/^\d+$/.test(word));
}

/** How much of a file's path a query has, given the stems of its words. */
export function pathMatch(
  path: string,
  stems: ReadonlySet<string>,
): { nameShare: number; inFolder: boolean } {
  // Most paths have none of the words, and are spared the slow stemmer. A stem's last letter may be
  // one that its word lacks.
  const starts = [...stems].map((stem) => stem.slice(0, Math.min(4, stem.length - 1) || 1));
  const mayMatch = (text: string) => starts.some((start) => text.includes(start));
  if (!mayMatch(path.toLowerCase())) return { nameShare: 0, inFolder: false };
  const folders = path.split("/");
  const own = folders.pop()!.replace(/(?<=.)\..*/, "");
  const name = ENTRY_POINT.test(own) && folders.findLast((folder) => folder !== "src") || own;
  const all = wordsOf(name);
  const topical = all.filter((word) => !TEST_WORD.test(word));
  const words = topical.length ? topical : all;
  const has = (word: string) => mayMatch(word) && stems.has(stemmer(word));
  return {
    nameShare: has(words.join("")) ? 1 : words.filter(has).length / (words.length || 1),
    inFolder: folders.flatMap(wordsOf).some(has),
  };
}
