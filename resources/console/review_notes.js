// @ts-check
// What a reviewer should know before reading the diffs.
import { h } from "preact";
import { blocks, contentOf, Folded } from "./blocks.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { hereLink } from "./route.js";
import { badge } from "./widgets.js";

/** @typedef {import("../../lib/server/console/shapes.ts").Review} Review */
/** @typedef {import("./dom.js").Children} Children */

/** A longer list starts folded. */
const SHORT_LIST = 5;
const TAIL_LINES = 6;

/** A link to a file's diff. @param {string} path @param {Children[]} label */
export function fileLink(path, ...label) {
  const onClick = (/** @type {Event} */ event) => {
    event.preventDefault();
    const card = document.querySelector(`.file[data-place="${CSS.escape(path)}"]`);
    if (card instanceof HTMLElement) card.focus({ preventScroll: true }), card.scrollIntoView();
  };
  const href = hereLink({ tab: "changes", at: `${path}~64` });
  return el("a", { href, title: path, onClick }, label.length ? label : el("code", null, path));
}

/** @param {string} title @param {Children[]} items */
function list(title, items) {
  const content = () => el("ul", null, items.map((item) => el("li", null, item)));
  const label = el("b", null, title);
  return items.length > 0 &&
    el("div", null, items.length > SHORT_LIST ? h(Folded, { label, content }) : [label, content()]);
}

/** @param {Review} review */
export function warnings({ files, cannot_undo, ignored, redacted }) {
  const later = files.filter(({ runs_later }) => runs_later);
  const lists = [
    list(
      `${counted(later.length, "file")} will run later, outside any sandbox`,
      later.map(({ path, runs_later }) => [fileLink(path), ` ${runs_later}`]),
    ),
    list(
      `${
        counted(cannot_undo.length, "call")
      } may have done more than is shown here, which no undo takes back`,
      cannot_undo.map(({ tool, arguments: given, why }) => [
        el("code", null, `${tool} ${JSON.stringify(given).slice(0, 300)}`),
        ` ${why}`,
      ]),
    ),
    list(
      `Git ignores ${
        counted(ignored.length, "file")
      } that the run wrote, and those are never applied`,
      ignored.map((path) => el("code", null, path)),
    ),
    list(
      `A secret is hidden in ${counted(redacted.length, "diff")}. An apply writes its real value`,
      redacted.map((path) => fileLink(path)),
    ),
  ];
  return lists.some(Boolean) && el(".notice.cautions", null, lists);
}

/** What the changes are for, and what the model says of them. @param {import("../../lib/server/console/shapes.ts").RunView} view */
export function story({ asked: [input], answer }) {
  return el(
    "section.story.panel.padded",
    { "aria-label": "Input and answer", tabIndex: 0 },
    input && contentOf(input),
    answer && contentOf(answer),
  );
}

/** @param {{check: Review["check"]}} props */
export function CheckPanel({ check }) {
  if (!check) {
    return el(
      ".panel.padded.muted",
      null,
      "This run ran no program, so it did not test its changes.",
    );
  }
  const { step, isTest, changedSince } = check;
  const lines = check.blocks.flatMap((block) =>
    block.kind === "text" ? block.text.trimEnd().split("\n") : []
  );
  return el(
    "section.check.panel.padded",
    { "aria-label": isTest ? "Last test" : "Last program" },
    el(
      "header.row",
      null,
      el("h2", null, isTest ? "Last test" : "Last program"),
      badge(step.status, step.flag ?? (step.status === "ok" ? "exit 0" : undefined)),
      el(
        "a",
        { href: hereLink({ step: step.id }) },
        el("code", null, `${step.title} ${step.summary}`),
      ),
    ),
    changedSince.length > 0 && el(
      "p.warn",
      null,
      `${counted(changedSince.length, "file")} changed after it: `,
      changedSince.slice(0, SHORT_LIST).map((path, at) => [at > 0 && ", ", fileLink(path)]),
      changedSince.length > SHORT_LIST && " and more",
    ),
    el(".block.tail", null, el("pre", null, lines.slice(-TAIL_LINES).join("\n").slice(-2000))),
    lines.length > TAIL_LINES &&
      h(Folded, {
        label: `All ${counted(lines.length, "line")}`,
        content: () => blocks(check.blocks),
      }),
  );
}
