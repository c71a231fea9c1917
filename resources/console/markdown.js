// @ts-check
// Markdown that the server has parsed, as elements of a few fixed kinds. It loads nothing.
import { el } from "./dom.js";
import { counted } from "./format.js";

/** @typedef {import("../../lib/server/console/shapes.ts").ProseNode} ProseNode */
/** @typedef {import("../../lib/core/events.ts").Citation} Citation */

const PLAIN = /^(p|em|strong|s|code|pre|blockquote|ul|ol|li|hr|br|thead|tbody|tr|th|td)$/;

/** @param {boolean | undefined} seen @param {import("./dom.js").Children} children */
function cite(seen, children) {
  const title = `The model was ${seen ? "" : "not "}shown these lines`;
  return el(
    "cite",
    { class: seen ? "good" : "warn", title },
    children,
    el("small", null, seen ? " ✓ seen" : " not seen"),
  );
}

/** A link says where it leads, since its words can claim anything. @param {string} url @param {ProseNode[]} words */
function link(url, words) {
  const target = URL.canParse(url) ? new URL(url) : undefined;
  const isOwnText = words.length === 1 && words[0] === url;
  if (!target || !/^https?:$/.test(target.protocol)) {
    return [markdown(words), !isOwnText && el("span.muted", null, ` (${url})`)];
  }
  return [
    el(
      "a",
      { href: target.href, title: target.href, target: "_blank", rel: "noreferrer" },
      markdown(words),
    ),
    !isOwnText && el("span.muted", null, ` (${target.host})`),
  ];
}

/** @param {ProseNode[]} nodes @returns {import("./dom.js").Children[]} */
export function markdown(nodes) {
  return nodes.map((node) => {
    if (typeof node === "string") return node;
    const { tag, children, url = "", start, align, seen } = node;
    if (tag === "a") return link(url, children);
    const inner = markdown(children);
    if (tag === "cite") return cite(seen, inner);
    if (tag === "img") {
      return el("span.muted", null, "[image, not loaded: ", inner, ` ${url.slice(0, 200)}]`);
    }
    if (tag === "table") return el(".scrolls", { tabIndex: 0 }, el("table", null, inner));
    // Its headings rank below the page's own.
    if (/^h\d$/.test(tag)) return el(tag < "h3" ? "h4" : "h5", null, inner);
    return el(
      PLAIN.test(tag) ? tag : "span",
      { start, style: align && { textAlign: align } },
      ...inner,
    );
  });
}

/** @param {Citation[]} citations */
export function citationList(citations) {
  const unseen = citations.filter(({ seen }) => !seen);
  if (citations.length === 0) return null;
  const all = counted(citations.length, "citation");
  if (unseen.length === 0) {
    return el("p.citations.muted", null, `${all}. The model was shown every line that it cites.`);
  }
  return el(
    "p.citations",
    null,
    el("span.warn", null, `${unseen.length} of ${all} to lines that the model was not shown: `),
    unseen.map(({ path, start_line: start, end_line: end }, at) => [
      at > 0 && ", ",
      el("code", null, `${path}:${start}${end === start ? "" : `-${end}`}`),
    ]),
  );
}
