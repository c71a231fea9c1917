// @ts-check
// Text and pictures from models, tools and files.
import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Diff } from "./diff.js";
import { el } from "./dom.js";
import { counted, indentJson } from "./format.js";
import { citationList, markdown } from "./markdown.js";
import { usePart } from "./source.js";
import { Copy, facts } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Block} Block */

/** How much of a long text is laid out before the reader asks for the rest. */
const FIRST_CHARACTERS = 20_000;

/** @param {string} json Indented, so that each key starts a line. */
function colourKeys(json) {
  return json.split(/(?<=^ +)("[^"\\\n]*")(?=: )/m)
    .map((part, index) => index % 2 ? el("span.key", null, part) : part);
}

/** @param {string} text @param {number} first */
function numbered(text, first) {
  return text.replace(/\n$/, "").split("\n").map((line, at) =>
    el("span.numbered", null, el("i", null, first + at), el("span", null, line))
  );
}

/** @param {{text: string, firstLine?: number, isProse?: boolean}} props */
function Text({ text, firstLine, isProse }) {
  const [whole, setWhole] = useState(false);
  return useMemo(() => {
    const json = firstLine ? undefined : indentJson(text);
    const all = json ?? text;
    const shown = whole ? all : all.slice(0, FIRST_CHARACTERS);
    const content = json ? colourKeys(shown) : firstLine ? numbered(shown, firstLine) : shown;
    return [
      el("pre", { class: isProse && !json && "words" }, content),
      shown.length < all.length && el(
        "button",
        { type: "button", onClick: () => setWhole(true) },
        `Show ${counted(all.length - shown.length, "more character")}`,
      ),
    ];
  }, [text, whole]);
}

/** Its content is laid out only once it is opened. @param {{label: import("./dom.js").Children, content(): import("./dom.js").Children}} props */
export function Folded({ label, content }) {
  const [isOpen, setOpen] = useState(false);
  const onToggle = (/** @type {ToggleEvent} */ { newState }) => setOpen(newState === "open");
  return el("details", { onToggle }, el("summary", null, label), isOpen && content());
}

/** @param {{hash: string}} props */
function Picture({ hash }) {
  /** @type {import("./source.js").Loaded<string>} */
  const { data, error } = usePart(`images/${hash}`);
  const [isLarge, setLarge] = useState(false);
  if (!data) return error ? el("span.muted", null, "An image that could not be read.") : null;
  return el(
    "button.picture",
    {
      type: "button",
      title: "Full size",
      "aria-pressed": isLarge,
      onClick: () => setLarge(!isLarge),
    },
    el("img", { src: data, alt: "An image that the model was given" }),
  );
}

/** @param {{block: Extract<Block, {kind: "prose"}>}} props */
function Prose({ block: { text, nodes, citations = [] } }) {
  return useMemo(() => [
    nodes.length ? el(".prose", null, markdown(nodes)) : h(Text, { text, isProse: true }),
    citationList(citations),
  ], [text]);
}

/** A block without its label. @param {Block} block */
export function contentOf(block) {
  switch (block.kind) {
    case "diff":
      return h(Diff, { text: block.text });
    case "images":
      return el(".row", null, block.hashes.map((hash) => h(Picture, { key: hash, hash })));
    case "fields":
      return facts(block.fields.map(([name, value]) => [name, el("code", null, value)]));
    case "prose":
      return h(Prose, { block });
    case "text":
      return h(Text, { text: block.text, firstLine: block.firstLine });
  }
}

/** @param {Block[]} all */
export function blocks(all) {
  return all.map((block) => {
    if (!("label" in block)) return contentOf(block);
    const { label } = block;
    if (block.kind === "text" && block.folded) {
      return el("section.block", null, h(Folded, { label, content: () => contentOf(block) }));
    }
    return el(
      "section.block",
      null,
      el("header", null, el("h3", null, label), "text" in block && h(Copy, { text: block.text })),
      contentOf(block),
    );
  });
}
