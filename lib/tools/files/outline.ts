// Where things are in a file that is too long to show whole.
import { lineCount } from "../../base/line_range.ts";
import { definitionsIn } from "../../retrieval/code/definitions.ts";
import { contentTypeOf } from "../../retrieval/extract/content_type.ts";

function headingsIn(text: string) {
  const found = text.matchAll(/^```[^]*?^```|^(#{1,3}) (.{1,80})$/gm).filter((match) => match[1]);
  return [...found].map(({ 2: name, index: at }) => ({ name: name!, at }));
}

/** A line for each outermost definition or heading, as `line name`, followed by those inside it. */
export function outlineOf(text: string, path: string): string[] {
  const isMarkdown = contentTypeOf(path) === "text/markdown";
  const rows: string[] = [];
  let [line, counted] = [1, 0];
  for (const { name, at } of isMarkdown ? headingsIn(text) : definitionsIn(text, path)) {
    line += lineCount(text.slice(counted, at));
    counted = at;
    const isInner = rows.length > 0 && /^(\s|###)/.test(text.slice(at, at + 3));
    rows.push(isInner ? `${rows.pop()}, ${line} ${name}` : `${line} ${name}`);
  }
  return rows;
}
