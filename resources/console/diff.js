// @ts-check
// Drawing diffs. A long one is laid out as it comes into sight, so its length costs little.
import { h } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { el } from "./dom.js";
import { number } from "./format.js";
import { counterparts, filesOf } from "./parse_diff.js";

/** @typedef {import("./parse_diff.js").Line} Line */

/** In pixels; text.css says the same. */
export const LINE_HEIGHT = 19;
const CHUNK_LINES = 150;
/** Up to this many lines are laid out at once, which lets the browser's own search find them. */
export const EAGER_LINES = 2000;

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

/** @param {{lines: Line[], isEager: boolean}} props */
function Chunk({ lines, isEager }) {
  const [isNear, setNear] = useState(isEager);
  const ref = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    if (isNear || !ref.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { rootMargin: "1500px", scrollMargin: "1500px" },
    );
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [isNear]);
  const pairs = counterparts(isNear ? lines : []);
  const row = (/** @type {Line} */ entry) => {
    const { kind, line, before, after } = entry;
    const other = pairs.get(entry);
    return el(
      ".line",
      { class: kind },
      el("i", null, before),
      el("i", null, after),
      el("code", null, other ? marked(line, other) : line),
    );
  };
  const style = { minHeight: `${lines.length * LINE_HEIGHT}px` };
  return el("div", { ref, style }, isNear && lines.map(row));
}

/** @param {{lines: Line[], isEager: boolean}} props */
export function DiffLines({ lines, isEager }) {
  return useMemo(() => {
    return Array.from(
      { length: Math.ceil(lines.length / CHUNK_LINES) },
      (_, at) =>
        h(Chunk, { lines: lines.slice(at * CHUNK_LINES, (at + 1) * CHUNK_LINES), isEager }),
    );
  }, [lines]);
}

/** @param {{added: number, removed: number, isPartial?: boolean}} file */
export function counts({ added, removed, isPartial }) {
  return el(
    "span.counts",
    null,
    isPartial && el("span.warn", null, "at least "),
    el("span", { class: added ? "good" : "muted" }, `+${number(added)}`),
    " ",
    el("span", { class: removed ? "bad" : "muted" }, `−${number(removed)}`),
  );
}

/** The diff of one call, of any number of files. @param {{text: string}} props */
export function Diff({ text }) {
  return useMemo(() =>
    filesOf(text).map((file) =>
      el(
        ".diff",
        null,
        el(
          "header",
          null,
          el("code", null, file.path || "Diff"),
          file.change !== "modified" &&
            el("span.muted", null, file.change === "added" ? "new file" : file.change),
          counts(file),
        ),
        el(
          ".lines",
          {
            tabIndex: 0,
            role: "group",
            "aria-label": "Diff",
            class: file.lines.length > CHUNK_LINES && "long",
          },
          h(DiffLines, { lines: file.lines, isEager: file.lines.length <= CHUNK_LINES }),
        ),
      )
    ), [text]);
}
