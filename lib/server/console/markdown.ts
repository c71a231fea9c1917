// A model's Markdown as a tree for the page to draw. No HTML is made, and none is read.
import MarkdownIt, { type Token } from "markdown-it";
import { citationsIn } from "../../core/citations.ts";
import type { Citation } from "../../core/events.ts";
import type { Block, ProseNode } from "./shapes.ts";

/** Past this many characters, or levels within each other, a text is shown as it was written. */
const MAX_MARKDOWN = 200_000;
const MAX_LEVELS = 40;

/** A word that may be a citation. Only one that the run's record lists is marked. */
const CITED = /(?<![^\s([])([^\s:#([]{1,400}(?::|#L)L?\d+(?:[-–]L?\d+)?)/;

const parser = new MarkdownIt({ html: false });

function marked(node: ProseNode, text: string, citations: readonly Citation[]): ProseNode {
  const found = citationsIn(text, []).map(({ path, start_line, end_line }) =>
    citations.find((it) =>
      `/${it.path}`.endsWith(`/${path}`) && it.start_line === start_line && it.end_line === end_line
    )
  );
  if (found.length === 0 || found.includes(undefined)) return node;
  return { tag: "cite", children: [node], seen: found.every((it) => it!.seen) };
}

function leavesOf(
  { type, tag, content, children }: Token,
  cited: readonly Citation[],
): ProseNode[] {
  switch (type) {
    case "inline":
      return treeOf(children ?? [], cited);
    case "code_inline": {
      const code = { tag, children: [content] };
      return [cited.length ? marked(code, content, cited) : code];
    }
    case "fence":
    case "code_block":
      return [{ tag: "pre", children: [content.replace(/\n$/, "")] }];
    case "softbreak":
    case "hardbreak":
    case "hr":
      return [{ tag, children: [] }];
    default:
      if (cited.length === 0) return [content];
      return content.split(CITED).map((part, at) => at % 2 ? marked(part, part, cited) : part);
  }
}

function treeOf(tokens: readonly Token[], cited: readonly Citation[]): ProseNode[] {
  const open: ProseNode[][] = [[]];
  for (const token of tokens) {
    const { type, tag, nesting, hidden, content } = token;
    const attribute = (name: string) => token.attrGet(name)?.toString();
    const siblings = open.at(-1)!;
    if (hidden) continue;
    if (nesting < 0) open.pop();
    else if (type === "image") siblings.push({ tag, children: [content], url: attribute("src") });
    else if (nesting === 0) leavesOf(token, cited).forEach((leaf) => siblings.push(leaf));
    else {
      const [url, start] = [attribute("href"), Number(attribute("start")) || undefined];
      const align = attribute("style")?.split(":")[1];
      open.push([]);
      siblings.push({ tag, children: open.at(-1)!, url, start, align });
    }
  }
  return open[0]!;
}

function isTooDeep(tokens: readonly Token[]): boolean {
  return tokens.some(({ level, children }) => level > MAX_LEVELS || isTooDeep(children ?? []));
}

export function prose(label: string, text: string, citations: Citation[] = []): Block {
  const tokens = text.length > MAX_MARKDOWN ? [] : parser.parse(text, {});
  const nodes = isTooDeep(tokens) ? [] : treeOf(tokens, citations);
  return { kind: "prose", label, text, nodes, citations };
}
