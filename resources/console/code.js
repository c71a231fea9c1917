// @ts-check
// Text from models, tools and files: plain, as JSON, or as a diff.
import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { el } from "./dom.js";
import { counted, indentJson } from "./format.js";
import { Copy } from "./widgets.js";

/** How much of a long text is laid out before the reader asks for the rest. */
const FIRST_CHARACTERS = 20_000;

/** @param {string} json Indented, so that each key starts a line. */
function colourKeys(json) {
  return json.split(/(?<=^ +)("[^"\\\n]*")(?=: )/m)
    .map((part, index) => index % 2 ? el("span.key", null, part) : part);
}

/** @param {{label: string, text: string, prose?: boolean}} props */
export function Block({ label, text, prose }) {
  const [whole, setWhole] = useState(false);
  const json = useMemo(() => indentJson(text), [text]);
  const all = json ?? text;
  const shown = whole ? all : all.slice(0, FIRST_CHARACTERS);
  const body = useMemo(
    () => el("pre", { class: prose && !json && "prose" }, json ? colourKeys(shown) : shown),
    [text, whole],
  );
  return el(
    "section.block",
    null,
    el("header", null, el("h3", null, label), h(Copy, { text })),
    body,
    shown.length < all.length && el(
      "button",
      { type: "button", onClick: () => setWhole(true) },
      `Show ${counted(all.length - shown.length, "more character")}`,
    ),
  );
}

/**
 * Numbers the lines of one file's unified diff. After the first hunk begins, `--- x` is a removed
 * line and no heading.
 * @param {string} text
 */
export function parseDiff(text) {
  let [before, after, inHunk] = [0, 0, false];
  return text.replace(/\n$/, "").split("\n").map((line) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    if (line.startsWith("diff --git ")) inHunk = false;
    if (!inHunk) return { kind: "head", line };
    if (line[0] === "+") return { kind: "add", line, after: after++ };
    if (line[0] === "-") return { kind: "remove", line, before: before++ };
    if (line[0] === " ") return { kind: "same", line, before: before++, after: after++ };
    return { kind: line.startsWith("[cut") ? "cut" : "hunk", line };
  });
}

/** `line`, with the part that differs from `other` marked. @param {string} line @param {string} other */
function marked(line, other) {
  const [own, its] = [line, other].map((text) => text.slice(1).match(/\w+|[^]/gu) ?? []);
  if (!own || !its) return line;
  const shortest = Math.min(own.length, its.length);
  let [head, tail] = [0, 0];
  while (head < shortest && own[head] === its[head]) head++;
  while (head + tail < shortest && own.at(-1 - tail) === its.at(-1 - tail)) tail++;
  const part = (/** @type {number[]} */ ...range) => own.slice(...range).join("");
  const end = own.length - tail;
  if (!(part(0, head) + part(end)).trim()) return line;
  return [line[0] + part(0, head), el("mark", null, part(head, end)), part(end)];
}

/** Never shortened, since an approval covers all of it. @param {{text: string}} props */
export function Diff({ text }) {
  return useMemo(() => {
    const lines = parseDiff(text);
    const kindAt = (/** @type {number} */ index) => lines[index]?.kind;
    const count = (/** @type {string} */ kind) => lines.filter((line) => line.kind === kind).length;
    const isPair = (/** @type {number} */ at) =>
      kindAt(at) === "remove" && kindAt(at + 1) === "add" && kindAt(at - 1) !== "remove" &&
      kindAt(at + 2) !== "add";
    const heads = lines.filter(({ kind }) => kind === "head").map(({ line }) => line);
    const named = heads.length === 2 && heads[1]?.startsWith("+++ ");
    const rows = lines.map(({ kind, line, before, after }, at) => {
      if (kind === "head" && named) return null;
      const other = lines[isPair(at) ? at + 1 : isPair(at - 1) ? at - 1 : -1];
      return el(
        ".line",
        { class: kind },
        el("i", null, before),
        el("i", null, after),
        el("code", null, other ? marked(line, other.line) : line),
      );
    });
    return el(
      ".diff",
      null,
      el(
        "header",
        null,
        el("code", null, named ? heads[1]?.replace(/^\+\+\+ (b\/)?/, "") : "Diff"),
        heads[0] === "--- /dev/null" && el("span.muted", null, "new file"),
        el("span.good", null, `+${count("add")}`),
        el("span.bad", null, `−${count("remove")}`),
      ),
      el(".lines", { tabIndex: 0, role: "group", "aria-label": "Diff" }, rows),
    );
  }, [text]);
}
